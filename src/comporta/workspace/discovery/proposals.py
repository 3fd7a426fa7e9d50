"""The load that suits a table, and why.

A catalogue cannot prove that old rows are never edited, so no window and no id cursor is proposed.
"""

from dataclasses import dataclass
from typing import Literal

from comporta.api.jobs import SourceColumn, SourceTable
from comporta.model.i18n import _, number
from comporta.model.loads import LoadType, WriteMode, default_mode
from comporta.workspace.discovery import signs

SMALL = 10_000
Pace = Literal["hourly", "nightly"]


@dataclass(frozen=True)
class Proposal:
    load_type: LoadType
    pace: Pace
    reason: str
    check: str
    """How the table is kept right, and what that costs."""
    column: SourceColumn | None = None

    @property
    def write_mode(self) -> WriteMode:
        return default_mode(self.load_type, unique=True)


def propose(table: SourceTable, rowversions: bool) -> Proposal:
    """A table of unknown size is taken for a large one."""
    if table.rows is not None and table.rows < SMALL:
        reason = _("under {count} rows", count=number(SMALL))
        return Proposal("Total", "hourly", reason, _("It is read whole every hour. If it grows, run discover again."))
    changed = signs.change_time(table, rowversions)
    if changed and signs.key_of(table):
        reason = _("has a key, and {column} tells when a row changed", column=changed.name)
        check = _(
            "Changes that set {column} arrive every hour. Deletions and all other changes arrive at night.",
            column=changed.name,
        )
        return Proposal("Incremental", "hourly", reason, check + _unindexed(table, changed), changed)
    reason = _("has no key to go with {column}", column=changed.name) if changed else _("has no change time")
    return Proposal("Total", "nightly", reason, _("It is read whole every night."))


def _unindexed(table: SourceTable, column: SourceColumn) -> str:
    if signs.is_indexed(table, column):
        return ""
    return " " + _("No index starts with {column}, so the database scans the table on each run.", column=column.name)
