"""Whether a query may be read in ranges, as far as its text and the flow's tables tell."""

from collections.abc import Iterator
from itertools import takewhile

from comporta.lint.graph import at_node
from comporta.lint.texts import node_texts
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.sinks import sink_key
from comporta.model.sql.operands import Row
from comporta.model.sql.splitting import no_key_error, only_table, unsteady, unsteady_error
from comporta.model.variables import PLACEHOLDER
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import sources


def split_by(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        kind, column = node_kinds().get(node.kind), node.options.get("SplitBy")
        if (source := sources().get(kind.source or "") if kind else None) is None:
            continue
        if node.options.get("Slices") and not column:
            message = _("{id}: Slices has no effect without SplitBy.", id=node.id)
            yield warning(ref, at_node(index, "options", "Slices"), "option-unused", message)
        if not (column and isinstance(column, str)) or PLACEHOLDER.search(column):
            continue
        where = at_node(index, "options", "SQL")
        for row in (text.row for text in node_texts(ref, flow) if text.where == where):
            may_be_key = only_table(row, column) or _has_unknown_parts(row)
            if (word := unsteady(row, column)) is not None:
                refusal = unsteady_error(row.key(word))
            elif not (source.lead or may_be_key or _may_be_loaded_key(column, node, flow, resources)):
                refusal = no_key_error(column, source.title)
            else:
                continue
            message = f"{node.id}: {refusal.cause} {refusal.advice}"
            yield error(ref, at_node(index, "options", "SplitBy"), "split-refused", message)


def _may_be_loaded_key(column: str, node: Node, flow: Flow, resources: ResourceSet) -> bool:
    """A sink that has no table yet may get any key."""
    keys = {sink.id: sink_key(sink, table) for sink, _id, table in resources.sinks(flow)}
    fed = [keys.get(sink.id, [column]) for sink in flow.nodes.sinks if node in flow.nodes.upstream([sink])]
    return not fed or any(column.casefold() == name.casefold() for key in fed for name in key)


def _has_unknown_parts(row: Row) -> bool:
    """A variable that stands before the WHERE may be any SQL."""
    before = takewhile(lambda token: token.key != "WHERE", row.tokens)
    return any(token.kind == "variable" for token in before)
