"""What a change set must pass before it is committed: its own arithmetic, the brake and the table's checks."""

from decimal import Decimal

from comporta.api.records import RunWarning
from comporta.columnar.workbench import Workbench
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.resources import Table
from comporta.warehouse import load_warnings
from comporta.warehouse.changes import ChangeSet, Reach
from comporta.warehouse.checks import check_warnings

BRAKE_FLOOR = 100
"""A loss of fewer rows never trips the brake: small tables swing by half all the time."""


class BrakeError(RefusedError):
    pass


def pass_gate(change: ChangeSet, table: Table, max_loss: Decimal | None, bench: Workbench) -> list[RunWarning]:
    """`max_loss` is a percentage; None lifts the brake."""
    check_arithmetic(change)
    warnings = []
    if (reach := change.plan.reach) and max_loss is not None:
        brake(reach, table, max_loss)
        if reach.after == 0 and len(reach.before) < BRAKE_FLOOR:
            text = _("no row arrived, and all that the run replaces were removed: {count}, such as {example}.")
            shown = reach.before.data_columns[:1]
            warnings += load_warnings.about(reach.before, shown, bench, code="emptied", text=text)
    # Taking rows away breaks no check, so what was broken before does not hold a sweep up.
    only_removes = bool(change.plan.removed) and not change.plan.added
    return warnings + check_warnings(change.result, table, bench, lenient=only_removes)


def brake(reach: Reach, table: Table, max_loss: Decimal) -> None:
    before = len(reach.before)
    loss = before - reach.after
    if loss >= BRAKE_FLOOR and loss * 100 > max_loss * before:
        raise BrakeError(
            _(
                "this run would remove {loss} of {before} rows ({percent}%) from {table}; max_loss is {limit}%.",
                loss=number(loss),
                before=number(before),
                percent=loss * 100 // before,
                table=table.nome,
                limit=max_loss,
            ),
            _("See the rows with --dry-run, or go ahead anyway with --force."),
        )


def check_arithmetic(change: ChangeSet) -> None:
    """The commit itself checks nothing: neither that the files exist nor that the counts hold."""
    snapshot, counts = change.snapshot, change.plan.counts
    found = snapshot.storage.each(snapshot.storage.filesystem.get_file_info, [file.path for file in change.add])
    for file, info in zip(change.add, found, strict=True):
        if info.size != file.size:
            raise ComportaError(
                _("the staged file {path} is missing or incomplete.", path=file.path),
                _("Check that nothing else writes to that folder, then run again."),
            )
    if len(change.result) != len(snapshot.rows) + counts.inserted - counts.deleted or counts.inserted < 0:
        raise ComportaError(
            _("the files planned for table:{id} do not hold the rows that were counted.", id=snapshot.table),
            _("If another program wrote to the table, load it again with --context Total. If not, report this."),
        )
