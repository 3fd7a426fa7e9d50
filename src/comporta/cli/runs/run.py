"""The commands flow run, verify, undo, cancel, status and logs."""

from typing import TYPE_CHECKING, Annotated

from comporta.cli.runs.records import differs, show_figures, show_record, show_records, show_warnings
from comporta.cli.shell import options
from comporta.cli.shell.call import Call
from comporta.cli.shell.progress import watching
from comporta.model.errors import ComportaError, RefusedError, UsageError
from comporta.model.i18n import _

if TYPE_CHECKING:
    from comporta.api.records import RunRecord
    from comporta.api.runs import RunRequest


def run_request(call: Call, request: "RunRequest") -> "RunRecord":
    """Runs a request and prints its record, and raises if it failed."""
    with watching(call) as watch:
        record = call.tenant.run(request, watch)
    call.answer(record)
    stored = call.checkout.stored() if record.samples and not call.json else {}
    names = {ref.id: each.body["nome"] for ref, each in stored.items() if ref.kind == "table"}
    if record.success:
        show_record(call.out, record, names)
        return record
    show_figures(call.out, record, names)
    if record.dry_run:
        show_warnings(call.out, record)
    raise ComportaError(record.message)


def _run_chosen(
    call: Call, refs: list[str], tags: list[str], everything: bool, asked: "RunRequest", at_once: int, push: bool | None
) -> "list[RunRecord]":
    """Runs `asked` for each chosen flow. `push` is None for a command that has no --push."""
    if bool(refs or tags) == everything:
        raise UsageError(_("which flows to run is not clear."), _("Give references or --tag, or else --all alone."))
    if len(refs) != 1 or tags:
        from comporta.cli.runs.many_flows import run_flows

        return run_flows(call, refs, tags, asked, at_once, push)
    flow = call.resolve_pushed(refs[0], "flow", push)
    return [run_request(call, asked.model_copy(update={"flow_id": flow.id}))]


def refuse_warnings(records: "list[RunRecord]") -> None:
    """Raises if any run has a warning that was not accepted, as --strict asks."""
    if codes := dict.fromkeys(each.code for record in records for each in record.warnings if not each.accepted):
        raise ComportaError(
            _("the run went to its end, with warnings that --strict does not allow: {codes}.", codes=", ".join(codes))
        )


def run(
    call: Call,
    refs: options.FlowRefs = None,
    everything: options.Everything = False,
    tags: options.Tags = None,
    parallel: options.Parallel = 4,
    context: options.Context = None,
    variables: options.Variables = None,
    agent: options.Agent = None,
    dry_run: options.DryRun = False,
    force: options.Force = False,
    accept: options.Accept = None,
    executor: options.Executor = None,
    strict: options.Strict = False,
    push: options.Push = False,
) -> None:
    from comporta.api.runs import RunRequest

    asked = RunRequest(
        flow_id=1,  # Replaced by the id of each chosen flow.
        context=context,
        variables=options.parse_variables(call, variables),
        agent_id=agent,
        dry_run=dry_run,
        force=force,
        accept=options.parse_codes(call, accept),
        executor=executor,
    )
    records = _run_chosen(call, refs or [], tags or [], everything, asked, parallel, push)
    if strict:
        refuse_warnings(records)


def verify(
    call: Call,
    refs: options.FlowRefs = None,
    everything: options.Everything = False,
    tags: options.Tags = None,
    parallel: options.Parallel = 4,
    context: Annotated[str | None, options.context_option(_("Only this window of a Temporal flow."))] = None,
    variables: options.Variables = None,
    agent: options.Agent = None,
    repair: Annotated[bool, options.flag("--repair", _("Commit the difference."))] = False,
    dry_run: options.DryRun = False,
    force: options.Force = False,
    accept: options.Accept = None,
) -> None:
    from comporta.api.runs import RunRequest

    request = RunRequest(
        flow_id=1,  # Replaced by the id of each chosen flow.
        action="repair" if repair else "verify",
        context=context,
        variables=options.parse_variables(call, variables),
        agent_id=agent,
        dry_run=dry_run,
        force=force,
        accept=options.parse_codes(call, accept),
    )
    records = _run_chosen(call, refs or [], tags or [], everything, request, parallel, push=None)
    if any(map(differs, records)):
        raise SystemExit(1)


def undo(call: Call, ref: options.FlowRef, dry_run: options.DryRun = False, accept: options.Accept = None) -> None:
    from comporta.api.runs import RunRequest

    flow, codes = call.resolve(ref, "flow"), options.parse_codes(call, accept)
    run_request(call, RunRequest(flow_id=flow.id, action="undo", dry_run=dry_run, accept=codes))


def cancel(
    call: Call,
    ref: options.FlowRef,
    job: Annotated[int | None, options.number_option("ID", options.MAX_SERIAL, _("Only this run."))] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    with watching(call, bars=False) as watch:
        records = call.tenant.cancel(flow.id, job, watch)
    call.answer({"runs": records})
    show_records(call.out, records, call.tenant.timezone)


def status(call: Call, ref: options.FlowRef) -> None:
    flow = call.resolve(ref, "flow")
    records = call.tenant.runs(flow.id, 1, writing_only=True)
    if not records:
        raise RefusedError(_("Flow {id} has no recorded run yet.", id=flow.id))
    call.answer(records[0])
    show_record(call.out, records[0])


def logs(
    call: Call,
    ref: options.FlowRef,
    tail: Annotated[
        int | None, options.number_option("N", 10**9, _("The last N; by default 20 runs, or every line."))
    ] = None,
    job: Annotated[int | None, options.number_option("ID", options.MAX_SERIAL, _("Show this run's log."))] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    if job is None:
        records = call.tenant.runs(flow.id, tail or 20)
        call.answer({"lista": records})
        show_records(call.out, records, call.tenant.timezone)
    else:
        lines = call.tenant.run_log(flow.id, job)[-(tail or 0) :]
        call.say({"lines": lines}, "\n".join(lines))
