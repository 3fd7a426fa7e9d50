"""The flow backfill command."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from comporta.cli.runs.records import seconds, show_figures, status_of, with_caveats
from comporta.cli.runs.run import refuse_warnings
from comporta.cli.shell import options
from comporta.cli.shell.call import Call
from comporta.cli.shell.progress import Parts, watching_parts
from comporta.model.counts import changes
from comporta.model.errors import ComportaError, explain
from comporta.model.i18n import _, later, number, rows

if TYPE_CHECKING:
    from comporta.api.backfills import BackfillPlan, BackfillRequest
    from comporta.api.records import RunRecord
    from comporta.api.runs import Watch


@dataclass
class _Progress:
    """A backfill so far."""

    plan: "BackfillPlan"
    runs: "list[RunRecord]" = field(default_factory=list)
    """The runs that this command has made."""

    @property
    def loaded(self) -> "list[RunRecord]":
        return [*self.plan.finished, *(run for run in self.runs if run.success)]

    @property
    def not_run(self) -> list[str]:
        return self.plan.contexts[len(self.plan.finished) + len(self.runs) :]


def backfill(
    call: Call,
    ref: options.FlowRef,
    first: Annotated[
        str, typer.Option("--from", metavar=later("DATE"), help=_("The first day, month or year: 2020-01."))
    ],
    last: Annotated[str, typer.Option("--to", metavar=later("DATE"), help=_("The last one, which is included."))],
    by: Annotated[Literal["day", "week", "month", "year"], typer.Option(help=_("How long a slice is."))] = "month",
    restart: Annotated[bool, options.flag("--restart", _("Load the finished slices again too."))] = False,
    variables: options.Variables = None,
    agent: options.Agent = None,
    dry_run: options.DryRun = False,
    force: options.Force = False,
    accept: options.Accept = None,
    executor: options.Executor = None,
    strict: options.Strict = False,
    push: options.Push = False,
) -> None:
    from comporta.api.backfills import BackfillRequest
    from comporta.model.backfills import Backfill, days_of

    span = Backfill(first=days_of(first, "--from").first, last=days_of(last, "--to").last, by=by)
    # Before anything is pushed.
    count, values = len(span.windows()), options.parse_variables(call, variables)
    flow = call.resolve_pushed(ref, "flow", push)
    request = BackfillRequest(
        flow_id=flow.id, backfill=span, variables=values, agent_id=agent, dry_run=dry_run, restart=restart
    )
    stopped, how = None, {"force": force, "accept": options.parse_codes(call, accept), "executor": executor}
    with watching_parts(call, count) as (watch, parts):
        progress = _Progress(call.tenant.backfills.plan(request, watch))
        request = request.model_copy(update={"backfill": progress.plan.backfill})
        try:
            _load(call, request, how, progress, watch, parts)
        except Exception as error:
            stopped = error
    slices = {"slices": len(progress.plan.contexts), "skipped": progress.plan.finished, "runs": progress.runs}
    call.answer({**slices, "notRun": progress.not_run, "redoneBecause": progress.plan.reason})
    _summary(call, progress, dry_run)
    if stopped:
        raise _with_next_step(explain(stopped), progress, request) from stopped
    if strict:
        refuse_warnings(progress.loaded)


def _load(
    call: Call, request: "BackfillRequest", how: dict[str, Any], progress: _Progress, watch: "Watch", parts: Parts
) -> None:
    from comporta.api.backfills import BackfillEnding

    plan, count, start = progress.plan, len(progress.plan.contexts), len(progress.plan.finished) + 1
    if plan.finished:
        days = _days(plan.contexts[0], plan.finished[-1].context)
        text = _(
            "Resuming. Finished before, and skipped: {done} of {count} slices ({days}). --restart loads them again."
        )
        parts.line(text.format(done=number(len(plan.finished)), count=number(count), days=days), "cyan")
    if plan.reason:
        parts.line(_("Loading again from slice {place}: {reason}", place=start, reason=plan.reason), "cyan")
    arrived = sum(run.rows_in for run in plan.finished)
    for place, context in enumerate(progress.not_run, start):
        watch.cancellation.check()
        parts.begin(place, _("Slice {place} of {count}", place=place, count=count), rows(arrived))
        progress.runs.append(run := call.tenant.run(request.run(context).model_copy(update=how), watch))
        arrived += run.rows_in
        status, style = status_of(run)
        status = with_caveats(status, run.caveats)
        parts.line(f"[{place}/{count}] {_days(context)}: {status}, {rows(run.rows_in)}, {seconds(run.duration)}", style)
        if not run.success:
            cause, _break, advice = run.message.rpartition("\n")
            where = _("slice {place} ({days})", place=place, days=_days(context))
            raise ComportaError(f"{where}: {cause or advice}", advice if cause else "")
    if not request.dry_run:
        ending = BackfillEnding(request=request, job_ids=[run.job_id for run in progress.loaded])
        call.tenant.backfills.finish(ending, watch)


def _days(first: str, last: str | None = None) -> str:
    """The days from the start of one context to the end of another, as text."""
    from comporta.model.contexts import resolve_context

    start, end = (resolve_context(each, "Temporal", date.today()).window for each in (first, last or first))
    return str(start.first) if start.first == end.last else f"{start.first}..{end.last}"


def _with_next_step(error: ComportaError, progress: _Progress, request: "BackfillRequest") -> ComportaError:
    if not request.dry_run:
        state = _("Slices finished: {done} of {count}.", done=len(progress.loaded), count=len(progress.plan.contexts))
        step = _("To go on, run the same command again.")
        if request.restart:
            step = _("To go on, run the same command without --restart.")
        error.advice = f"{error.advice}\n{state} {step}".strip()
    return error


def _summary(call: Call, progress: _Progress, dry_run: bool) -> None:
    out, runs = call.out, [run for run in progress.runs if run.success]
    # A warning that every slice has is shown once.
    warned: dict[str, list[RunRecord]] = {}
    for run in progress.loaded:
        for code in {each.code for each in run.warnings}:
            warned.setdefault(code, []).append(run)
    for code, [run, *others] in sorted(warned.items()):
        out.line()
        text = _("In {days}, and {count} more of the slices:") if others else _("In {days}:")
        out.line(text.format(days=_days(run.context), count=number(len(others))))
        out.warnings(each for each in run.warnings if each.code == code)
    if sampled := next((run for run in reversed(progress.runs) if run.samples), None):
        out.line()
        out.line(_("In {days}:", days=_days(sampled.context)))
        show_figures(out, sampled)
    if not (progress.runs or progress.not_run):
        out.line(_("Every slice had finished, so nothing was loaded."), "bold")
    if not runs:
        return
    out.line()
    out.line(_("{rows} arrived: {changes}", rows=rows(sum(run.rows_in for run in runs)), changes=changes(runs)), "bold")
    if empty := [run for run in progress.loaded if not run.rows_out]:
        days = _days(empty[0].context)
        out.line(_("Slices with no rows: {count}, such as {days}.", count=number(len(empty)), days=days))
    if dry_run:
        out.line(_("This was a dry run; no table was changed."))
