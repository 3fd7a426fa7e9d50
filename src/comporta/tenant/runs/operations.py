"""What a user asks about a flow's runs. Each is refused for another user's draft."""

from comporta.api.jobs import Rows
from comporta.api.records import RunRecord
from comporta.api.runs import NodeRequest, RunFilter, RunRequest, SweepTest, Watch
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.runs import wait
from comporta.tenant.runs.recovery import close_known_runs
from comporta.tenant.state import TenantState


def run(tenant: TenantState, request: RunRequest, watch: Watch) -> RunRecord:
    from comporta.tenant.runs.queue import run_here

    return run_here(_seeing(tenant, request.flow_id), request, watch)


def runs(tenant: TenantState, flow_id: int, limit: int, writing_only: bool) -> list[RunRecord]:
    close_known_runs(_seeing(tenant, flow_id))
    records = tenant.catalog.history.search(RunFilter(flow_id=flow_id, limit=limit, writing_only=writing_only))
    if not records:
        tenant.resources().get(Flow, flow_id)
    return records


def run_log(tenant: TenantState, flow_id: int, run_id: int) -> list[str]:
    wait.run_state(tenant, run_id, flow_id)
    return [line.text for line in tenant.catalog.history.lines(run_id)]


def cancel(tenant: TenantState, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
    asked = wait.ask_to_stop(_seeing(tenant, flow_id), flow_id, job_id)
    return [wait.ended(tenant, id, watch.cancellation) for id in asked]


def run_node(tenant: TenantState, request: NodeRequest, watch: Watch) -> Rows:
    from comporta.tenant.runs.preview import run_node

    return run_node(_seeing(tenant, request.flow_id), request, watch)


def test_sweep(tenant: TenantState, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
    from comporta.tenant.runs.sweep import test_sweep

    return test_sweep(_seeing(tenant, flow_id), flow_id, body, watch)


def _seeing(tenant: TenantState, flow_id: int) -> TenantState:
    require_seen(tenant, Ref("flow", flow_id))
    return tenant
