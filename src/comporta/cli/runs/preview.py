"""The commands that try a flow's file and store nothing: flow run-node, preview-node and test-sweep."""

from typing import TYPE_CHECKING, Annotated

from comporta.cli.runs.records import seconds
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import Context, FlowRef, Limit, Variables, parse_variables, text_option
from comporta.cli.shell.progress import watching
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number

if TYPE_CHECKING:
    from comporta.api.jobs import Rows

NodeId = Annotated[str, text_option("ID", _("The node's internalId."))]


def _node_rows(
    call: Call, ref: str, node: str, context: str | None, variables: list[str] | None, limit: int, count_all: bool
) -> "Rows":
    from comporta.api.runs import NodeRequest
    from comporta.workspace.freshness import edited_body

    flow = call.resolve(ref, "flow")
    with edited_body(call.checkout, flow) as body, watching(call) as watch:
        values = parse_variables(call, variables)
        request = NodeRequest(
            flow_id=flow.id, body=body, node=node, context=context, variables=values, limit=limit, count_all=count_all
        )
        return call.tenant.run_node(request, watch)


def run_node(
    call: Call, ref: FlowRef, node: NodeId, context: Context = None, variables: Variables = None, limit: Limit = 5
) -> None:
    result = _node_rows(call, ref, node, context, variables, limit, count_all=True)
    cells = [[each.id, each.kind, number(each.rows), seconds(each.duration)] for each in result.nodes]
    call.out.table([_("node"), _("kind"), _("rows"), _("time")], cells, right=[2, 3])
    call.out.line()
    call.show_rows(result)


def preview_node(
    call: Call, ref: FlowRef, node: NodeId, context: Context = None, variables: Variables = None, limit: Limit = 100
) -> None:
    call.show_rows(_node_rows(call, ref, node, context, variables, limit, count_all=False))


def test_sweep(call: Call, ref: FlowRef) -> None:
    from comporta.workspace.freshness import edited_body

    flow = call.resolve(ref, "flow")
    with edited_body(call.checkout, flow) as body, watching(call) as watch:
        tests = call.tenant.test_sweep(flow.id, body, watch)
    headings = [_("table"), _("keys in the source"), _("rows in the table"), _("to delete"), _("not loaded yet")]
    figures = [(test.nome, (test.keys, test.rows, test.deleted, test.missing)) for test in tests]
    cells = [[name, *("-" if count is None else number(count) for count in counts)] for name, counts in figures]
    call.out.table(headings, cells, right=range(1, 5))
    for test in tests:
        if test.ok:
            call.out.line(test.message, "green")
    failed = [test for test in tests if not test.ok]
    call.answer({"ok": not failed, "tables": tests})
    if failed:
        raise RefusedError(_("a sweep would be refused: {reason}", reason=failed[0].message))
