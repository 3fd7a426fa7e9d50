"""The commands flow run-node and preview-node."""

from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.runs.records import show_nodes
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import Context, FlowRef, Limit, Variables, parse_variables
from comporta.cli.shell.progress import watching
from comporta.model.i18n import _

if TYPE_CHECKING:
    from comporta.api.jobs import Rows

NodeId = Annotated[str, typer.Option(metavar="ID", help=_("The node's internalId."))]


def _node_rows(
    call: Call, ref: str, node: str, context: str | None, variables: list[str] | None, limit: int, count_all: bool
) -> "Rows":
    from comporta.api.runs import NodeRequest
    from comporta.workspace.freshness import edited_body

    flow = call.resolve(ref, "flow")
    with edited_body(call.checkout, flow) as body, watching(call) as watch:
        request = NodeRequest(
            flow_id=flow.id,
            body=body,
            node=node,
            context=context,
            variables=parse_variables(call, variables),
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
