"""What reaches a node of a flow that is being edited: variables, and inputs that carry rows."""

import re
from typing import Literal

from comporta.lint.texts import scripts
from comporta.model.flow import Graph
from comporta.model.resource_set import ResourceSet
from comporta.model.values import Value
from comporta.model.variables import NAME, SYSTEM
from comporta.nodes.dependencies import configurators, row_inputs

VariableOrigin = Literal["system", "tenant", "flow", "configurator"]

_ITEM = re.compile(rf"""\bvariables(?:\[|\.setdefault\()\s*["']({NAME.pattern})["']""")
_WHOLE = re.compile(r"\bvariables\s*(?:\|?=\s*(?:dict)?|\.update)\s*(?=[({])")
_TOKEN = re.compile(r"""["'](\w+)["']\s*:|(\w+)\s*=(?!=)|"[^"\n]*"|'[^'\n]*'|#.*|\w+|[()\[\]{}]""")


class VariableInReach(Value):
    name: str
    origin: VariableOrigin


class Reach(Value):
    variables: list[VariableInReach]
    inputs: list[str]


def reach(graph: Graph, node_id: str | None, own: list[str], resources: ResourceSet) -> Reach:
    """What reaches the node; without one, what reaches all nodes. A name has the origin that wins in a run."""
    node = graph.find(node_id) if node_id else None
    layers: dict[VariableOrigin, list[str]] = {
        "tenant": [item.key for item in resources.variables.items],
        "flow": own,
        "system": sorted(SYSTEM),
        "configurator": set_by(scripts(configurators(graph, node))),
    }
    origins = {name: origin for origin, names in layers.items() for name in names if NAME.fullmatch(name)}
    return Reach(
        variables=[VariableInReach(name=name, origin=origin) for name, origin in origins.items()],
        inputs=[each.id for each in row_inputs(graph, node)] if node else [],
    )


def set_by(script: str) -> list[str]:
    """The variables that a script plainly sets. It is not parsed, since it may be half written."""
    names, end = _ITEM.findall(script), 0
    while whole := _WHOLE.search(script, end):
        opened, end = "", len(script)
        for token in _TOKEN.finditer(script, whole.end()):
            if token[0] in ("(", "[", "{"):
                opened += token[0]
            elif token[0] in (")", "]", "}"):
                opened = opened[:-1]
            elif (token[1] and opened in ("{", "({")) or (token[2] and opened == "("):
                names.append(token[1] or token[2])
            if not opened:
                end = token.end()
                break
    return names
