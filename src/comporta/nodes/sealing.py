"""Takes typed secrets out of bodies, each with the places that it may go to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from comporta.model import typed_secrets as typed
from comporta.model.bodies import Where, at, with_secrets
from comporta.model.flow import Flow, Node
from comporta.model.problems import problems
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Variables
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import Spot
from comporta.model.values import Body
from comporta.nodes.secret_places import Places, Values, options_naming, place_of_text, places


@dataclass(frozen=True)
class Sealer:
    resources: ResourceSet
    """Whose variables tell where a node leads."""
    secret_values: Callable[[], Body]
    """Of the secret variables, by the names of `secret_places`."""
    name_of: Callable[[Secret], str]
    taken: dict[str, Secret] = field(default_factory=dict)

    def sealed(self, ref: Ref, body: Body) -> Body:
        """With a reference for each typed secret, which is added to `taken`."""
        found = [spot for spot in typed.spots(ref.kind, body) if spot.name is None]
        flow = problems(Flow, body)[0] if found and ref.kind == "flow" else None

        kept: dict[Where, set[str]] = {}
        for where, spot in {spot.where: spot for spot in found}.items():
            kept[where] = {place for each in self.places(body, flow, spot) for place in each.to_keep}
            if ref == VARIABLES:
                kept[where] |= self._in_queries(at(body, (*where[:2], "key")))

        def reference(spot: Spot) -> str:
            secret = Secret(value=spot.value, option=spot.option, places=sorted(kept[spot.where]))
            self.taken[name := self.name_of(secret)] = secret
            return "{" + name + "}"

        return dict(typed.replaced(body, found, reference))

    def places(self, body: Body, flow: Flow | None, spot: Spot) -> list[Places]:
        """Where the secret goes, on each agent."""
        if spot.where[0] == "nodes":
            return self._of_node(flow, flow.nodes.processors[int(spot.where[2])], spot.option) if flow else []
        own = place_of_text(at(body, spot.where), spot.option.partition("#")[0], self._on_agents[0])
        found = [Places(own, own, computed=False)]
        if flow:
            for node in flow.nodes.processors:
                for option in options_naming(node, at(body, (*spot.where[:2], "key"))):
                    found += self._of_node(flow, node, option)
        return found

    def _of_node(self, flow: Flow, node: Node, option: str) -> list[Places]:
        own = {item.key: item.value for item in flow.development_variables}
        return [places(flow.nodes, node, option, {**values, **own}) for values in self._on_agents]

    def _in_queries(self, variable: str) -> set[str]:
        """Any node may use a tenant's variable. These queries did so while it was no secret, and get no doubt."""
        return {
            each.recipe
            for flow in self.resources.all(Flow).values()
            for node in flow.nodes.processors
            if "SQL" in options_naming(node, str(variable))
            for each in self._of_node(flow, node, "SQL")
        }

    @cached_property
    def _on_agents(self) -> list[Values]:
        """The tenant's variables: as they are, then on each agent that has an override."""
        if self.resources.find(Variables, VARIABLES.id) is None:
            return [{}]
        whole = with_secrets(VARIABLES.kind, self.resources.bodies[VARIABLES], self.secret_values())
        found = Variables.model_validate(whole)
        agents = sorted({0, *(each.token_id for item in found.items for each in item.agent_overrides)})
        return [found.on_agent(id, secret=False) | found.on_agent(id, secret=True) for id in agents]
