"""Which variables reach each node of a run, and which of them it used."""

from collections.abc import Mapping
from typing import Any

from comporta.api.jobs import FlowJob
from comporta.engine.configuring import moves_with_time, refuse_bounds, with_bounds
from comporta.engine.context import Context
from comporta.engine.session import Session
from comporta.engine.variables import job_variables
from comporta.model.flow import SINK, Flow, Node
from comporta.model.i18n import _
from comporta.model.logins import url_parts
from comporta.model.values import digest
from comporta.model.variables import SYSTEM, EmptyCursor, Rendering, plain
from comporta.nodes import wiring

_SHOWN = ("StartDate", "EndDate", "LastDataPoint")
"""The values of the others may be secrets."""


class Scopes:
    def __init__(self, job: FlowJob, flow: Flow, session: Session) -> None:
        self._graph, self._total = flow.nodes, job.context == "Total"
        self._base = job_variables(job, flow, session)
        self._renderings: dict[str, Rendering] = {}
        self.configured: dict[str, dict[str, Any]] = {}
        """What each Configurator has set."""

    def values(self, node: Node | None = None) -> dict[str, Any]:
        """Once the Configurators that reach the node have run."""
        values = dict(self._base)
        for each in wiring.configurators(self._graph, node):
            values |= self.configured.get(each.id, {})
        return values

    def rendering(self, node: Node) -> Rendering:
        self._renderings[node.id] = Rendering(self.values(node))
        return self._renderings[node.id]

    def set(self, context: Context, variables: Mapping[str, Any]) -> None:
        taken = dict(variables)
        if not wiring.runs_first(self._graph, context.node):
            refuse_bounds(taken)
        elif self._total and "LastDataPoint" in taken:
            # This run replaces every row, so it must read every row.
            taken["LastDataPoint"] = None
        taken = self.configured[context.node.id] = with_bounds(
            taken, context.rendering.values, context.bench.zone, context.warn
        )
        for value in taken.values():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str) and (parts := url_parts(item)):
                    context.hide(parts[2])
        names = [f"{name} = {printed(value)}" if name in _SHOWN else name for name, value in taken.items()]
        context.log(_("Variables set: {names}.", names=", ".join(names)))

    def uses(self, variable: str) -> bool:
        return any(variable in rendering.used for rendering in self._renderings.values())

    def definitions(self) -> dict[str, str]:
        """For each node that is no sink, a hash of what decides its rows, blind to its name, layout and comments."""
        passing = SYSTEM | {
            name
            for id, values in self.configured.items()
            for name, value in values.items()
            if moves_with_time(value) or "LastDataPoint" in self._renderings[id].used
        }
        hashes = {}
        for node in self._graph.processors:
            if node.kind != SINK and (rendering := self._renderings.get(node.id)):
                values = {name: plain(rendering.values[name]) for name in rendering.used - passing}
                hashes[node.id] = digest([node.kind, rendering.essence, values])
        return hashes


def printed(value: Any) -> str:
    return _("empty") if isinstance(value, EmptyCursor) else plain(value)
