"""Runs many flows: a few at a time, each after those whose tables it reads. A failure stops only its dependants."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest, Watch
from comporta.api.tenant import Tenant
from comporta.model.errors import ComportaError, NotFoundError, UsageError, explain, suggestion
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.run_order import run_order, upstream
from comporta.model.values import Value


class NotRun(Value):
    flow_id: int
    message: str


Outcome = RunRecord | NotRun


def tagged(resources: ResourceSet, tags: list[str]) -> list[int]:
    """The flows that have any of the tags."""
    flows = resources.all(Flow)
    known = {tag for flow in flows.values() for tag in flow.tags}
    for tag in tags:
        if tag not in known:
            raise NotFoundError(
                _("no flow has the tag {tag}.", tag=tag) + suggestion(tag, known), _("List it under the flow's tags.")
            )
    return [id for id, flow in flows.items() if set(tags) & set(flow.tags)]


def requests_for(tenant: Tenant, resources: ResourceSet, ids: list[int], asked: RunRequest) -> list[RunRequest]:
    """A request for each flow, with the context where it fits. KeySweep leaves out flows with no key query."""
    flows = {id: resources.get(Flow, id) for id in ids}
    kind = (asked.context or "").partition(":")[0]
    if kind == "KeySweep":
        flows = {id: flow for id, flow in flows.items() if flow.key_sweep}
    fitting = {id for id, flow in flows.items() if kind in ("Total", "KeySweep", "Reconcile", flow.load_type)}
    if asked.context is not None and not fitting:
        raise UsageError(
            _("the context {text} fits none of these flows.", text=asked.context), _("Leave it out, or choose others.")
        )
    contexts = {id: asked.context if id in fitting else _own_context(tenant, flow) for id, flow in flows.items()}
    return [asked.model_copy(update={"flow_id": id, "context": context}) for id, context in contexts.items()]


def _own_context(tenant: Tenant, flow: Flow) -> str | None:
    """The default context. A Temporal flow gets Total only while its tables are empty, lest history be lost."""
    with suppress(ComportaError):  # Its run will meet the same error.
        tables = (tenant.describe(Ref("table", id)) for id in flow.table_ids)
        if flow.load_kind.has_window and not any(table["_stored"]["rows"] for table in tables):
            return "Total"
    return None


def run_many(
    tenant: Tenant,
    resources: ResourceSet,
    requests: list[RunRequest],
    at_once: int,
    cancellation: Cancellation,
    ended: Callable[[Outcome], None],
) -> list[Outcome]:
    """Runs the requests, and returns their outcomes in the same order."""
    waiting = {request.flow_id: request for request in requests}
    awaited = _awaited(list(waiting), resources)
    outcomes: dict[int, Outcome] = {}
    running: set[Future[Outcome]] = set()

    def run(request: RunRequest) -> Outcome:
        id = request.flow_id
        if cancellation.requested:
            return NotRun(flow_id=id, message=_("cancelled."))
        failed = [each for each in sorted(awaited[id] & resources.feeders(id)) if not succeeded(outcomes[each])]
        if failed and request.action != "verify":
            return NotRun(flow_id=id, message=_("it reads the table of flow:{id}, which did not load.", id=failed[0]))
        try:
            return tenant.run(request, Watch(cancellation=cancellation))
        except Exception as error:
            return NotRun(flow_id=id, message=str(explain(error)))

    with ThreadPoolExecutor(at_once) as pool:
        while waiting or running:
            ready = [id for id in waiting if awaited[id] <= outcomes.keys()]
            running |= {pool.submit(run, waiting.pop(id)) for id in ready[: at_once - len(running)]}
            # With a timeout, since on Windows a signal does not end the wait.
            done, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for outcome in (future.result() for future in done):
                outcomes[outcome.flow_id] = outcome
                ended(outcome)
    return [outcomes[request.flow_id] for request in requests]


def succeeded(outcome: Outcome) -> bool:
    return isinstance(outcome, RunRecord) and outcome.success


def _awaited(ids: list[int], resources: ResourceSet) -> dict[int, set[int]]:
    """For each flow, those that must end before it starts."""
    order, feeders = [ids[at] for at in run_order(ids, resources.feeders)], cache(resources.feeders)
    return {id: upstream(id, feeders).intersection(order[:at]) for at, id in enumerate(order)}
