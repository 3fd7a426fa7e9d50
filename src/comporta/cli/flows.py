"""flow run, status, logs, run-node and preview-node."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from comporta.cli.call import Call, reference
from comporta.cli.many_flows import run_flows
from comporta.cli.records import show_figures, show_nodes, show_record, show_records
from comporta.cli.tables import Limit
from comporta.cli.watching import watching
from comporta.model.errors import ComportaError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID, Ref

if TYPE_CHECKING:
    from comporta.api.jobs import Rows
    from comporta.api.records import RunRecord
    from comporta.api.tenant import RunRequest

FlowRef = Annotated[str, reference("flow:10")]
Context = Annotated[
    str | None,
    typer.Option(help=_("Total, Incremental, KeySweep, or a window such as Temporal:Days:30.")),
]
Variables = Annotated[list[str] | None, typer.Option("--var", metavar="K=V", help=_("A variable; may be repeated."))]
Agent = Annotated[int | None, typer.Option(min=1, max=MAX_ID, metavar="ID", help=_("One of the flow's agents."))]
DryRun = Annotated[bool, typer.Option("--dry-run", help=_("Do all but commit, and show sample rows."))]
Force = Annotated[bool, typer.Option("--force", help=_("Go ahead even if more rows are lost than max_loss allows."))]
Executor = Annotated[
    Literal["threads", "ray"] | None,
    typer.Option(help=_("Where the slices of a split flow run; by default, as the tenant is set.")),
]
Strict = Annotated[bool, typer.Option("--strict", help=_("Exit with 9 on a warning."))]
Push = Annotated[bool, typer.Option("--push", help=_("First push the flow and what it uses."))]
NodeId = Annotated[str, typer.Option(metavar="ID", help=_("The node's internalId."))]


def parse_variables(pairs: list[str] | None) -> dict[str, str]:
    from comporta.model.variables import NAME

    split = [pair.partition("=") for pair in pairs or ()]
    if not all(NAME.fullmatch(name) and equals for name, equals, _value in split):
        raise UsageError(_("--var takes NAME=VALUE."), _("A name is letters, digits and underscores."))
    return {name: value for name, _equals, value in split}


def run_request(call: Call, request: "RunRequest") -> "RunRecord":
    """Run it and show its record. A failure ends the command."""
    with watching(call) as watch:
        record = call.tenant.run(request, watch)
    call.answer(record, lambda: show_record(call.out, record) if record.success else show_figures(call.out, record))
    if not record.success:
        raise ComportaError(record.message)
    return record


def run(
    call: Call,
    refs: Annotated[list[str] | None, reference("flow:10")] = None,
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
    from comporta.api.tenant import RunRequest
    from comporta.workspace.freshness import require_pushed

    if bool(refs or tags) == everything:
        raise UsageError(_("which flows to run is not clear."), _("Give references or --tag, or else --all alone."))
    asked = RunRequest(
        flow_id=1,
        context=context,
        variables=parse_variables(variables),
        agent=agent,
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
    codes = dict.fromkeys(each.code for record in records for each in record.warnings if not each.accepted)
    if strict and codes:
        raise ComportaError(
            _("the run went to its end, with warnings that --strict does not allow: {codes}.", codes=", ".join(codes))
        )


def cancel(
    call: Call,
    ref: FlowRef,
    job: Annotated[int | None, typer.Option(min=1, max=2**62, metavar="ID", help=_("Only this run."))] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    with watching(call, bars=False) as watch:
        records = call.tenant.cancel(flow.id, job, watch)
    call.answer({"runs": records}, lambda: show_records(call.out, records))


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
    job: Annotated[int | None, typer.Option(min=1, max=2**62, metavar="ID", help=_("Show this run's log."))] = None,
) -> None:
    flow = call.resolve(ref, "flow")
    if job is None:
        records = call.tenant.runs(flow.id, tail or 20)
        call.answer({"lista": records}, lambda: show_records(call.out, records))
    else:
        lines = call.tenant.run_log(flow.id, job)[-(tail or 0) :]
        call.answer({"lines": lines}, lambda: call.out.line("\n".join(lines)))


@contextmanager
def edited_body(call: Call, flow: Ref) -> Iterator[dict[str, Any] | None]:
    """The flow's working file, for a call that changes nothing. What the tenant finds in it is shown at its lines."""
    from comporta.model.findings import FindingsError
    from comporta.workspace.linting import LintError, readable, report

    file = call.checkout.copy(flow).file
    try:
        yield readable(file).body if file else None
    except FindingsError as error:
        raise LintError(report([file] if file else [], error.findings)) from None


def _node_rows(
    call: Call, ref: str, node: str, context: str | None, variables: list[str] | None, limit: int, count_all: bool
) -> "Rows":
    from comporta.api.tenant import NodeRequest

    flow = call.resolve(ref, "flow")
    with edited_body(call, flow) as body, watching(call) as watch:
        request = NodeRequest(
            flow_id=flow.id,
            body=body,
            node=node,
            context=context,
            variables=parse_variables(variables),
            limit=limit,
            count_all=count_all,
        )
        return call.tenant.run_node(request, watch)


def run_node(
    call: Call, ref: FlowRef, node: NodeId, context: Context = None, variables: Variables = None, limit: Limit = 5
) -> None:
    result = _node_rows(call, ref, node, context, variables, limit, count_all=True)

    def show() -> None:
        show_nodes(call.out, result.nodes)
        call.out.line()
        call.out.rows(result)

    call.answer(result, show)


def preview_node(
    call: Call, ref: FlowRef, node: NodeId, context: Context = None, variables: Variables = None, limit: Limit = 100
) -> None:
    result = _node_rows(call, ref, node, context, variables, limit, count_all=False)
    call.answer(result, lambda: call.out.rows(result))
