"""Lists tables through ODBC's catalogue functions. Their results are read by position, as the standard fixes it."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from comporta.api.jobs import SourceTable
from comporta.sources.catalogue import ColumnRow, IndexRow, TableRow, source_tables

Ask = Callable[[str, bool, Mapping[str, Any]], list[Any]]
"""Calls a catalogue function. One that is not needed gives nothing if the driver lacks it."""
_SYSTEM = re.compile(r"information_schema|pg_catalog|sys", re.IGNORECASE)
_AUTOMATIC = re.compile(r"identity|serial|counter|auto_?increment|^nextval\(", re.IGNORECASE)
_OF_THE_TABLE = 0
"""The type of a row of statistics that is about no index."""


@dataclass(frozen=True)
class Hints:
    """What a driver does not tell. Where there are no schemas, the schema is None."""

    partial: Container[tuple[str | None, str]] = ()
    """The schema and name of each index that covers only some rows."""
    rows: Mapping[tuple[str | None, str], Any] = field(default_factory=dict)
    columns: Sequence[Sequence[Any]] = ()
    """Those that it leaves out, as ColumnRows."""


def list_tables(ask: Ask, hints: Hints) -> list[SourceTable]:
    tables: list[TableRow] = []
    columns: list[ColumnRow] = []
    indexes: list[IndexRow] = []
    for catalog, schema, name, kind, *_rest in ask("tables", True, {}):
        if re.search("SYSTEM|TEMPORARY", kind or "") or _SYSTEM.fullmatch(schema or "") or name.startswith("sqlite_"):
            continue
        where = {"table": name, "catalog": catalog or None, "schema": schema or None}
        place, view = (schema or None, name), "VIEW" in (kind or "")
        # The name is taken as a pattern, in which _ is any character.
        own = [row for row in ask("columns", False, where) if (row[1] or None, row[2]) == place]
        columns += [ColumnRow(*place, row[3], row[5], row[10] != 0, _is_automatic(row)) for row in own]
        statistics = [] if view else ask("statistics", False, where)
        estimate = next((row[10] for row in statistics if row[6] == _OF_THE_TABLE), None)
        tables.append(TableRow(*place, view, hints.rows.get(place, estimate)))
        key = [] if view else [row[3] for row in sorted(ask("primaryKeys", False, where), key=lambda row: row[4])]
        indexes += _indexes(place, key, statistics, hints)
    return source_tables(tables, [*columns, *hints.columns], indexes)


def _is_automatic(column: Any) -> bool:
    """By its type's name or its default."""
    return any(_AUTOMATIC.search(str(text)) for text in (column[5], *column[12:13]))


def _indexes(place: tuple[str | None, str], key: list[str], statistics: list[Any], hints: Hints) -> Iterator[IndexRow]:
    parts: dict[tuple[str, bool], list[str | None]] = {}
    for row in sorted((row for row in statistics if row[6] != _OF_THE_TABLE), key=lambda row: row[7]):
        if not any(row[12:13]) and (place[0], row[5]) not in hints.partial:
            parts.setdefault((row[5], not int(row[3])), []).append(row[8])
    # The key's own index knows its order, which not every driver gives with the key.
    primary = next((index for index, names in parts.items() if index[1] and set(names) == set(key)), ("", True))
    parts.setdefault(primary, [*key])
    for index, names in parts.items():
        yield from (IndexRow(*place, index[0], name, index[1], index == primary) for name in names)
