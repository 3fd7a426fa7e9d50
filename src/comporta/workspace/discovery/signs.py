"""What the names and types in a catalogue tell of a table's columns.

A name counts only if all of it is understood: DT_ALT_PRECO says when a price changed, not when the row did.
"""

import re
from functools import lru_cache
from typing import Literal

from comporta.api.jobs import SourceColumn, SourceTable
from comporta.model.refs import slug

_WHEN = (
    "(?:data|dat|dta|dt|d|hora|hor|hr|h|dthr|dh|ts|date|time|timestamp|stamp|dttm|utc|gmt"
    "|de|da|do|em|at|on|when|registro|reg|record|rec|row|sys|sistema){0,4}"
)
_LAST = "(?:ultim[ao]|ult|last)?"
_CHANGED = (
    "(?:inc)?(?:alt|alter|altera|alterac|alteracao|alterad[ao]|atu|atz|atualiz|atualiza|atualizacao|atualizad[ao]"
    "|modif|modificacao|modificad[ao]|mod|modify|modified|modification|upd|update|updated|changed|edited|editad[ao])"
    "|lastchange|write"
)
_CHANGE_TIME = re.compile(f"{_WHEN}{_LAST}{_WHEN}(?:{_CHANGED}){_WHEN}|stamp|systemmodstamp|dtmxsalter")
_NEVER = re.compile("venc|vcto|vcmto|nasc|validade|birth|expir|valid-?to|end-?time")

_DAY = re.compile(r"date|datetime year to day")
_TIME = re.compile(r"(?:timestamp(?:tz|_\w+)?|(?:small)?datetime(?:2|offset)?|posixtime)(?: with.* zone| year to .*)?")


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split("-"))


def grain(column: SourceColumn, rowversions: bool) -> Literal["day", "time"] | None:
    """`rowversions` is for SQL Server, whose `timestamp` is a counter."""
    type = re.sub(r"\s*\(\d+\)", "", column.type.lower()).strip()
    if rowversions and type == "timestamp":
        return None
    return "day" if _DAY.fullmatch(type) else "time" if _TIME.fullmatch(type) else None


def key_of(table: SourceTable) -> list[str]:
    filled = {column.name for column in table.columns if not column.nullable}
    unique = [index.columns for index in table.indexes if index.unique and filled.issuperset(index.columns)]
    return table.primary_key or min(unique, key=lambda columns: (len(columns), columns), default=[])


def is_indexed(table: SourceTable, column: SourceColumn) -> bool:
    return [column.name] in (table.primary_key[:1], *(index.columns[:1] for index in table.indexes))


def change_time(table: SourceTable, rowversions: bool) -> SourceColumn | None:
    found = [each for each in _times(table, rowversions) if each.automatic or _is_called(_CHANGE_TIME, table, each)]

    def merit(column: SourceColumn) -> tuple[bool, ...]:
        return column.automatic, is_indexed(table, column), not column.nullable, grain(column, rowversions) == "time"

    return max(found, key=merit, default=None)


def _times(table: SourceTable, rowversions: bool) -> list[SourceColumn]:
    return [
        column
        for column in table.columns
        if grain(column, rowversions)
        and re.fullmatch(r"[\w .-]+", column.name)
        and not _NEVER.search(slug(column.name))
    ]


def _is_called(pattern: re.Pattern[str], table: SourceTable, column: SourceColumn) -> bool:
    """Also with the table's mark at one end, as in PED_DT_ALT."""
    words = _words(column.name)
    readings = [words]
    for end, rest in ((0, words[1:]), (-1, words[:-1])):
        shared = sum(_words(other.name)[end] == words[end] for other in table.columns)
        names_table = len(words[end]) > 2 and _words(table.name)[0].startswith(words[end])
        if shared > max(2, len(table.columns) * 0.7) or (names_table and len(_words(table.name)) == 1):
            readings.append(rest)
    return any(pattern.fullmatch("".join(reading)) for reading in readings)
