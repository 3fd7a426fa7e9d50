"""The load pair that suits a table, and why."""

from dataclasses import dataclass

from comporta.api.jobs import SourceColumn, SourceTable
from comporta.model.i18n import _, number
from comporta.model.loads import LoadType, WriteMode, default_mode
from comporta.workspace.discovery import signs

SMALL = 10_000


@dataclass(frozen=True)
class Proposal:
    load_type: LoadType
    reason: str
    check: str
    """What the catalogue cannot vouch for."""
    column: SourceColumn | None = None
    lookback: str | int | None = None

    @property
    def write_mode(self) -> WriteMode:
        return default_mode(self.load_type, unique=True)


def propose(table: SourceTable, rowversions: bool) -> Proposal:
    """A table of unknown size is taken for a large one."""
    if table.rows is not None and table.rows < SMALL:
        return Proposal(
            "Total",
            _("under {count} rows", count=number(SMALL)),
            _("Each run reads it whole, and sees every change. If it grows, run discover again."),
        )
    has_key = bool(signs.key_of(table))
    changed = signs.change_time(table, rowversions)
    if changed and has_key:
        check = _(
            "Check that every insert and update sets {column}: a change that does not is found only by "
            "'flow verify'. The lookback must outlast the longest transaction.",
            column=changed.name,
        )
        lookback = "1d" if signs.grain(changed, rowversions) == "day" else "1h"
        reason = _("has a key, and {column} tells when a row changed", column=changed.name)
        return Proposal("Incremental", reason, check + _unindexed(table, changed), changed, lookback)
    if numbered := signs.log_number(table):
        check = _(
            "Check that its rows never change: a change is found only by 'flow verify'. "
            "The lookback must exceed the numbers given out during the longest transaction."
        )
        return Proposal(
            "Incremental", _("looks like a log, numbered by {column}", column=numbered.name), check, numbered, 1000
        )
    if born := signs.birth_date(table, rowversions):
        check = _(
            "Check that {column} never changes in a row. Run with --context Total first, and again now and then. "
            "A date before 1910 or after 2100 fits no window: if a run warns rows-discarded, make this flow Total.",
            column=born.name,
        )
        reason = _("a row is born on {column}; changes outside a run's window are not seen", column=born.name)
        return Proposal("Temporal", reason, check + _unindexed(table, born), born)
    return Proposal(
        "Total",
        _("has no key to go with {column}", column=changed.name) if changed else _("has no control column"),
        _("Each run reads it whole, and sees every change. If that is too slow, look for a key and a change time."),
    )


def _unindexed(table: SourceTable, column: SourceColumn) -> str:
    if signs.is_indexed(table, column):
        return ""
    return " " + _("No index starts with {column}, so the database scans the table on each run.", column=column.name)
