"""flow run, cancel, status and logs."""

from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.call import Call
from comporta.cli.many_flows import run_flows
from comporta.cli.options import (
    MAX_SERIAL,
    Agent,
    Context,
    DryRun,
    Executor,
    FlowRef,
    Force,
    Push,
    Strict,
    Variables,
    parse_variables,
    reference,
)
from comporta.cli.records import show_figures, show_record, show_records
from comporta.cli.watching import watching
from comporta.model.errors import ComportaError, RefusedError, UsageError
from comporta.model.i18n import _

if TYPE_CHECKING:
    from comporta.api.records import RunRecord
    from comporta.api.runs import RunRequest


def run_request(call: Call, request: "RunRequest") -> "RunRecord":
    """Run it and show its record. A failure ends the command."""
    with watching(call) as watch:
        record = call.tenant.run(request, watch)

    def show() -> None:
        stored = call.checkout.stored() if record.samples else {}
        names = {ref.id: each.body["nome"] for ref, each in stored.items() if ref.kind == "table"}
        (show_record if record.success else show_figures)(call.out, record, names)

    call.answer(record, show)
    if not record.success:
        raise ComportaError(record.message)
    return record


def refuse_warnings(records: "list[RunRecord]") -> None:
    """For --strict."""
    if codes := dict.fromkeys(each.code for record in records for each in record.warnings if not each.accepted):
        raise ComportaError(
            _("the run went to its end, with warnings that --strict does not allow: {codes}.", codes=", ".join(codes))
        )


def run(
    call: Call,
    refs: Annotated[list[str] | None, reference("flow")] = None,
    everything: Annotated[bool, typer.Option("--all", help=_("Run every flow."))] = False,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help=_("Run the flows with this tag; may be repeated."))
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=64, metavar="N", help=_("How many flows run at a time."))] = 4,
    context: Context = None,
    variables: Variables = None,
    agent: Agent = None,
    dry_run: DryRun = False,
    force: Force = False,
    executor: Executor = None,
    strict: Strict = False,
    push: Push = False,
) -> None:
    from comporta.api.runs import RunRequest
    from comporta.workspace.freshness import require_pushed

    if bool(refs or tags) == everything:
        raise UsageError(_("which flows to run is not clear."), _("Give references or --tag, or else --all alone."))
    asked = RunRequest(
        flow_id=1,
        context=context,
        variables=parse_variables(call, variables),
        agent_id=agent,
        dry_run=dry_run,
        force=force,
        executor=executor,
    )
    if refs and len(refs) == 1 and not tags:
        flow = call.resolve(refs[0], "flow")
        require_pushed(call.checkout, [flow], push)
        records = [run_request(call, asked.model_copy(update={"flow_id": flow.id}))]
    else:
        records = run_flows(call, refs or [], tags or [], everything, asked, parallel, push)
    if strict:
        refuse_warnings(records)


def cancel(
    call: Call,
    ref: FlowRef,
    job: Annotated[int | None, typer.Option(min=1, max=MAX_SERIAL, metavar="ID", help=_("Only this run."))] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    with watching(call, bars=False) as watch:
        records = call.tenant.cancel(flow.id, job, watch)
    call.answer({"runs": records}, lambda: show_records(call.out, records, call.tenant.timezone))


def status(call: Call, ref: FlowRef) -> None:
    flow = call.resolve(ref, "flow")
    records = call.tenant.runs(flow.id, 1, writing_only=True)
    if not records:
        raise RefusedError(_("Flow {id} has no recorded run yet.", id=flow.id))
    call.answer(records[0], lambda: show_record(call.out, records[0]))


def logs(
    call: Call,
    ref: FlowRef,
    tail: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help=_("The last N; by default 20 runs, or every line.")),
    ] = None,
    job: Annotated[
        int | None, typer.Option(min=1, max=MAX_SERIAL, metavar="ID", help=_("Show this run's log."))
    ] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    if job is None:
        records = call.tenant.runs(flow.id, tail or 20)
        call.answer({"lista": records}, lambda: show_records(call.out, records, call.tenant.timezone))
    else:
        lines = call.tenant.run_log(flow.id, job)[-(tail or 0) :]
        call.answer({"lines": lines}, lambda: call.out.line("\n".join(lines)))
