"""Takes a run's changes through the gate, and writes the record that it has if they are committed."""

from comporta.api.records import RunRecord, RunWarning, TableFigures
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.tenant.attempt import Attempt, Planned
from comporta.tenant.closing import failure_message, totals
from comporta.tenant.orders import Target
from comporta.tenant.sweeping import refused_sweep
from comporta.warehouse.changes import ChangeSet
from comporta.warehouse.difference import planned_difference, samples
from comporta.warehouse.gate import BrakeError, pass_gate

Changes = list[tuple[Target, ChangeSet]]


def gated_report(attempt: Attempt, planned: Planned, changes: Changes) -> RunRecord:
    order = attempt.order
    max_loss = None if order.request.force else order.flow.loss_limit
    try:
        warnings = {target.id: pass_gate(change, target.table, max_loss, attempt.bench) for target, change in changes}
    except BrakeError:
        attempt.note(braked=True)
        raise
    return _report(attempt, planned, changes, warnings)


def rehearsal(attempt: Attempt, planned: Planned, changes: Changes) -> RunRecord:
    """The record of a dry run. One that the gate stops still shows what it would have done."""
    found = attempt.record.samples or [
        sample
        for target, change in changes
        for difference in [planned_difference(change.plan, target.key, attempt.bench)]
        for sample in samples(difference, target.id, ("inserted", "updated", "deleted"), attempt.bench)
    ]
    state = _("This was a dry run; nothing was changed.")
    try:
        record = gated_report(attempt, planned, changes)
        ending = {"message": f"{record.message} {state}"}
    except RefusedError as error:
        record = _report(attempt, planned, changes, {})
        advice = _("To go ahead anyway, run with --force.") if isinstance(error, BrakeError) else error.advice
        ending = {"status": "failed", "message": failure_message(RefusedError(error.cause, advice), state)}
        if isinstance(error, BrakeError) and attempt.order.action == "sweep":
            refusal = refused_sweep(RefusedError(error.cause, f"{state} {advice}"), planned.warnings)
            record, ending = _report(attempt, refusal, changes, {}), {}
    return record.model_copy(update={**ending, "samples": found})


def _report(attempt: Attempt, planned: Planned, changes: Changes, from_gate: dict[int, list[RunWarning]]) -> RunRecord:
    tables, warnings = [], list(planned.warnings)
    for target, change in changes:
        name, counts = target.table.nome, dict(change.plan.counts)
        tables.append(
            TableFigures(id=target.id, nome=name, version=change.snapshot.version, rows=len(change.result), **counts)
        )
        for warning in (*change.plan.warnings, *from_gate.get(target.id, ())):
            warnings.append(warning.model_copy(update={"message": f"{name}: {warning.message}"}))
    accepted = attempt.order.flow.accept_warnings
    warnings = [warning.model_copy(update={"accepted": warning.code in accepted}) for warning in warnings]
    status = "succeeded" if all(warning.accepted for warning in warnings) else "warning"
    ending = {"status": status, "message": planned.message, "warnings": warnings, "tables": tables, **totals(tables)}
    return attempt.record.model_copy(update=ending)
