"""The sweep, and its test."""

from datetime import UTC, datetime

from comporta.api.jobs import Cursor, SweepJob, SweepResult
from comporta.api.records import RunWarning
from comporta.api.runs import RunRequest, SweepTest, Watch
from comporta.lint.rules import obstacles
from comporta.model import sweep_messages
from comporta.model.errors import ComportaError
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.refs import Ref
from comporta.model.resources import Credential
from comporta.model.values import Body
from comporta.tenant.attempt import Attempt, Planned, Planning, Snapshots
from comporta.tenant.estate import Estate
from comporta.tenant.host import EmbeddedHost, reading
from comporta.tenant.orders import Order, Target, edited_resources, no_sweep, order_for, refuse_unfinished
from comporta.tenant.performing import perform
from comporta.tenant.runs.doubts import doubt_in
from comporta.warehouse.changes import Planner
from comporta.warehouse.filters import in_share
from comporta.warehouse.gate import BrakeError, brake
from comporta.warehouse.plan_sweep import SweepRefusedError, column_gaps, plan_sweep


def sweep(attempt: Attempt) -> Planning:
    result = _read_keys(attempt.order, attempt.host)
    attempt.note(rows_in=result.keys)

    def plan(order: Order, snapshots: Snapshots) -> Planned:
        if doubt := doubt_in(result.warnings, order.accepted):
            return refused_sweep(order, doubt, result.warnings)
        try:
            sweeps = {
                each.id: plan_sweep(attempt.planner(snapshots[each.id]), result, each.key, each.share)
                for each in order.targets
            }
        except SweepRefusedError as error:
            return refused_sweep(order, error, result.warnings)
        attempt.note(missing=sum(each.missing for each in sweeps.values()))
        reaches = [each.plan.reach for each in sweeps.values() if each.plan.reach]
        before = sum(len(reach.before) for reach in reaches)
        message = sweep_messages.marked(before - sum(each.after for each in reaches), before)
        return Planned({id: each.plan for id, each in sweeps.items()}, message, result.warnings)

    return plan


def refused_sweep(order: Order, error: ComportaError, warnings: list[RunWarning]) -> Planned:
    # A dry run says so itself.
    state = [] if order.request.dry_run else [_("Nothing was changed.")]
    message = sweep_messages.refused(" ".join([error.cause, *state, error.advice]))
    return Planned({}, message, [*warnings, RunWarning(code="sweep-refused", message=message)])


def _read_keys(order: Order, host: EmbeddedHost) -> SweepResult:
    query = order.flow.key_sweep
    assert query is not None
    credential = order.resources.get(Credential, query.credential_id).key
    return perform(SweepJob(credential=credential, sql=query.sql, **order.job_fields(Cursor())), host, SweepResult)


def test_sweep(estate: Estate, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
    ref = Ref("flow", flow_id)
    resources = edited_resources(estate, ref, body)
    refuse_unfinished(obstacles(resources, ref))
    if resources.get(Flow, flow_id).key_sweep is None:
        raise no_sweep()
    order = order_for(estate, resources, RunRequest(flow_id=flow_id, context="KeySweep"), datetime.now(UTC))
    with estate.work(watch.cancellation) as (holder, bench), estate.storage.staging_for(holder.name) as staging:
        host = EmbeddedHost(estate, resources, holder, order.agent, on_progress=reading(watch))
        result = _read_keys(order, host)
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
    try:
        planned = plan_sweep(planner, result, target.key, target.share)
        test = test.model_copy(update={"deleted": planned.plan.counts.deleted, "missing": planned.missing})
        brake(planned.plan, target.table, order.flow.loss_limit)
    except (SweepRefusedError, BrakeError) as error:
        return test.model_copy(update={"message": f"{error.cause} {error.advice}"})
    message = _(
        "The columns match the key of {table}. A sweep would remove {gone} of its {rows} rows.",
        table=test.nome,
        gone=number(planned.plan.counts.deleted),
        rows=number(rows),
    )
    return test.model_copy(update={"ok": True, "message": message})
