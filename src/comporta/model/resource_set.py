"""A set of resources, and what follows from how they refer to each other."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from pydantic import ValidationError

from comporta.model.errors import InvalidError, NotFoundError
from comporta.model.flow import Flow, Node, table_id
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import VARIABLES, Ref, history_id, is_history, owner_id
from comporta.model.resources import SHAPES, Agent, Credential, Table, Variables
from comporta.model.scheduled_flows import ScheduledFlow, scheduled_flows
from comporta.model.schedules import Probe, Schedule
from comporta.model.shape import Shape
from comporta.model.share import Share
from comporta.model.sinks import PERIODS, Partitioning, sink_partitioning
from comporta.model.table_reads import flow_reads
from comporta.model.values import Body

K = TypeVar("K")
V = TypeVar("V")
S = TypeVar("S", bound=Shape)
_KINDS = {shape: kind for kind, shape in SHAPES.items()}


class ResourceSet:
    def __init__(self, bodies: Mapping[Ref, Body], clones: Collection[int] | None = None) -> None:
        """`clones` are the flows that are unpublished clones. By default the bodies tell, as those of files do."""
        self.bodies = dict(bodies)
        self.clones = clones_among(bodies) if clones is None else clones
        self._parsed: dict[Ref, Shape | None] = {}
        self._all: dict[type[Shape], dict[int, Any]] = {}

    def find(self, shape: type[S], id: int) -> S | None:
        """The resource, unless it is absent or breaks its schema. A table's history is found by its own id."""
        ref = Ref(_KINDS[shape], id)
        if ref.kind == "table" and is_history(id) and ref not in self._parsed:
            self._parsed[ref] = (owner := self.find(Table, owner_id(id))) and owner.history_table
        if ref in self.bodies and ref not in self._parsed:
            try:
                self._parsed[ref] = shape.model_validate(self.bodies[ref])
            except ValidationError:
                self._parsed[ref] = None
        found = self._parsed.get(ref)
        return found if isinstance(found, shape) else None

    def get(self, shape: type[S], id: int) -> S:
        ref = Ref(_KINDS[shape], id)
        if (found := self.find(shape, id)) is None:
            if ref not in self.bodies:
                raise not_found(ref)
            raise InvalidError(
                _("{ref} does not fit its schema.", ref=ref),
                advise(_("See why with: comporta lint"), _("Open it to see why."), "open", ref),
            )
        return found

    def all(self, shape: type[S]) -> dict[int, S]:
        if shape not in self._all:
            ids = sorted(ref.id for ref in self.bodies if ref.kind == _KINDS[shape])
            self._all[shape] = {id: found for id in ids if (found := self.find(shape, id))}
        return dict(self._all[shape])

    @cached_property
    def readable_tables(self) -> Mapping[int, Table]:
        """The tables, and after them their histories."""
        tables = self.all(Table)
        return tables | {id: found for id in map(history_id, tables) if (found := self.find(Table, id))}

    @cached_property
    def variables(self) -> Variables:
        """The tenant's variables, without their secrets. Empty if it has none."""
        return self.find(Variables, VARIABLES.id) or Variables(items=[])

    def plain_values(self, flow: Flow | None, agent: int) -> dict[str, Any]:
        """The variables that a flow sees on an agent, but for the secret ones. Its own win over the tenant's."""
        own = {item.key: item.value for item in flow.development_variables} if flow else {}
        return self.variables.on_agent(agent, secret=False) | own

    def credential_ids(self) -> dict[str, int]:
        """The credentials' ids, by key."""
        return {credential.key: id for id, credential in self.all(Credential).items()}

    def namesakes(self, table: int) -> list[int]:
        """The other tables of its name, in any letter case. SQL has one namespace for all of a tenant's tables."""
        found = self.find(Table, table)
        return [id for id in self._tables_by_name[found.nome.casefold()] if id != table] if found else []

    def tables_called(self, name: str) -> list[int]:
        return list(self._tables_by_name.get(name.casefold(), ()))

    @cached_property
    def _tables_by_name(self) -> dict[str, list[int]]:
        return _grouped((table.nome.casefold(), id) for id, table in self.all(Table).items())

    def called_in_sql(self, name: str) -> list[int]:
        """The tables and histories that go by this name, or by `table:ID`."""
        return list(self._sql_names.get(name.casefold(), ()))

    @cached_property
    def _sql_names(self) -> dict[str, list[int]]:
        tables = self.readable_tables.items()
        return _grouped((name, id) for id, table in tables for name in {table.nome.casefold(), f"table:{id}"})

    def read_by(self, flow: Flow) -> list[int]:
        """The tables and histories that the flow reads, by TableID or by name."""
        return flow_reads(flow, self.called_in_sql)

    def probed_credential(self, probe: Probe) -> int | None:
        """The id of the credential that a CDC trigger names, by key or by id."""
        by_key = self.credential_ids().get(str(probe.credential))
        return by_key or (probe.credential if type(probe.credential) is int else None)

    @cached_property
    def first_agent(self) -> int:
        return min((id for id, agent in self.all(Agent).items() if agent.ativo), default=1)

    def own_agent(self, flow: Flow) -> int:
        return flow.token_id or self.first_agent

    def credential_agent(self, id: int) -> int:
        return self.get(Credential, id).agent_id or self.first_agent

    def agents(self, flow_id: int) -> set[int]:
        """The flow's own agent and those of its schedules, paused or not."""
        own = self.own_agent(self.get(Flow, flow_id))
        return {own, *(schedule.token_id or own for _id, schedule, _place in self.schedules_of(flow_id))}

    def flows_of(self, schedule: Schedule) -> list[ScheduledFlow]:
        """What a firing would run now: the schedule's entries, with each tag's flows in its place."""
        return scheduled_flows(schedule.flows, self.tagged if any(each.tag for each in schedule.flows) else {})

    def schedules_of(self, flow_id: int) -> list[tuple[int, Schedule, ScheduledFlow]]:
        """Each place that the flow has in a schedule, paused or not, with that schedule's id and body."""
        return list(self._places.get(flow_id, ()))

    @cached_property
    def _places(self) -> dict[int, list[tuple[int, Schedule, ScheduledFlow]]]:
        schedules = self.all(Schedule).items()
        return _grouped((each.flow_id, (id, own, each)) for id, own in schedules for each in self.flows_of(own))

    @cached_property
    def tagged(self) -> Mapping[str, Mapping[int, Flow]]:
        """The flows that bear each tag. A clone has its original's tags, which count only once it is published."""
        flows = ((id, flow) for id, flow in self.all(Flow).items() if id not in self.clones)
        groups = _grouped((tag, (id, flow)) for id, flow in flows for tag in flow.tags)
        return {tag: dict(group) for tag, group in groups.items()}

    def writers(self, table: int) -> list[int]:
        return list(self._writers.get(table, ()))

    @cached_property
    def _writers(self) -> dict[int, list[int]]:
        return _grouped((table, id) for id, flow in self.all(Flow).items() for table in set(flow.table_ids))

    def feeders(self, flow_id: int) -> set[int]:
        """The other flows that load a table that this one reads."""
        return {writer for table in self.tables_read(flow_id) for writer in self.writers(table)} - {flow_id}

    def tables_read(self, flow_id: int) -> set[int]:
        """The tables whose rows, or history, the flow reads."""
        flow = self.find(Flow, flow_id)
        return set(map(owner_id, self.read_by(flow))) if flow else set()

    def sinks(self, flow: Flow) -> list[tuple[Node, int, Table]]:
        """The flow's sinks that are bound to a table that exists, each with the table's id and body."""
        bound = ((node, id) for node in flow.nodes.sinks if (id := table_id(node)))
        return [(node, id, table) for node, id in bound if (table := self.find(Table, id))]

    def partitioning(self, id: int) -> Partitioning | None:
        """The finest partitioning that a writer of the table asks for."""
        table = self.find(Table, id)
        if table is None or table.table_type != "datalake":
            return None
        sinks = [(flow, node) for flow in self.all(Flow).values() for node in flow.nodes.sinks if table_id(node) == id]
        asked = filter(None, (sink_partitioning(flow, node, table) for flow, node in sinks))
        return min(asked, key=lambda each: PERIODS.index(each.period), default=None)

    def has_vectors(self, id: int) -> bool:
        return (table := self.find(Table, id)) is not None and table.deletion_vectors

    def share(self, flow_id: int, agent: int, table: int) -> Share:
        others = frozenset(self.agents(flow_id) - {agent})
        flows = frozenset(ref.id for ref in self.bodies if ref.kind == "flow")
        return Share(flow_id, agent, not others and self.writers(table) == [flow_id], others, flows)

    def dependencies(self, ref: Ref) -> list[Ref]:
        """What the resource names, whether or not that exists. A tag names no flow: each is free to go."""
        named: list[tuple[str, int | None]] = []
        if ref.kind == "flow" and (flow := self.find(Flow, ref.id)):
            keys = self.credential_ids()
            named += [("table", owner_id(id)) for id in (*flow.table_ids, *self.read_by(flow))]
            named += [("credential", keys.get(str(node.options.get("Credential")))) for node in flow.nodes.processors]
            named += [("credential", flow.key_sweep.credential_id if flow.key_sweep else None)]
            named += [("agent", flow.token_id)]
        elif ref.kind == "schedule" and (schedule := self.find(Schedule, ref.id)):
            named += [("flow", entry.flow_etl_id) for entry in schedule.flows]
            named += [("agent", schedule.token_id)]
            probes = [each.config for each in schedule.triggers if each.type == "CDC" and each.config]
            named += [("credential", self.probed_credential(probe)) for probe in probes]
        elif ref.kind == "credential" and (credential := self.find(Credential, ref.id)):
            named += [("agent", credential.agent_id)]
        elif ref.kind == "table" and (table := self.find(Table, ref.id)):
            named += [("dw-desk", table.desk_id)]
            for copy in table.deliver:
                named += [("credential", self.credential_ids().get(copy.credential or "")), ("agent", copy.agent_id)]
            named += [("table", id) for name in table.lookups for id in self.tables_called(name) if id != ref.id]
        return sorted({Ref(kind, id) for kind, id in named if id})

    def dependents(self, ref: Ref) -> list[Ref]:
        return [other for other in sorted(self.bodies) if ref in self.dependencies(other)]


def clones_among(keys: Mapping[Ref, Body]) -> set[int]:
    """The unpublished clones, going by the keys that the tenant manages."""
    return {ref.id for ref, its in keys.items() if its.get("cloned_from") and not its.get("deskId")}


def _grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def not_found(ref: Ref) -> NotFoundError:
    return NotFoundError(
        _("the tenant has no {ref}.", ref=ref),
        advise(
            _("If its file is new, run: comporta push. To see what there is: comporta list {kind}", kind=ref.kind),
            _("It may have been removed."),
        ),
    )
