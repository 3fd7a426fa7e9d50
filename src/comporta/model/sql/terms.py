"""The parts of a query, as `syntax` reads them and `relations` follows them to their tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

COMPARISONS = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""Each with the one that says the same of swapped operands."""
NEGATIONS = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_PARTS = 300
_CLOCK = frozenset(
    {"now", "today", "current", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
    | {"clock_timestamp", "statement_timestamp", "transaction_timestamp", "timeofday", "get_current_timestamp"}
    | {"sysdate", "systimestamp", "getdate", "getutcdate", "sysdatetime", "sysutcdatetime", "sysdatetimeoffset"}
    | {"curdate", "curtime", "utc_date", "utc_time", "utc_timestamp", "current_datetime", "current_localtimestamp"}
)
CHANCE = frozenset(
    {"random", "rand", "uuid", "uuid_short", "uuidv4", "uuidv7", "gen_random_uuid", "uuid_generate_v1", "gen_uuid"}
    | {"uuid_generate_v4", "newid", "sys_guid", "generate_uuid", "random_normal", "crypt_gen_random"}
)
"""The functions that give another value at each call."""


@dataclass(eq=False)
class Table:
    """One mention of a table, or of other rows whose columns are not known. The latter have no name."""

    name: str = ""
    schema: str = ""


class Column(NamedTuple):
    name: str
    tables: frozenset[Table]
    """Those to which it may belong."""


def tables_in(columns: frozenset[Column]) -> frozenset[Table]:
    return frozenset(table for column in columns for table in column.tables)


@dataclass(eq=False)
class Term:
    """An expression.

    Its `op` is an operator, or one of: column, star, text, number, variable, call, cast, interval, list, case, over,
    desc, query, union (a column of several branches), instant (a date of the row), and other (what was not read).
    """

    op: str
    name: str = ""
    """Of a column, function, type or unit, in lower case; or a literal's text."""
    args: tuple[Term, ...] = ()
    sql: str = ""
    """The whole text in which it stands."""
    start: int = 0
    end: int = 0
    qualifier: str = ""
    """What stands before a column's name; of a cast to a zone, that zone."""
    query: Query | None = None
    relation: Relation | None = None
    """What `query` gives, once its names are followed."""
    written: Term | None = None
    """The term before its names were followed."""
    columns: frozenset[Column] = frozenset()
    variables: frozenset[str] = frozenset()
    calls: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.size: int = 1 + sum(each.size for each in self.args)
        if self.op == "call":
            self.calls |= {self.name}
        for each in self.args:
            self.columns |= each.columns
            self.variables |= each.variables
            self.calls |= each.calls

    @property
    def is_huge(self) -> bool:
        """Whether it is too large to work out. Subqueries that each use a column twice double it at every step."""
        return self.size > _MOST_PARTS

    @property
    def text(self) -> str:
        """The term as it is written, on one line."""
        return " ".join(self.sql[self.start : self.end].split())

    @property
    def tables(self) -> frozenset[Table]:
        return tables_in(self.columns)

    @property
    def reads_clock(self) -> bool:
        return bool(self.calls & _CLOCK)

    @property
    def varies(self) -> bool:
        """Whether it changes from one run to the next, by the clock or by chance."""
        return self.reads_clock or bool(self.calls & CHANCE)

    def walk(self) -> Iterator[Term]:
        """Itself and all within it, each once."""
        seen, waiting = {self}, [self]
        while waiting:
            yield (term := waiting.pop())
            new = [each for each in reversed(term.args) if each not in seen]
            seen.update(new)
            waiting += new

    def parts(self, *ops: str) -> list[Term]:
        """The operands of these operators, however they nest."""
        return [part for each in self.args for part in each.parts(*ops)] if self.op in ops else [self]

    def uncast(self) -> Term:
        return self.args[0].uncast() if self.op == "cast" else self


@dataclass
class Source:
    """An item of a FROM."""

    term: Term
    """A table's name as a column, a query, or a call."""
    alias: str = ""
    names: tuple[str, ...] = ()
    join: str = "INNER"
    on: Term | None = None
    using: tuple[str, ...] = ()


@dataclass
class Select:
    items: list[tuple[str, Term]] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    clauses: dict[str, list[Term]] = field(default_factory=dict)
    """By keyword: WHERE, GROUP, HAVING, QUALIFY, ORDER, and also DISTINCT (ON), LIMIT (in any spelling) and EXCLUDE."""


@dataclass
class Query:
    ctes: list[Source]
    branches: list[Select]
    by_name: bool = False
    """As in UNION BY NAME."""
    subtracted: list[Select] = field(default_factory=list)
    """Those after EXCEPT or INTERSECT, which give no rows of their own."""


class Branch(NamedTuple):
    """One way for a row to arrive: a union has several."""

    tables: tuple[Table, ...] = ()
    """Those in which it needs a match."""
    conditions: tuple[Term, ...] = ()
    limits: tuple[Term, ...] = ()


class Grouping(NamedTuple):
    """Rows that are taken together: by aggregates, a window function, DISTINCT ON or a limit."""

    kind: str
    terms: Sequence[Term]
    keys: Sequence[Term]
    order: Sequence[Term]
    rows: Relation

    @property
    def key_columns(self) -> frozenset[Column]:
        return frozenset(column for key in self.keys for column in key.columns)


class Match(NamedTuple):
    """A join. Where it is outer, `kept` is the side whose rows all stay."""

    kept: Relation
    sought: Relation
    outer: bool
    on: Sequence[Term]


Step = Term | Grouping | Match
"""A term here is a filter: the `and` of one SELECT's conditions."""


@dataclass(eq=False)
class Relation:
    named: dict[str, Term] = field(default_factory=dict)
    unnamed: Callable[[str], Term | None] | None = None
    """Gives the columns that come through a `*` from a table, where any name may be one."""
    branches: tuple[Branch, ...] = (Branch(),)
    tables: frozenset[Table] = frozenset()
    steps: tuple[Step, ...] = ()
    """All that was done on the way, in subqueries too."""

    def column(self, name: str) -> Term | None:
        return self.named.get(name) or (self.unnamed(name) if self.unnamed else None)

    @property
    def conditions(self) -> list[Term]:
        return list(dict.fromkeys(each for branch in self.branches for each in branch.conditions))

    @property
    def filters(self) -> list[Term]:
        return [step for step in self.steps if isinstance(step, Term)]

    @property
    def groupings(self) -> list[Grouping]:
        return [step for step in self.steps if isinstance(step, Grouping)]

    def filtered(self, conditions: Sequence[Term]) -> Relation:
        branches = tuple(each._replace(conditions=(*each.conditions, *conditions)) for each in self.branches)
        return replace(self, branches=branches, steps=(*self.steps, Term("and", args=tuple(conditions))))
