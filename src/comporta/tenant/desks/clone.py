"""A clone: a draft copy of a flow, with a new, empty table in place of each that the flow loads."""

from collections.abc import Mapping
from copy import deepcopy

from comporta.api.desks import Cloned, Cloning, Copied
from comporta.api.resources import Stored
from comporta.catalog.leases import RESOURCES
from comporta.model.bodies import ORIGIN
from comporta.model.flow import Flow, table_id
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.model.values import Body, Value, digest
from comporta.tenant.desks.privacy import seen
from comporta.tenant.resources.revisions import refuse_errors, revise
from comporta.tenant.resources.save import free_ids
from comporta.tenant.state import TenantState


class Original(Value):
    """A resource as it was when it was cloned."""

    ref: Ref
    version: int
    digest: str

    @classmethod
    def of(cls, stored: Stored) -> "Original":
        return cls(ref=stored.ref, version=stored.version, digest=essence(stored.body))


class Origin(Value):
    flow: Original
    tables: dict[int, Original | None]
    """By the id of each table that was made with the clone."""


def essence(body: Body) -> str:
    """Moving a table to another desk is no change to it."""
    return digest({key: value for key, value in body.items() if key != "deskId"})


def origin_of(flow: Stored) -> Origin | None:
    return Origin.model_validate(flow.managed[ORIGIN]) if ORIGIN in flow.managed else None


def repointed(flow: Body, tables: Mapping[int, tuple[int, str]]) -> Body:
    """With another table, given by id and name, wherever it loads or reads one of these."""
    body, parsed = deepcopy(flow), Flow.model_validate(flow)
    for written, node in zip(body["nodes"]["Processors"], parsed.nodes.processors, strict=True):
        if (id := table_id(node) or 0) in tables:
            written["options"]["TableID"] = tables[id][0]
    if parsed.table and parsed.table.id and parsed.table.id in tables:
        id, name = tables[parsed.table.id]
        body["table"] |= {"id": id, "nome": name}
    return body


def keeping(body: Body, source: Body, *keys: str) -> Body:
    """With these keys as `source` has them, or lacks them."""
    kept = {key: source[key] for key in keys if key in source}
    return {key: value for key, value in (body | kept).items() if key in kept or key not in keys}


def clone(tenant: TenantState, flow_id: int, asked: Cloning) -> Cloned:
    with tenant.work() as (holder, _runtime), holder.hold([RESOURCES]):
        source, resources = seen(tenant, Ref("flow", flow_id)), tenant.resources()
        flow = resources.get(Flow, flow_id)
        ref = Ref("flow", next(free_ids(tenant, "flow", asked.flows_above)))
        ids = free_ids(tenant, "table", asked.tables_above)
        taken = {table.nome.casefold() for table in resources.all(Table).values()}
        tables: dict[int, tuple[int, str]] = {}
        bodies = {}
        for _sink, id, table in resources.sinks(flow):
            name = f"{table.nome}_clone_{ref.id}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            tables[id] = next(ids), name
            own = {"nome": name, "originFlowId": ref.id}
            bodies[Ref("table", tables[id][0])] = keeping(resources.bodies[Ref("table", id)], own, "deskId", *own)
        name = f"{flow.nome} (clone {ref.id})" if asked.name is None else asked.name
        bodies[ref] = keeping(repointed(source.body, tables), {"nome": name}, "nome", "owners")

        # A clone of a clone is another try at the same original.
        originals = {id: Original.of(tenant.stored()[Ref("table", id)]) for id in tables}
        earlier = origin_of(source) or Origin(flow=Original.of(source), tables=dict(originals))
        origin = Origin(flow=earlier.flow, tables={new: earlier.tables.get(id) for id, (new, _name) in tables.items()})
        first = next((each.ref.id for each in origin.tables.values() if each), None)
        managed = {"cloned_from": origin.flow.ref.id, "originalTableId": first, ORIGIN: origin.as_json()}

        revision = revise(tenant, bodies)
        refuse_errors(tenant, revision.findings)
        revision.write("clone", {ref: managed})
        stored = tenant.stored()
    made = [Copied(source=Ref("table", id), target=stored[Ref("table", new)]) for id, (new, _name) in tables.items()]
    return Cloned(flow=Copied(source=source.ref, target=stored[ref]), tables=made)
