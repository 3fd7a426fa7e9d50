"""The shape of a flow's graph."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from comporta.model.bodies import Where
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet


def at_node(index: int, *steps: str | int) -> Where:
    return ("nodes", "Processors", index, *steps)


def duplicate_nodes(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    ids = [node.id for node in flow.nodes.processors]
    for index, id in enumerate(ids):
        if id in ids[:index]:
            message = _("two nodes are called {id}. Rename one.", id=id)
            yield error(ref, at_node(index, "internalId"), "duplicate-id", message)


def unknown_inputs(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    graph = flow.nodes
    named = [
        (at_node(index, "inputs", place), name)
        for index, node in enumerate(graph.processors)
        for place, name in enumerate(node.inputs)
    ]
    for index, edge in enumerate(graph.connections):
        named += [(("nodes", "Connections", index, "from"), edge.source)]
        named += [(("nodes", "Connections", index, "to"), edge.target)]
    for where, name in named:
        if graph.find(name) is None:
            near = suggestion(name, [node.id for node in graph.processors])
            message = _("no node is called {name}.", name=name) + (near or " " + _("Use a node's internalId."))
            yield error(ref, where, "unknown-input", message)


def edges_agree(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    graph = flow.nodes
    in_inputs = {
        (feeder.id, node.id): at_node(index, "inputs", place)
        for index, node in enumerate(graph.processors)
        for place, name in enumerate(node.inputs)
        if (feeder := graph.find(name))
    }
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
