"""Whether a flow's graph is well formed, and each node has what it needs to run."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from typing import Any

from comporta.lint.shapes import keys_only, unknown
from comporta.lint.texts import node_texts
from comporta.model.bodies import Where, at, at_node
from comporta.model.errors import SourceError, suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import SINK, Flow, Graph, Node
from comporta.model.i18n import _
from comporta.model.logins import is_key, variable_of
from comporta.model.messages import advise, sentences
from comporta.model.problems import problems
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.sinks import sink_key
from comporta.model.sql.operands import Row
from comporta.model.sql.ranges import no_key_error, only_table, unsteady, unsteady_error
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.variables import PLACEHOLDER
from comporta.nodes.dependencies import row_inputs
from comporta.nodes.file_places import CREDENTIAL_TYPES, PLACES, PlaceOptions, place_of, scheme_of
from comporta.nodes.kind import NodeKind
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import sources


def duplicate_nodes(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    ids = [node.id for node in flow.nodes.processors]
    for index, id in enumerate(ids):
        if id in ids[:index]:
            message = _("two nodes are called {id}. Rename one.", id=id)
            yield error(ref, at_node(index, "internalId"), "duplicate-id", message)


def _inputs(graph: Graph) -> Iterator[tuple[Where, str, Node]]:
    for index, node in enumerate(graph.processors):
        for place, name in enumerate(node.inputs):
            yield at_node(index, "inputs", place), name, node


def unknown_inputs(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    graph = flow.nodes
    named = [(where, name) for where, name, _node in _inputs(graph)]
    for index, edge in enumerate(graph.connections):
        named += [(("nodes", "Connections", index, "from"), edge.source)]
        named += [(("nodes", "Connections", index, "to"), edge.target)]
    for where, name in named:
        if graph.find(name) is None:
            advice = suggestion(name, [node.id for node in graph.processors], _("Use a node's internalId."))
            yield error(ref, where, "unknown-input", _("no node is called {name}.", name=name) + advice)


def edges_agree(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    graph = flow.nodes
    in_inputs = {(feeder.id, node.id): where for where, name, node in _inputs(graph) if (feeder := graph.find(name))}
    in_connections: dict[tuple[str, str], Where] = {
        (source.id, target.id): ("nodes", "Connections", index)
        for index, edge in enumerate(graph.connections)
        if (source := graph.find(edge.source)) and (target := graph.find(edge.target))
    }
    sides = (
        (in_inputs, in_connections, _("{to} reads {source}, but Connections lacks that edge. Add it there.")),
        (in_connections, in_inputs, _("Connections joins {source} to {to}, whose inputs lack it. Add it there.")),
    )
    for these, those, text in sides:
        for (source_id, target_id), where in these.items():
            if (source_id, target_id) not in those:
                yield error(ref, where, "edges-disagree", text.format(source=source_id, to=target_id))


def cycle(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    nodes = flow.nodes.processors
    try:
        TopologicalSorter({node.id: [feeder.id for feeder in flow.nodes.inputs(node)] for node in nodes}).prepare()
    except CycleError as found:
        loop = found.args[1]
        message = _("the nodes form a cycle: {loop}. Remove one of its edges.", loop=" -> ".join(loop))
        yield error(ref, at_node([node.id for node in nodes].index(loop[0]), "inputs"), "cycle", message)


def kinds_and_options(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        kind = node_kinds().get(node.kind)
        if kind is None:
            message = _("{id}: this installation has no node kind {kind}.", id=node.id, kind=node.kind)
            message += suggestion(node.kind, node_kinds()) + " " + _("It has {kinds}.", kinds=", ".join(node_kinds()))
            yield warning(ref, at_node(index, "kind"), "incomplete", message)
            continue
        # An input that names no node has its own error.
        count = len(node.inputs) - len(flow.nodes.inputs(node)) + len(row_inputs(flow.nodes, node))
        least, most = kind.min_inputs, kind.max_inputs
        if count < least or (most is not None and count > most):
            wanted = f"{least}+" if most is None else str(least) if least == most else f"{least}-{most}"
            text = _("{id}: the number of inputs is {count}, and {kind} takes {wanted}.")
            message = text.format(id=node.id, count=count, kind=kind.name, wanted=wanted)
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        if any(feeder.kind == SINK for feeder in flow.nodes.inputs(node)):
            message = _("{id}: a sink gives no rows. Read the node that feeds it instead.", id=node.id)
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        options, found = problems(kind.options, node.options, "options")
        yield from unknown(ref, options or keys_only(kind.options, node.options), at_node(index, "options"))
        for problem in found:
            where, message = at_node(index, "options", *problem.where), f"{node.id}: {problem.message}"
            if problem.absent:
                yield warning(ref, where, "incomplete", message)
            elif not _has_variable(at(node.options, problem.where)):
                yield error(ref, where, "schema", message)


def _has_variable(value: Any) -> bool:
    return isinstance(value, str) and bool(PLACEHOLDER.search(value))


def credentials(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    ids = resources.credential_ids()
    for index, node in enumerate(flow.nodes.processors):
        kind, key = node_kinds().get(node.kind), node.options.get("Credential")
        wanted = _credential_types(kind, node) if kind else []
        if not (kind and wanted and key and isinstance(key, str)) or _has_variable(key) or variable_of(key):
            continue
        if key not in ids and not is_key(key):
            message = _("{id}: a connection URL belongs in a secret variable, named here as var-NAME.", id=node.id)
        elif key not in ids:
            message = _("{id}: no credential has the key {key}.", id=node.id, key=key)
            message += suggestion(
                key,
                ids,
                advise(_("Make one with: comporta new credential"), _("Choose another, or make one."), "credentials"),
            )
        elif (type := resources.get(Credential, ids[key]).type) not in wanted:
            text = _("{id}: the credential {key} is of type {type}; {kind} needs one of type {wanted}.")
            message = text.format(id=node.id, key=key, type=type, kind=kind.name, wanted=", ".join(wanted))
        else:
            continue
        yield warning(ref, at_node(index, "options", "Credential"), "incomplete", message)


def _credential_types(kind: NodeKind[Any], node: Node) -> list[str]:
    if not issubclass(kind.options, PlaceOptions):
        return [kind.source] if kind.source else []
    place = PLACES.get(scheme_of(str(node.options.get("Path"))) or "")
    return [place.credential] if place and place.credential else CREDENTIAL_TYPES


def file_places(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    """Whether a Path and its Credential go together, unless a variable tells what kind of place it is."""
    for index, node in enumerate(flow.nodes.processors):
        kind, path = node_kinds().get(node.kind), node.options.get("Path")
        if kind and issubclass(kind.options, PlaceOptions) and isinstance(path, str) and "{" not in path.split("/")[0]:
            try:
                place_of(path, node.options.get("Credential"))
            except SourceError as found:
                message = sentences(f"{node.id}:", found.cause, found.advice)
                yield warning(ref, at_node(index, "options", "Path"), "incomplete", message)


def split_by(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    """Whether a query may be read in ranges, as far as its text and the flow's tables tell."""
    for index, node in enumerate(flow.nodes.processors):
        kind, column = node_kinds().get(node.kind), node.options.get("SplitBy")
        if (source := sources().get(kind.source or "") if kind else None) is None:
            continue
        if node.options.get("Slices") and not column:
            message = _("{id}: Slices has no effect without SplitBy.", id=node.id)
            yield warning(ref, at_node(index, "options", "Slices"), "option-unused", message)
        if not (column and isinstance(column, str)) or _has_variable(column):
            continue
        where = at_node(index, "options", "SQL")
        for text in (each for each in node_texts(ref, flow) if each.where == where):
            row = Row(text.content, tokens(text.content, text.dialect or Dialect()))
            may_be_key = only_table(row, column) or _has_unknown_parts(row)
            if (word := unsteady(row, column)) is not None:
                refusal = unsteady_error(row.key(word))
            elif not (source.lead or may_be_key or _may_be_loaded_key(column, node, flow, resources)):
                refusal = no_key_error(column, source.title)
            else:
                continue
            message = sentences(f"{node.id}:", refusal.cause, refusal.advice)
            yield error(ref, at_node(index, "options", "SplitBy"), "split-refused", message)


def _may_be_loaded_key(column: str, node: Node, flow: Flow, resources: ResourceSet) -> bool:
    """Whether the column may be in the key of a table that the node feeds. A sink with no table may get any."""
    keys = {sink.id: sink_key(sink, table) for sink, _id, table in resources.sinks(flow)}
    fed = [keys.get(sink.id, [column]) for sink in flow.nodes.sinks if node in flow.nodes.upstream([sink])]
    return not fed or any(column.casefold() == name.casefold() for key in fed for name in key)


def _has_unknown_parts(row: Row) -> bool:
    """Whether a variable stands before the WHERE, where it may be any SQL."""
    before = takewhile(lambda token: token.key != "WHERE", row.tokens)
    return any(token.kind == "variable" for token in before)
