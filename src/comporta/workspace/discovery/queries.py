"""A source table's names as SQL, and the queries that read it."""

import re
from dataclasses import dataclass

from comporta.api.files import STAMPS
from comporta.api.jobs import SourceTable
from comporta.model.i18n import _
from comporta.model.sql.tokens import Dialect
from comporta.model.variables import PLACEHOLDER
from comporta.workspace.discovery.proposals import Proposal
from comporta.workspace.discovery.reserved import reserved_words

_LONGEST_ALIAS = 30
"""In bytes: what the strictest database takes."""


class UnwritableError(Exception):
    """No query can name the table, or one of its columns."""


@dataclass(frozen=True)
class Spelling:
    """Names are quoted only when a query needs them, so one that cannot be quoted may still be read by `*`."""

    dialect: Dialect
    table: str
    aliases: dict[str, str]
    """Each column's name as a query gives it."""
    hidden: list[str] | None
    """The columns that `*` leaves out. None if `*` cannot be used, so that all are listed."""

    @property
    def outputs(self) -> dict[str, str]:
        """Each column's name in the loaded table."""
        return {name: alias.upper() for name, alias in self.aliases.items()}

    def select(self, names: list[str], star: bool = False, condition_on: str | None = None) -> str:
        """`condition_on` is a column that a WHERE will name."""
        qualified = (star and names) or any(map(self._needs_dot, filter(None, [*names, condition_on])))
        items = [*(["t.*" if qualified else "*"] if star else []), *map(self._item, names)]
        listed = f" {items[0]}" if len(items) == 1 else ",".join(f"\n  {item}" for item in items)
        return f"SELECT{listed}\nFROM {self.table}{' t' if qualified else ''}\n"

    def query(self, proposal: Proposal) -> str:
        cursor = proposal.column.name if proposal.column else None
        select = self.select(
            list(self.aliases) if self.hidden is None else self.hidden, self.hidden is not None, cursor
        )
        if cursor is None:
            return select
        # Until its first change, a row may have a stand-in for no time, such as 1899-12-30.
        column = self._column(cursor)
        return f"{select}WHERE {column} > '{{LastDataPoint}}'\n   OR {column} < '1910-01-01'\n"

    def _needs_dot(self, name: str) -> bool:
        """Where there are no quotes, a reserved word is a name only after a dot."""
        return not self.dialect.name_quotes and _is_reserved(name, self.dialect)

    def _column(self, name: str) -> str:
        _refuse_variable(name)
        return "t." * self._needs_dot(name) + _quoted(name, self.dialect)

    def _item(self, name: str) -> str:
        alias = self.aliases[name]
        return self._column(name) + ("" if alias == name else f" AS {_quoted(alias, self.dialect)}")


def spell(table: SourceTable, dialect: Dialect) -> Spelling:
    path = [*filter(None, [table.schema_name]), table.name]
    _refuse_variable(".".join(path))
    if not dialect.name_quotes and _is_reserved(path[0], dialect):
        raise _unwritable(path[0])
    aliases = _distinct([column.name for column in table.columns])
    renames = any(name != alias for name, alias in aliases.items())
    return Spelling(dialect, ".".join(_quoted(part, dialect) for part in path), aliases, None if renames else [])


def _refuse_variable(name: str) -> None:
    if found := PLACEHOLDER.search(name):
        raise UnwritableError(
            _("{name} in a name would be read as a variable; read it through a view that renames it", name=found[0])
        )


def _is_reserved(name: str, dialect: Dialect) -> bool:
    return name.lower() in reserved_words(dialect)


def _quoted(name: str, dialect: Dialect) -> str:
    if re.fullmatch(dialect.plain_names, name) and not (dialect.name_quotes and _is_reserved(name, dialect)):
        return name
    if not dialect.name_quotes or (dialect.python_strings and re.search(r"[`\\\n]", name)):
        raise _unwritable(name)
    opening, closing = tuple(dialect.name_quotes)
    return opening + name.replace(closing, closing * 2) + closing


def _unwritable(name: str) -> UnwritableError:
    return UnwritableError(
        _("the name '{name}' cannot be quoted for this database; read it through a view that renames it", name=name)
    )


def _distinct(names: list[str]) -> dict[str, str]:
    """A loaded table tells no letter case apart, and has columns of its own."""

    def folded(name: str) -> str:
        return name.upper().casefold()

    taken, used = {*STAMPS, *map(folded, names)}, set(STAMPS)
    outputs = {}
    for name in names:
        output, count = name, 1
        while folded(output) in (used if count == 1 else taken):
            count += 1
            room = max(_LONGEST_ALIAS, len(name.encode())) - len(f"_{count}")
            output = f"{name.encode()[:room].decode(errors='ignore')}_{count}"
        taken.add(folded(output))
        used.add(folded(output))
        outputs[name] = output
    return outputs
