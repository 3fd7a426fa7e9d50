"""Which variables reach each node of a run, and which of them it used."""

from collections.abc import Mapping
from typing import Any

from comporta.api.jobs import FlowJob
from comporta.engine.configuring import from_empty_cursor, lasting_part, refuse_bounds, with_bounds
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
        self.zones = dict.fromkeys(("StartDate", "EndDate"), session.bench.zone)
        """See `Rendering.zones`."""

    def values(self, node: Node | None = None) -> dict[str, Any]:
        """Once the Configurators that reach the node have run."""
        values = dict(self._base)
        for each in wiring.configurators(self._graph, node):
            values |= self.configured.get(each.id, {})
        return values

    def rendering(self, node: Node) -> Rendering:
        self._renderings[node.id] = Rendering(self.values(node), self.zones)
        return self._renderings[node.id]

    def set(self, context: Context, variables: Mapping[str, Any]) -> None:
        taken = dict(variables)
        if not wiring.runs_first(self._graph, context.node):
            refuse_bounds(taken)
        elif self._total and "LastDataPoint" in taken:
            # This run replaces every row, so it must read every row.
            taken["LastDataPoint"] = None
        if isinstance(cursor := _cursor_read(context.rendering), EmptyCursor):
            taken |= {
                name: from_empty_cursor(name, taken[name], cursor, context.warn) for name in taken.keys() - SYSTEM
            }
        taken = self.configured[context.node.id] = with_bounds(
            taken, context.rendering.values, context.zone, context.warn
        )
        if getattr(cursor, "tzinfo", None) or (cursor is None and context.rendering.used & self.zones.keys()):
            # The script was shown those times on the tenant's clock, and so that is where its own are.
            self.zones |= dict.fromkeys(taken.keys() - SYSTEM, context.zone)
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
        hashes = {}
        for node in self._graph.processors:
            if node.kind != SINK and (rendering := self._renderings.get(node.id)):
                values = {name: plain(rendering.values[name]) for name in rendering.used - SYSTEM}
                for each in wiring.configurators(self._graph, node):
                    cursor, configured = _cursor_read(self._renderings[each.id]), self.configured.get(each.id, {})
                    values |= {name: lasting_part(configured[name], cursor) for name in values.keys() & configured}
                hashes[node.id] = digest([node.kind, rendering.essence, values])
        return hashes


def _cursor_read(rendering: Rendering) -> Any:
    return rendering.values["LastDataPoint"] if "LastDataPoint" in rendering.used else None


def printed(value: Any) -> str:
    return _("empty") if isinstance(value, EmptyCursor) else plain(value)
