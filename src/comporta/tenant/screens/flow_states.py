"""How every flow stands. Its last run is read again only after one has ended."""

from datetime import datetime
from weakref import WeakKeyDictionary

from comporta.api.health import HealthProblem
from comporta.api.records import Action, Caveat, Status
from comporta.catalog.database import Database
from comporta.catalog.runs.figures import LastRun, TableState
from comporta.model.flow import Flow
from comporta.model.loads import WriteMode
from comporta.model.sinks import sink_mode
from comporta.model.values import Value
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.health.flows import flow_healths, flow_problems
from comporta.tenant.health.words import gravest_first
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import computes_by_period, figures_of


class Outcome(Value):
    job_id: int
    action: Action
    status: Status
    caveats: list[Caveat]
    at: datetime


class FlowState(Value):
    flow_id: int
    modes: list[WriteMode]
    """Its write mode, or the default that each of its tables gives it."""
    open_run: int | None
    open_status: Status | None
    last: Outcome | None
    """Dry runs and verifies do not count."""
    problems: list[HealthProblem]
    """As the tenant's health has them, the gravest first."""
    needs_total: bool
    """It has a window, and the days before any window were never loaded: a Total run should come first."""


_known: WeakKeyDictionary[Database, dict[tuple[int, int], tuple[LastRun, Outcome | None]]] = WeakKeyDictionary()


def flow_states(tenant: TenantState) -> list[FlowState]:
    """The state of each flow that the caller sees."""
    tenant = tenant.as_it_stands()
    catalog, resources, hidden = tenant.catalog, tenant.resources(), hidden_flows(tenant)
    # In this order, a run that ends meanwhile is shown twice rather than never.
    under_way = catalog.history.open_runs()
    marks, known = figures_of(tenant).last_runs(), _known.setdefault(catalog.database, {})
    problems: dict[int, list[HealthProblem]] = {}
    healths, tables = flow_healths(tenant), figures_of(tenant).tables()
    loaded = {id for id, health in healths.items() if health.loaded}
    for each in gravest_first(flow_problems(tenant, healths)):
        problems.setdefault(each.subjects[0].id, []).append(each)

    def last(flow: int) -> Outcome | None:
        if (mark := marks.get(flow)) is None:
            return None
        if (key := (catalog.tenant, flow)) not in known or known[key][0] != mark:
            run = next(catalog.history.ended_runs(flow, 0), None)
            known[key] = (
                mark,
                Outcome.model_validate({**dict(run), "caveats": run.caveats, "at": mark.finished_at}) if run else None,
            )
        return known[key][1]

    def needs_total(id: int, flow: Flow) -> bool:
        if not flow.window_column or computes_by_period(resources, id):
            return False
        is_empty = not all(tables.get(each, TableState()).rows for each in flow.table_ids)
        return is_empty or id not in loaded or any(each.code == "history-missing" for each in problems.get(id, ()))

    states = []
    for id, flow in resources.all(Flow).items():
        if id not in hidden:
            modes = {sink_mode(flow, node, table) for node, _id, table in resources.sinks(flow)}
            run, status = under_way.get(id, (None, None))
            own = {
                "flow_id": id,
                "open_run": run,
                "open_status": status,
                "needs_total": needs_total(id, flow),
                "modes": sorted(modes) or [flow.mode(unique=False)],
            }
            states.append(FlowState.model_validate({**own, "last": last(id), "problems": problems.get(id, [])}))
    return states
