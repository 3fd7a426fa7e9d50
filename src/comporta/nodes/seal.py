"""Takes typed secrets out of bodies, each with the places that it may go to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from comporta.model import typed_secrets as typed
from comporta.model.bodies import at, with_secrets
from comporta.model.flow import Flow, Node
from comporta.model.problems import problems
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Variables
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import Spot
from comporta.model.values import Body
from comporta.model.variables import NAME
from comporta.nodes import dependencies
from comporta.nodes.secret_places import Place, Values, of_copy, of_node, of_text, options_naming


@dataclass(frozen=True)
class Sealer:
    resources: ResourceSet
    """The tenant's resources, whose variables tell where a node leads."""
    secret_values: Callable[[], Body]
    """Gives the values of the secret variables, by the names of `secret_places`."""
    name_of: Callable[[Secret], str]
    taken: dict[str, Secret] = field(default_factory=dict)

    def sealed(self, ref: Ref, body: Body) -> Body:
        """The body with a reference for each typed secret, which goes to `taken`. An unreadable flow is unchanged."""
        if all(spot.name for spot in typed.spots(ref.kind, body)):
            return body
        flow = problems(Flow, body)[0] if ref.kind == "flow" else None
        if ref.kind == "flow" and flow is None:
            return body
        # Options and places are read from the body as it will be stored, since that is all that a run sees.
        marked, texts = _marked(ref.kind, body, self._variables(flow))
        flow = Flow.model_validate(marked) if flow else None
        found = [spot for spot in typed.spots(ref.kind, marked) if spot.name in texts]
        new = typed.replaced(marked, found, lambda spot: self._take(marked, flow, spot, texts[str(spot.name)]))
        # A YAML anchor under a key that has no effect would keep the text.
        copies = {str(at(body, spot.where)): at(new, spot.where) for spot in found}
        for where, value in typed.leaves(body) if flow else ():
            if where[0] not in Flow.known_keys() and str(value) in copies:
                new = typed.with_value(new, where, copies[str(value)])
        return dict(new)

    def places(self, body: Body, flow: Flow | None, spot: Spot) -> list[Place]:
        """Where the secret goes, on each agent."""
        if spot.where[0] == "nodes":
            return self._of_node(flow, flow.nodes.processors[int(spot.where[2])], spot.key) if flow else []
        found = [of_text(at(body, spot.where), spot.key, self._on_agents[0] if spot.key == typed.NOTIFY else {})]
        if flow:
            for node in flow.nodes.processors:
                for option in options_naming(node, at(body, (*spot.where[:2], "key"))):
                    found += self._of_node(flow, node, option)
        return found

    def _take(self, body: Body, flow: Flow | None, spot: Spot, text: Any) -> str:
        places = self.places(body, flow, spot)
        variable = str(at(body, (*spot.where[:2], "key")))
        if spot.key == typed.OF_TENANT:
            places += self._in_queries(variable)
        elif flow and spot.where[0] == typed.OF_FLOW:
            places += _of_copies(flow, variable)
        hosts = sorted({origin for place in places for origin in place.origins})
        hashes = sorted({each for place in places for each in (place.address, place.recipe) if each})
        secret = Secret(value=text, option=spot.option, hosts=hosts, places=hashes)
        self.taken[name := self.name_of(secret)] = secret
        return "{" + name + "}"

    def _of_node(self, flow: Flow, node: Node, option: str) -> list[Place]:
        own = {item.key: item.value for item in flow.development_variables}
        return [of_node(flow.nodes, node, option, {**values, **own}) for values in self._on_agents]

    def _in_queries(self, variable: str) -> list[Place]:
        """The places of the queries that used a tenant's variable before it was a secret, and so raise no doubt."""
        nodes = [(flow, node) for flow in self.resources.all(Flow).values() for node in flow.nodes.processors]
        naming = [(flow, node) for flow, node in nodes if "SQL" in options_naming(node, variable)]
        return [of_node(flow.nodes, node, "SQL", {}) for flow, node in naming]

    def _variables(self, flow: Flow | None) -> set[str]:
        """The names of the tenant's variables, the flow's, its loops' and those that its Configurators may set."""
        nodes, own = (flow.nodes.processors, flow.development_variables) if flow else ([], [])
        names = {item.key for item in self.resources.variables.items} | {item.key for item in own}
        naming = [
            node.options if dependencies.configures(node) else at(node.options, ("Loop", "Name")) for node in nodes
        ]
        return names | _words(naming)

    @cached_property
    def _on_agents(self) -> list[Values]:
        """The tenant's variables, as a job gets them: on any agent, then on each that has an override."""
        if self.resources.find(Variables, VARIABLES.id) is None:
            return [{}]
        public = _marked(VARIABLES.kind, self.resources.bodies[VARIABLES], set())[0]
        found = Variables.model_validate(with_secrets(VARIABLES.kind, public, self.secret_values()))
        agents = sorted({0, *(each.token_id for item in found.items for each in item.agent_overrides)})
        return [found.on_agent(id, secret=False) | found.on_agent(id, secret=True) for id in agents]


def _of_copies(flow: Flow, variable: str) -> list[Place]:
    """The queries and scripts that may get the variable's value from a Configurator. A request goes by its host."""
    nodes = flow.nodes.processors
    made = _words([node.options for node in nodes if dependencies.configures(node) and options_naming(node, variable)])
    others = [node for node in nodes if node.kind != typed.HTTP]
    return [of_copy(flow.nodes, node) for node in others if made & _words(node.options)]


def _words(data: Any) -> set[str]:
    return {word for _where, text in typed.leaves(data) for word in NAME.findall(str(text))}


def _marked(kind: str, body: Body, variables: set[str]) -> tuple[Body, dict[str, Any]]:
    """The body with a stand-in reference for each typed secret, and their texts."""
    used, texts = typed.references(body), {}
    free = (name for number in count() if (name := f"SECRET_{number:012x}") not in used)

    def mark(spot: Spot) -> str:
        texts[name := next(free)] = spot.value
        return "{" + name + "}"

    return typed.replaced(body, [spot for spot in typed.spots(kind, body, variables) if not spot.name], mark), texts
