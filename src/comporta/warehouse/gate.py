"""What a change set must pass before it is committed: its own arithmetic, the brake and the table's checks."""

from decimal import Decimal

from comporta.api.records import RunWarning
from comporta.columnar.runtime import Runtime
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.resources import Table
from comporta.warehouse import load_warnings
from comporta.warehouse.changes import ChangeSet, Plan, Reach
from comporta.warehouse.checks import check_warnings
from comporta.warehouse.storage import lost_file

_BRAKE_FLOOR = 100
"""A loss of fewer rows never trips the brake: small tables swing by half all the time."""


class BrakeError(RefusedError):
    pass


def pass_gate(change: ChangeSet, table: Table, max_loss: Decimal | None, runtime: Runtime) -> list[RunWarning]:
    """`max_loss` is a percentage; None lifts the brake."""
    check_arithmetic(change)
    warnings = []
    if max_loss is not None:
        brake(change.plan, table, max_loss)
        warnings += _emptied(change.plan, runtime)
    # Taking rows away breaks no check, so what was broken before does not hold a sweep up.
    only_removes = bool(change.plan.removed) and not change.plan.added
    return warnings + check_warnings(change.result, table, runtime, lenient=only_removes)


def _emptied(plan: Plan, runtime: Runtime) -> list[RunWarning]:
    if (reach := plan.reach) is None or reach.after or len(reach.before) >= _BRAKE_FLOOR:
        return []
    text = _("no row arrived, and all that the run replaces were removed: {count}, such as {example}.")
    return load_warnings.about(reach.before, reach.before.data_columns[:1], runtime, code="emptied", text=text)


def trips(reach: Reach, max_loss: Decimal) -> bool:
    loss = len(reach.before) - reach.after
    return loss >= _BRAKE_FLOOR and loss * 100 > max_loss * len(reach.before)


def brake(plan: Plan, table: Table, max_loss: Decimal) -> None:
    if (reach := plan.reach) is None:
        return
    before = len(reach.before)
    loss = before - reach.after
    if trips(reach, max_loss):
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
    with snapshot.storage.reaching():
        lost = lost_file(snapshot.storage.filesystem, change.add)
    if lost:
        raise ComportaError(
            _("the staged file {path} is missing or incomplete.", path=lost),
            _("Check that nothing else writes to that folder, then run again."),
        )
    if len(change.result) != len(snapshot.rows) + counts.inserted - counts.deleted or counts.inserted < 0:
        raise ComportaError(
            _("the files planned for table:{id} do not hold the rows that were counted.", id=snapshot.table),
            _("If another program wrote to the table, load it again with --context Total. If not, report this."),
        )
