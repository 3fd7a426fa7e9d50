"""A source table's names as SQL, and the queries that read it."""

import re
from dataclasses import dataclass, replace

from comporta.api.files import STAMPS
from comporta.api.jobs import SourceTable
from comporta.model.i18n import _
from comporta.model.resources import Credential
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
    table: str
    source: str
    """What follows FROM."""
    columns: dict[str, str]
    items: dict[str, str]
    """Each column as an item of a SELECT."""
    outputs: dict[str, str]
    """Each column's name in the loaded table."""

    def select(self, names: list[str]) -> str:
        items = ",\n".join(f"  {self.items[name]}" for name in names)
        return f"SELECT\n{items}\nFROM {self.source}\n"

    def query(self, proposal: Proposal) -> str:
        select = self.select(list(self.columns))
        if proposal.column is None:
            return select
        column = self.columns[proposal.column.name]
        if proposal.load_type == "Temporal":
            # Rows that fit no window arrive too, so that the run counts them and warns.
            strays = f"{column} < '1910-01-01' OR {column} >= '2100-01-02'"
            return f"{select}WHERE {column} BETWEEN '{{StartDate}}' AND '{{EndDate}}'\n   OR {strays}\n"
        if isinstance(proposal.lookback, int):
            return f"{select}WHERE {column} >= {{LastDataPoint}}\n"
        # Until its first change, a row may have no time, or a stand-in such as 1899-12-30.
        unset = [*[f"{column} IS NULL"] * proposal.column.nullable, f"{column} < '1910-01-01'"]
        return select + "\n   OR ".join([f"WHERE {column} >= '{{LastDataPoint}}'", *unset]) + "\n"


def as_spoken(dialect: Dialect, credential: Credential, server: str) -> Dialect:
    """In MySQL through ODBC, and in Firebird's dialect 1, a column in double quotes would load as a constant text."""
    if re.search("MySQL|MariaDB", server):
        return replace(dialect, name_quotes="``")
    if credential.type == "firebird" and str(credential.config.get("dialect")) == "1":
        return replace(dialect, name_quotes="")
    return dialect


def spell(table: SourceTable, dialect: Dialect) -> Spelling:
    names = [column.name for column in table.columns]
    path = [*filter(None, [table.schema_name]), table.name]
    if found := next(filter(None, map(PLACEHOLDER.search, [*names, ".".join(path)])), None):
        raise UnwritableError(
            _("{name} in a name would be read as a variable; read it through a view that renames it", name=found[0])
        )
    # Where there are no quotes, a reserved word is a name only after a dot.
    if not dialect.name_quotes and _is_reserved(path[0], dialect):
        raise _unwritable(path[0])
    alias = "t" if not dialect.name_quotes and any(_is_reserved(name, dialect) for name in names) else ""
    columns = {name: f"{alias}.{_quoted(name, dialect)}" if alias else _quoted(name, dialect) for name in names}
    outputs = _distinct(names)
    items = {
        name: sql if outputs[name] == name else f"{sql} AS {_quoted(outputs[name], dialect)}"
        for name, sql in columns.items()
    }
    whole = ".".join(_quoted(part, dialect) for part in path)
    upper = {name: output.upper() for name, output in outputs.items()}
    return Spelling(whole, f"{whole} {alias}".rstrip(), columns, items, upper)


def _is_reserved(name: str, dialect: Dialect) -> bool:
    return name.lower() in reserved_words(dialect.sqlglot)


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
