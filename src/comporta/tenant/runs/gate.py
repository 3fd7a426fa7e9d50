"""The gate of a run: doubts, the brake and the tables' checks may each stop it. It also fills in the run's record."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from comporta.api.records import RunRecord, RunWarning, Sample, TableFigures
from comporta.columnar.stream import find_column
from comporta.model.errors import RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.messages import advise, sentences
from comporta.model.resources import Table
from comporta.model.sql.row_conditions import looked_up, names
from comporta.tenant.runs.attempt import Attempt, Planned
from comporta.tenant.runs.doubts import doubt_in, of_table, with_accepted
from comporta.tenant.runs.record import failure_message, totals
from comporta.tenant.runs.request import Target
from comporta.tenant.runs.sweep import refused_sweep
from comporta.tenant.state import TenantState
from comporta.tenant.tables.rules import rules_of
from comporta.tenant.tables.vectors import obstacle
from comporta.warehouse.changes import ChangeSet, Plan
from comporta.warehouse.difference import planned_difference, samples
from comporta.warehouse.gate import BrakeError, pass_gate
from comporta.warehouse.load_warnings import RowsWarning

Changes = list[tuple[Target, ChangeSet]]
MANY_REWRITTEN = 1_000_000
"""Fewer rows take about a second, and are not worth a word."""
_TIMES_THE_CHANGE = 20


class TableChange(NamedTuple):
    name: str
    change: ChangeSet
    gate_warnings: list[RunWarning]


def stop_on_doubts(attempt: Attempt, planned: Planned) -> None:
    """Raises on a doubt that is not accepted. A verify changes nothing, so it only reports them."""
    spec = attempt.spec
    nomes = {target.id: target.table.nome for target in spec.targets}
    own = [
        of_table(nomes[id], warning)
        for id, plan in planned.plans.items()
        for warning in (*plan.warnings, *gone_columns(spec.tenant, id, plan))
    ]
    warnings = with_accepted([*planned.warnings, *own], spec.accepted)
    refused = spec.action == "sweep" and not planned.plans
    if spec.action != "verify" and not refused and (doubt := doubt_in(warnings, spec.accepted)):
        attempt.note(warnings=warnings, samples=[*attempt.record.samples, *_doubted_rows(attempt, planned)])
        raise doubt


def _doubted_rows(attempt: Attempt, planned: Planned) -> Iterator[Sample]:
    """A few rows of each doubt that is about rows, and is not accepted."""
    found = [(id, warning) for id, plan in planned.plans.items() for warning in plan.warnings]
    if len(planned.plans) == 1:
        found += [(id, warning) for id in planned.plans for warning in planned.warnings]
    for id, warning in found:
        if isinstance(warning, RowsWarning) and warning.doubt and warning.code not in attempt.spec.accepted:
            yield warning.sample(id, attempt.runtime)


def gone_columns(tenant: TenantState, id: int, plan: Plan) -> Iterator[RunWarning]:
    """Doubts a load that lacks a column which rules name.

    The column would stay, as nulls, so the rules would still bind, while its values came under another name.
    """
    if not (plan.added and any(each.code == "schema-changed" for each in plan.warnings)):
        return
    resources, own = tenant.resources(), rules_of(tenant, id) or []
    every = (rule for table in resources.all(Table).values() for rule in table.access or ())
    looking = [
        rule for rule in every if any(id in resources.tables_called(each) for each in looked_up(rule.rows or ""))
    ]
    named = {name.casefold() for rule in own for name in rule.conceal}
    named |= {name for rule in (*own, *looking) for name in names(rule.rows or "")}
    for column in plan.schema.names:
        if column.casefold() in named and not find_column(column, plan.added.schema.names):
            text = _("access rules name {column}, which no longer arrives. Have an admin look them over first.")
            yield RunWarning(code="ruled-column-gone", message=text.format(column=column))


def pass_gates(attempt: Attempt, changes: Changes) -> dict[int, list[RunWarning]]:
    """Raises unless each table's change passes its arithmetic, the brake and its checks. Gives their warnings."""
    spec = attempt.spec
    max_loss = None if spec.request.force else spec.flow.loss_limit
    try:
        return {target.id: pass_gate(change, target.table, max_loss, attempt.runtime) for target, change in changes}
    except BrakeError:
        attempt.note(braked=True)
        raise


def dry_run_record(attempt: Attempt, planned: Planned, changes: Changes) -> RunRecord:
    """The record of a dry run. One that the gate stops still shows what it would have done."""
    found = attempt.record.samples or [
        sample
        for target, change in changes
        for difference in [planned_difference(change.plan, target.key, attempt.runtime)]
        for sample in samples(difference, target.id, ("inserted", "updated", "deleted"), attempt.runtime)
    ]
    state = _("This was a dry run; nothing was changed.")
    if attempt.spec.traits.has_code and attempt.spec.action != "undo":
        state = _("This was a dry run; no table was changed, and the flow's code ran with RunMode set to dry-run.")
    try:
        stop_on_doubts(attempt, planned)
        record = report(attempt, planned, changes, pass_gates(attempt, changes))
        ending = {"message": sentences(record.message, state)}
    except RefusedError as error:
        braked = isinstance(error, BrakeError)
        advice = (
            advise(_("To go ahead anyway, run with --force."), _("To go ahead anyway, lift the brake."), "force")
            if braked
            else error.advice
        )
        if braked and attempt.spec.action == "sweep":
            record, ending = (
                braked_sweep(attempt, planned, changes, BrakeError(error.cause, sentences(state, advice))),
                {},
            )
        else:
            record = report(attempt, planned, changes, {})
            ending = {"status": "failed", "message": failure_message(RefusedError(error.cause, advice), state)}
    doubted = [each for each in attempt.record.samples if each.doubt]
    return record.model_copy(update={**ending, "samples": [*found, *doubted]})


def braked_sweep(attempt: Attempt, planned: Planned, shown: Changes, error: BrakeError) -> RunRecord:
    """The record of a sweep that the brake stopped. It ends with a warning, where a load would fail."""
    return report(attempt, refused_sweep(attempt.spec, error, planned.warnings), shown, {})


def report(attempt: Attempt, planned: Planned, changes: Changes, from_gate: dict[int, list[RunWarning]]) -> RunRecord:
    """The record that the run will have if its changes are committed."""
    tables = [TableChange(target.table.nome, change, from_gate.get(target.id, [])) for target, change in changes]
    spec = attempt.spec
    notes = [_of_rewrite(spec.tenant, target, change) for target, change in changes if _rewrites_much(change)]
    message = sentences(planned.message, *notes) if notes else planned.message
    return ended(attempt.record, spec.flow, message, planned.warnings, tables, spec.request.accept)


def _rewrites_much(change: ChangeSet) -> bool:
    changed = max(len(change.plan.removed), len(change.plan.added))
    return change.rows_rewritten >= max(MANY_REWRITTEN, _TIMES_THE_CHANGE * changed)


def _of_rewrite(tenant: TenantState, target: Target, change: ChangeSet) -> str:
    """No warning, since the table is right."""
    facts = {"count": number(change.rows_rewritten), "table": target.table.nome}
    return sentences(
        _("Unchanged rows of {table} that had to be written again: {count}.", **facts),
        obstacle(tenant)
        or advise(
            _("deletion_vectors: true in the table's file spares that, if all its readers support them."),
            _("Deletion vectors, in the table's settings, spare that, if all its readers support them."),
            "open",
            ("table", target.id),
        ),
    )


def ended(
    record: RunRecord,
    flow: Flow,
    message: str,
    warnings: list[RunWarning],
    changes: list[TableChange],
    accept: Collection[str] = (),
) -> RunRecord:
    """Fills in a record with these changes. `warnings` are those that belong to no single table."""
    tables, warnings = [], list(warnings)
    for name, change, from_gate in changes:
        snapshot, rows, counts = change.snapshot, len(change.result), dict(change.plan.counts)
        counts["identical"] = change.is_empty and bool(counts["inserted"] or counts["updated"])
        tables.append(TableFigures(id=snapshot.table, nome=name, version=snapshot.version, rows=rows, **counts))
        warnings += [of_table(name, warning) for warning in (*change.plan.warnings, *from_gate)]
    warnings = with_accepted(warnings, [*flow.accept_warnings, *accept])
    status = "succeeded" if all(warning.accepted for warning in warnings) else "warning"
    ending = {"status": status, "message": message, "warnings": warnings, "tables": tables, **totals(tables)}
    return record.model_copy(update=ending)
