"""The sweep, and its test."""

from datetime import UTC, datetime

from comporta.api.jobs import Cursor, RunMode, SweepJob, SweepResult
from comporta.api.records import RunWarning
from comporta.api.runs import RunRequest, SweepTest, Watch
from comporta.catalog.runs import Lineage
from comporta.lint.rules import obstacles
from comporta.model import sweep_messages
from comporta.model.errors import ComportaError
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.refs import Ref
from comporta.model.resources import Credential
from comporta.model.values import Body
from comporta.model.writer_state import MissingKeys, WriterState
from comporta.tenant.attempt import Attempt, Planned, Planning, Snapshots
from comporta.tenant.closing import unchanged
from comporta.tenant.estate import Estate
from comporta.tenant.host import EmbeddedHost, reading
from comporta.tenant.orders import Order, Target, edited_resources, no_sweep, order_for, refuse_unfinished
from comporta.tenant.performing import perform
from comporta.tenant.runs.doubts import doubt_in
from comporta.tenant.runs.missing_keys import hashed
from comporta.tenant.runs.read import lint_warnings
from comporta.tenant.runs.writer import stored_state
from comporta.warehouse.changes import Planner
from comporta.warehouse.filters import in_share
from comporta.warehouse.gate import BrakeError, brake
from comporta.warehouse.plan_sweep import Sweep, SweepRefusedError, column_gaps, plan_sweep


def sweep(attempt: Attempt) -> Planning:
    result = read_keys(attempt.order, attempt.host)
    attempt.note(rows_in=result.keys)
    state = stored_state(attempt.order)
    warnings = result.warnings + lint_warnings(attempt.order, "sweep") + _moved(attempt.order, state, result)

    def plan(order: Order, snapshots: Snapshots) -> Planned:
        if doubt := doubt_in(warnings, order.accepted):
            return refused_sweep(order, doubt, warnings)
        try:
            sweeps = {
                each.id: plan_sweep(attempt.planner(snapshots[each.id]), result, each.key, each.share)
                for each in order.targets
            }
        except SweepRefusedError as error:
            return refused_sweep(order, error, warnings)
        attempt.note(missing=sum(each.missing for each in sweeps.values()))
        reaches = [each.plan.reach for each in sweeps.values() if each.plan.reach]
        before = sum(len(reach.before) for reach in reaches)
        message = sweep_messages.marked(before - sum(each.after for each in reaches), before)
        after = state and state.model_copy(update={"missing": _missing(order, sweeps)})
        return Planned({id: each.plan for id, each in sweeps.items()}, message, warnings, Lineage(state=after))

    return plan


def _moved(order: Order, state: WriterState | None, result: SweepResult) -> list[RunWarning]:
    """The flow's own credential now leads to another database, whose keys say nothing of the stored rows."""
    assert order.flow.key_sweep is not None
    key = order.resources.get(Credential, order.flow.key_sweep.credential_id).key
    known = state.definition.get("address", "").split() if state else []
    own = any(node.options.get("Credential") == key for node in order.flow.nodes.processors)
    message = _("the source's address changed since the last load. Run the load first.")
    moved = own and known and result.address and result.address not in known
    return [RunWarning(code="definition-changed", message=message)] if moved else []


def _missing(order: Order, sweeps: dict[int, Sweep]) -> MissingKeys | None:
    keys: set[str] | None = set()
    for place, target in enumerate(order.targets):
        absent = sweeps[target.id].absent
        keys = None if keys is None or absent is None else keys | hashed(place, absent, target.key)
    count = sum(each.missing for each in sweeps.values())
    return MissingKeys(count=count, keys=None if keys is None else sorted(keys)) if count else None


def sweep_refusal(error: ComportaError, *state: str) -> RunWarning:
    return RunWarning(
        code="sweep-refused", message=sweep_messages.refused(" ".join([error.cause, *state, error.advice]))
    )


def refused_sweep(order: Order, error: ComportaError, warnings: list[RunWarning]) -> Planned:
    # A dry run says so itself.
    refusal = sweep_refusal(error) if order.request.dry_run else sweep_refusal(error, unchanged(order.traits.has_code))
    return Planned({}, refusal.message, [*warnings, refusal])


def read_keys(order: Order, host: EmbeddedHost) -> SweepResult:
    query = order.flow.key_sweep
    assert query is not None
    credential = order.resources.get(Credential, query.credential_id).key
    mode: RunMode = "dry-run" if order.request.dry_run else "load"
    job = SweepJob(credential=credential, sql=query.sql, mode=mode, **order.job_fields(Cursor()))
    return perform(job, host, SweepResult)


def test_sweep(estate: Estate, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
    ref = Ref("flow", flow_id)
    resources = edited_resources(estate, ref, body)
    refuse_unfinished(obstacles(resources, ref))
    if resources.get(Flow, flow_id).key_sweep is None:
        raise no_sweep()
    order = order_for(
        estate, resources, RunRequest(flow_id=flow_id, context="KeySweep", dry_run=True), datetime.now(UTC)
    )
    with estate.work(watch.cancellation) as (holder, bench), estate.storage.staging_for(holder.name) as staging:
        host = EmbeddedHost(estate, resources, holder, order.agent, on_progress=reading(watch))
        result = read_keys(order, host)
        with holder.hold(order.table_refs):
            return [
                _test(Planner(estate.snapshot(each.id), bench, staging), result, order, each) for each in order.targets
            ]


def _test(planner: Planner, result: SweepResult, order: Order, target: Target) -> SweepTest:
    lacking, surplus = column_gaps(result, target.key)
    rows = len(in_share(planner.snapshot.rows, target.share))
    test = SweepTest(
        table_id=target.id,
        nome=target.table.nome,
        ok=False,
        message="",
        missing_columns=lacking,
        surplus_columns=surplus,
        keys=result.keys,
        rows=rows,
    )
    if doubt := doubt_in(result.warnings + lint_warnings(order, "sweep"), order.accepted):
        test = test.model_copy(update={"message": doubt.cause})
    try:
        planned = plan_sweep(planner, result, target.key, target.share)
        test = test.model_copy(update={"deleted": planned.plan.counts.deleted, "missing": planned.missing})
        brake(planned.plan, target.table, order.flow.loss_limit)
    except (SweepRefusedError, BrakeError) as error:
        return test.model_copy(update={"message": f"{error.cause} {error.advice}"})
    if doubt:
        return test
    message = _(
        "The columns match the key of {table}. A sweep would remove {gone} of its {rows} rows.",
        table=test.nome,
        gone=number(planned.plan.counts.deleted),
        rows=number(rows),
    )
    return test.model_copy(update={"ok": True, "message": message})
