"""Runs or verifies several flows, with a line for each and a summary."""

import time
from collections import Counter

from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest
from comporta.cli.runs.records import differs, seconds, status_of
from comporta.cli.shell.call import Call
from comporta.cli.shell.progress import watching
from comporta.model.counts import changes
from comporta.model.errors import ComportaError, NotFoundError
from comporta.model.flow import Flow
from comporta.model.i18n import _, rows
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.workspace.freshness import flows_as_edited, require_pushed
from comporta.workspace.many_runs import Outcome, requests_for, run_many, succeeded, tagged


def run_flows(
    call: Call, refs: list[str], tags: list[str], asked: RunRequest, at_once: int, push: bool | None
) -> list[RunRecord]:
    """Runs the flows with these references or tags, or else all, and raises unless every one succeeded."""
    everything = not (refs or tags)
    ids = [call.resolve(ref, "flow").id for ref in refs]
    if tags or everything:
        edited = flows_as_edited(call.checkout)
        ids += sorted(ref.id for ref in edited.bodies if ref.kind == "flow") if everything else tagged(edited, tags)
    if not ids:
        raise NotFoundError(_("the workspace has no flow."), _("Make some with: comporta discover"))
    require_pushed(call.checkout, [Ref("flow", id) for id in ids], push)
    resources = call.checkout.pushed()
    requests = requests_for(call.tenant, resources, ids, asked)
    started, shown = time.monotonic(), iter(range(1, len(requests) + 1))

    def ended(outcome: Outcome) -> None:
        text, style = _line(outcome, resources)
        (call.err if call.json else call.out).line(f"[{next(shown)}/{len(requests)}] {text}", style)

    with watching(call, bars=False) as watch:
        outcomes = run_many(call.tenant, resources, requests, at_once, watch.cancellation, ended)
    records = [each for each in outcomes if isinstance(each, RunRecord)]
    not_run = [each for each in outcomes if not isinstance(each, RunRecord)]
    call.answer({"runs": records, "notRun": not_run}, lambda: _summary(call, outcomes, resources, started))
    if failed := [f"flow:{each.flow_id}" for each in outcomes if not succeeded(each)]:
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


def _name(outcome: Outcome, resources: ResourceSet) -> str:
    return f"flow:{outcome.flow_id} {resources.get(Flow, outcome.flow_id).nome}"


def _line(outcome: Outcome, resources: ResourceSet) -> tuple[str, str]:
    if not isinstance(outcome, RunRecord):
        return _name(outcome, resources) + ": " + _("not run"), "red"
    status, style = status_of(outcome)
    figures = f"{status}, {rows(outcome.rows_in)}, {seconds(outcome.duration)}"
    return f"{_name(outcome, resources)} ({outcome.context}): {figures}", style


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
