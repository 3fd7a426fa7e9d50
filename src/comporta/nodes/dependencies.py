"""Which nodes a node depends on, for rows or for variables. Some edges from a Configurator carry no rows."""

from comporta.model.flow import Graph, Node
from comporta.nodes.registry import node_kinds


def configures(node: Node) -> bool:
    kind = node_kinds().get(node.kind)
    return kind is not None and kind.configures


def runs_first(graph: Graph, node: Node) -> bool:
    """Whether it is a Configurator that no rows reach, which runs before all other nodes."""
    return all(map(configures, graph.upstream([node])))


def row_inputs(graph: Graph, node: Node) -> list[Node]:
    kind = node_kinds().get(node.kind)
    takes_none = kind is not None and kind.max_inputs == 0
    feeders = graph.inputs(node)
    return [each for each in feeders if not (configures(each) and (takes_none or runs_first(graph, each)))]


def needed(graph: Graph, ends: list[Node]) -> list[Node]:
    """The nodes that run when rows are asked of `ends`, in file order."""
    return graph.upstream([*ends, *(node for node in graph.processors if runs_first(graph, node))])


def configurators(graph: Graph, node: Node | None) -> list[Node]:
    """The Configurators whose variables reach the node, in running order. Without a node, those that reach all."""
    before = graph.upstream(graph.inputs(node)) if node else []
    ordered = _in_order(graph, [each for each in needed(graph, before) if configures(each)])
    first = [each for each in ordered if runs_first(graph, each)]
    return first[: first.index(node)] if node in first else first + [each for each in ordered if each not in first]


def _in_order(graph: Graph, nodes: list[Node]) -> list[Node]:
    """In file order, except that a node comes after those that feed it."""
    waiting = {node.id: node for node in nodes}
    after = {
        id: {each.id for each in graph.upstream(graph.inputs(node))} & set(waiting) for id, node in waiting.items()
    }
    ordered: list[Node] = []
    # Those in a cycle, which lint refuses, are never ready.
    while ready := next((id for id in waiting if not after[id] & waiting.keys()), None):
        ordered.append(waiting.pop(ready))
    return ordered
