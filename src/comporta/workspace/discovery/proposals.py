"""The load that suits a table, and why, judged from its size, its row version and the names and types of its columns.

A catalogue cannot prove that old rows are never edited, so no window and no id cursor is proposed.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from comporta.api.jobs import SourceColumn, SourceTable
from comporta.model.i18n import _, number
from comporta.model.loads import LoadType, WriteMode, default_mode
from comporta.model.messages import advise
from comporta.model.refs import slug

SMALL = 10_000
HUGE = 10_000_000
"""From this size on, an hourly scan is too much to ask of a source that has an index to go by."""
Pace = Literal["hourly", "nightly"]

# A name counts only if all of it is understood: DT_ALT_PRECO says when a price changed, not when the row did.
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


@dataclass(frozen=True)
class Proposal:
    load_type: LoadType
    pace: Pace
    reason: str
    check: str
    """How the table is kept right, and what that costs."""
    column: SourceColumn | None = None
    version: str | None = None
    """As `SourceTable.row_version`, where the load goes by it."""

    @property
    def is_incremental(self) -> bool:
        return self.column is not None or self.version is not None

    @property
    def write_mode(self) -> WriteMode:
        return default_mode(self.load_type, unique=True)


def propose(table: SourceTable, rowversions: bool) -> Proposal:
    """Proposes a table's load. One of unknown size is taken for a large one."""
    if table.rows is not None and table.rows < SMALL:
        reason = _("under {count} rows", count=number(SMALL))
        check = advise(
            _("It is read whole every hour. If it grows, run discover again."), _("It is read whole every hour.")
        )
        return Proposal("Total", "hourly", reason, check)
    changed = _change_time(table, rowversions)
    if key_of(table) and _goes_by_version(table, changed):
        check = _(
            "Inserts and updates arrive every hour, which may cost a scan of the table. Deletions arrive at night."
        )
        return Proposal("Incremental", "hourly", _("has a key and row versions"), check, version=table.row_version)
    if changed and key_of(table):
        reason = _("has a key, and {column} tells when a row changed", column=changed.name)
        check = _(
            "Changes that set {column} arrive every hour. Deletions and all other changes arrive at night.",
            column=changed.name,
        )
        if not _is_indexed(table, changed):
            scan = _("No index starts with {column}, so the database scans the table on each run.", column=changed.name)
            check += f" {scan}"
        return Proposal("Incremental", "hourly", reason, check, changed)
    reason = _("has no key to go with {column}", column=changed.name) if changed else _("has no change time")
    return Proposal("Total", "nightly", reason, _("It is read whole every night."))


def _goes_by_version(table: SourceTable, changed: SourceColumn | None) -> bool:
    """A row version sees every write, and a change time only those that set it."""
    if table.row_version is None or not re.fullmatch(r"\w*", table.row_version):
        return False
    indexed = [table.row_version] in (index.columns[:1] for index in table.indexes)
    return indexed or not (changed and _is_indexed(table, changed) and (table.rows or 0) >= HUGE)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split("-"))


def _grain(column: SourceColumn, rowversions: bool) -> Literal["day", "time"] | None:
    """Whether a column holds days or times. With `rowversions`, as on SQL Server, a `timestamp` is a counter."""
    type = re.sub(r"\s*\(\d+\)", "", column.type.lower()).strip()
    if rowversions and type == "timestamp":
        return None
    return "day" if _DAY.fullmatch(type) else "time" if _TIME.fullmatch(type) else None


def key_of(table: SourceTable) -> list[str]:
    filled = {column.name for column in table.columns if not column.nullable}
    unique = [index.columns for index in table.indexes if index.unique and filled.issuperset(index.columns)]
    return table.primary_key or min(unique, key=lambda columns: (len(columns), columns), default=[])


def _is_indexed(table: SourceTable, column: SourceColumn) -> bool:
    return [column.name] in (table.primary_key[:1], *(index.columns[:1] for index in table.indexes))


def _change_time(table: SourceTable, rowversions: bool) -> SourceColumn | None:
    """The column that best tells when a row changed."""
    times = [each for each in table.columns if _grain(each, rowversions) and re.fullmatch(r"[\w .-]+", each.name)]
    possible = [each for each in times if not _NEVER.search(slug(each.name))]
    found = [each for each in possible if each.automatic or _is_named_as_change(table, each)]

    def merit(column: SourceColumn) -> tuple[bool, ...]:
        return column.automatic, _is_indexed(table, column), not column.nullable, _grain(column, rowversions) == "time"

    return max(found, key=merit, default=None)


def _is_named_as_change(table: SourceTable, column: SourceColumn) -> bool:
    """Whether the name means a time of change. It may have the table's prefix or suffix, as PED_DT_ALT does."""
    words = _words(column.name)

    def is_the_tables(end: int) -> bool:
        shared = sum(_words(other.name)[end] == words[end] for other in table.columns)
        names_table = len(words[end]) > 2 and _words(table.name)[0].startswith(words[end])
        return shared > max(2, len(table.columns) * 0.7) or (names_table and len(_words(table.name)) == 1)

    # The name comes first, since the other test goes through all of a wide table's columns.
    readings = ((None, words), (0, words[1:]), (-1, words[:-1]))
    return any(_CHANGE_TIME.fullmatch("".join(rest)) and (end is None or is_the_tables(end)) for end, rest in readings)
