"""Runs or verifies many flows, a few at a time, with a line for each and a summary.

Each starts after those whose tables it reads. A failure stops only its dependants.
"""

import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest, Watch
from comporta.api.tenant import Tenant
from comporta.cli.runs.records import differs, seconds, status_of, with_caveats
from comporta.cli.shell.call import Call
from comporta.cli.shell.progress import watching
from comporta.model.counts import changes
from comporta.model.errors import ComportaError, NotFoundError, explain, suggestion
from comporta.model.flow import Flow
from comporta.model.i18n import _, rows
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.run_order import run_order, upstream
from comporta.model.scheduled_flows import contexts_for
from comporta.model.values import Value
from comporta.workspace.freshness import flows_as_edited, require_pushed


class NotRun(Value):
    flow_id: int
    message: str


Outcome = RunRecord | NotRun


def run_flows(
    call: Call, refs: list[str], tags: list[str], asked: RunRequest, at_once: int, push: bool | None
) -> list[RunRecord]:
    """Runs the flows with these references or tags, or else all, and raises unless every one succeeded."""
    everything = not (refs or tags)
    ids = [call.resolve(ref, "flow").id for ref in refs]
    if tags or everything:
        edited = flows_as_edited(call.checkout)
        ids += sorted(ref.id for ref in edited.bodies if ref.kind == "flow") if everything else _tagged(edited, tags)
    if not ids:
        raise NotFoundError(_("the workspace has no flow."), _("Make some with: comporta discover"))
    require_pushed(call.checkout, [Ref("flow", id) for id in ids], push)
    resources = call.checkout.pushed()
    requests = _requests_for(call.tenant, resources, ids, asked)
    started = time.monotonic()
    with watching(call, bars=False) as watch:
        outcomes = _run_many(call, resources, requests, at_once, watch.cancellation)
    records = [each for each in outcomes if isinstance(each, RunRecord)]
    not_run = [each for each in outcomes if not isinstance(each, RunRecord)]
    call.answer({"runs": records, "notRun": not_run})
    _summary(call, outcomes, resources, started)
    if failed := [f"flow:{each.flow_id}" for each in outcomes if not _succeeded(each)]:
        if asked.action != "run":
            raise ComportaError(
                _("flows that could not be compared: {count} of {all}.", count=len(failed), all=len(outcomes)),
                _("Once their causes are mended, run again: comporta flow verify {refs}", refs=" ".join(failed)),
            )
        raise ComportaError(
            _("flows that did not load: {count} of {all}.", count=len(failed), all=len(outcomes)),
            _("Once their causes are mended, run them again: comporta flow run {refs}", refs=" ".join(failed)),
        )
    return records


def _line(outcome: Outcome, resources: ResourceSet) -> tuple[str, str]:
    name = f"flow:{outcome.flow_id} {resources.get(Flow, outcome.flow_id).nome}"
    if not isinstance(outcome, RunRecord):
        return f"{name}: {_('not run')}", "red"
    status, style = status_of(outcome)
    figures = f"{with_caveats(status, outcome.caveats)}, {rows(outcome.rows_in)}, {seconds(outcome.duration)}"
    return f"{name} ({outcome.context}): {figures}", style


def _summary(call: Call, outcomes: list[Outcome], resources: ResourceSet, started: float) -> None:
    records = [each for each in outcomes if isinstance(each, RunRecord)]
    for outcome in outcomes:
        if isinstance(outcome, RunRecord) and outcome.status == "succeeded" and not differs(outcome):
            continue
        call.out.line()
        call.out.line(*_line(outcome, resources))
        if isinstance(outcome, RunRecord) and outcome.success:
            call.out.warnings(outcome.warnings)
        else:
            call.out.line(outcome.message)
    counts = Counter(status_of(record)[0] for record in records) + Counter({_("not run"): len(outcomes) - len(records)})
    elapsed = seconds(round((time.monotonic() - started) * 1000))
    call.out.line()
    call.out.line(", ".join([*(f"{status}: {count}" for status, count in counts.items()), elapsed]), "bold")
    if any(record.action != "verify" for record in records):
        call.out.line(changes(records))
    if any(record.dry_run for record in records):
        call.out.line(_("This was a dry run; no table was changed."))


def _tagged(resources: ResourceSet, tags: list[str]) -> list[int]:
    """The flows that have any of the tags."""
    flows = resources.all(Flow)
    known = {tag for flow in flows.values() for tag in flow.tags}
    for tag in tags:
        if tag not in known:
            raise NotFoundError(
                _("no flow has the tag {tag}.", tag=tag) + suggestion(tag, known), _("List it under the flow's tags.")
            )
    return [id for id, flow in flows.items() if set(tags) & set(flow.tags)]


def _requests_for(tenant: Tenant, resources: ResourceSet, ids: list[int], asked: RunRequest) -> list[RunRequest]:
    def is_empty(flow: Flow) -> bool:
        with suppress(ComportaError):  # Its run will meet the same error.
            return not any(tenant.describe(Ref("table", id))["_stored"]["rows"] for id in flow.table_ids)
        return False

    contexts = contexts_for({id: resources.get(Flow, id) for id in ids}, asked.context, is_empty)
    return [asked.model_copy(update={"flow_id": id, "context": context}) for id, context in contexts.items()]


def _run_many(
    call: Call, resources: ResourceSet, requests: list[RunRequest], at_once: int, cancellation: Cancellation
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
        failed = [each for each in sorted(awaited[id] & resources.feeders(id)) if not _succeeded(outcomes[each])]
        if failed and request.action != "verify":
            return NotRun(flow_id=id, message=_("it reads the table of flow:{id}, which did not load.", id=failed[0]))
        try:
            return call.tenant.run(request, Watch(cancellation=cancellation))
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
                text, style = _line(outcome, resources)
                call.remarks.line(f"[{len(outcomes)}/{len(requests)}] {text}", style)
    return [outcomes[request.flow_id] for request in requests]


def _succeeded(outcome: Outcome) -> bool:
    return isinstance(outcome, RunRecord) and outcome.success


def _awaited(ids: list[int], resources: ResourceSet) -> dict[int, set[int]]:
    """For each flow, those that must end before it starts."""
    order, feeders = [ids[at] for at in run_order(ids, resources.feeders)], cache(resources.feeders)
    return {id: upstream(id, feeders).intersection(order[:at]) for at, id in enumerate(order)}
