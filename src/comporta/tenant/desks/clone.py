"""A clone: a draft copy of a flow, with a new, empty table in place of each that the flow loads.

This makes one, and works out what the resources become when it replaces its original.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass

from comporta.api.desks import Cloned, Cloning, Copied, Publishing
from comporta.api.resources import Stored
from comporta.catalog.leases import RESOURCES
from comporta.model.bodies import ORIGIN
from comporta.model.errors import DependentsError, RefusedError, UnconfirmedError
from comporta.model.flow import Flow, table_id
from comporta.model.i18n import _
from comporta.model.messages import advise, filled, joined, sentences
from comporta.model.refs import Ref, is_history, owner_id
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.sql.table_names import renamed
from comporta.model.table_reads import node_mentions
from comporta.model.values import Body, Value, digest
from comporta.tenant.desks.privacy import seen
from comporta.tenant.resources.access_guards import inherited
from comporta.tenant.resources.revisions import Revision, keeping, refuse_errors, revise
from comporta.tenant.resources.save import free_ids
from comporta.tenant.state import TenantState

_CHANGED = "original-changed"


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
    """A hash of a body without its desk, since moving a table to another is no change to it."""
    return digest({key: value for key, value in body.items() if key != "deskId"})


def origin_of(flow: Stored) -> Origin | None:
    return Origin.model_validate(flow.managed[ORIGIN]) if ORIGIN in flow.managed else None


def _repointed(flow: Body, tables: Mapping[int, tuple[int, str]], resources: ResourceSet) -> Body:
    """A flow's body with another table, given by id and name, wherever it loads or reads one of these."""
    body, parsed = deepcopy(flow), Flow.model_validate(flow)
    for written, node in zip(body["nodes"]["Processors"], parsed.nodes.processors, strict=True):
        if (id := table_id(node) or 0) in tables:
            written["options"]["TableID"] = tables[id][0]
        for mention in reversed(node_mentions(node)):
            if (id := next(iter(resources.called_in_sql(mention.name)), 0)) and owner_id(id) in tables:
                name = tables[owner_id(id)][1] + "_history" * is_history(id)
                written["options"]["SQL"] = renamed(written["options"]["SQL"], mention, name)
    if parsed.table and parsed.table.id and parsed.table.id in tables:
        id, name = tables[parsed.table.id]
        body["table"] |= {"id": id, "nome": name}
    return body


def clone(tenant: TenantState, flow_id: int, asked: Cloning) -> Cloned:
    with tenant.work() as (holder, _runtime), holder.hold([RESOURCES]):
        source, resources = seen(tenant, Ref("flow", flow_id)), tenant.resources()
        flow = resources.get(Flow, flow_id)
        ref = Ref("flow", next(free_ids(tenant, "flow", asked.flows_above)))
        ids = free_ids(tenant, "table", asked.tables_above)
        taken = {table.nome.casefold() for table in resources.all(Table).values()}
        tables: dict[int, tuple[int, str]] = {}
        bodies, ruled = {}, resources.bodies | inherited(tenant, flow.table_ids)
        for _sink, id, table in resources.sinks(flow):
            name = f"{table.nome}_clone_{ref.id}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            tables[id] = next(ids), name
            own = {"nome": name, "originFlowId": ref.id}
            bodies[Ref("table", tables[id][0])] = keeping(ruled[Ref("table", id)], own, "deskId", "deliver", *own)
        name = f"{flow.nome} (clone {ref.id})" if asked.name is None else asked.name
        bodies[ref] = keeping(_repointed(source.body, tables, resources), {"nome": name}, "nome", "owners")

        # A clone of a clone is another try at the same original.
        originals = {id: Original.of(tenant.stored()[Ref("table", id)]) for id in tables}
        earlier = origin_of(source) or Origin(flow=Original.of(source), tables=dict(originals))
        origin = Origin(flow=earlier.flow, tables={new: earlier.tables.get(id) for id, (new, _name) in tables.items()})
        first = next((each.ref.id for each in origin.tables.values() if each), None)
        managed = {"cloned_from": origin.flow.ref.id, "originalTableId": first, ORIGIN: origin.as_json()}

        revision = revise(tenant, bodies, copied=bodies)
        refuse_errors(tenant, revision.findings)
        for id, (new, _name) in tables.items():
            tenant.catalog.erasures.inherit(id, new)
        revision.write("clone", {ref: managed})
        stored = tenant.stored()
    made = [Copied(source=Ref("table", id), target=stored[Ref("table", new)]) for id, (new, _name) in tables.items()]
    return Cloned(flow=Copied(source=source.ref, target=stored[ref]), tables=made)


@dataclass(frozen=True)
class Replacement:
    clone: Ref
    original: Ref
    tables: dict[int, int]
    """For each table that the clone loads, the one that the original will: itself, if the clone added it."""
    revision: Revision
    flow: Flow
    """The original, as it will be."""


def replacement(tenant: TenantState, clone: Stored, origin: Origin, asked: Publishing) -> Replacement:
    stored, resources = tenant.stored(), tenant.resources()
    if origin.flow.ref not in stored:
        raise RefusedError(
            _("its original, {ref}, has been removed.", ref=origin.flow.ref),
            advise(_("Publish it as a flow of its own, with --new."), _("Publish it as a new flow.")),
        )
    original = seen(tenant, origin.flow.ref)
    loaded = resources.get(Flow, clone.ref.id).table_ids
    own = {id: each for id, each in origin.tables.items() if Ref("table", id) in stored}
    twins = {id: stored[each.ref] for id, each in own.items() if each and each.ref in stored}
    if _CHANGED not in asked.accept:
        _refuse_changed(tenant, [origin.flow, *(each for id, each in own.items() if each and id in loaded)])

    flow = _repointed(clone.body, {id: (twin.ref.id, twin.body["nome"]) for id, twin in twins.items()}, resources)
    bodies = {original.ref: keeping(flow, original.body, "nome", "owners")}
    tables = {id: twins[id].ref.id if id in twins else id for id in loaded}
    for id, target in tables.items():
        body = stored[Ref("table", id)].body
        if id in twins:
            body = keeping(body, twins[id].body, "nome", "deskId", "originFlowId", "deliver")
            if twins[id].body.get("access") is not None:
                body = keeping(body, twins[id].body, "access")
        elif body.get("originFlowId") == clone.ref.id:
            body = body | {"originFlowId": original.ref.id}
        bodies[Ref("table", target)] = table_on_desk(tenant, target, body, original.ref.id, asked.desk_id)

    removed = [clone.ref, *(Ref("table", id) for id in twins)]
    if users := {user: ref for ref in removed for user in resources.dependents(ref) if user != clone.ref}:
        uses = joined(", ", (filled("{user} ({ref})", user=user, ref=ref) for user, ref in users.items()))
        raise DependentsError(
            _("the clone and its tables would be removed, and they are used by {uses}.", uses=uses),
            advise(
                _("Point those at the original or remove them, or publish the clone as a flow of its own, with --new."),
                _("Point those at the original or remove them, or publish the clone as a new flow."),
            ),
        )
    revision = revise(tenant, bodies, removed, [ref for ref in (*bodies, *removed) if ref.kind == "table"])
    refuse_errors(tenant, revision.findings)
    return Replacement(clone.ref, original.ref, tables, revision, revision.after.get(Flow, original.ref.id))


def _refuse_changed(tenant: TenantState, originals: list[Original]) -> None:
    stored = tenant.stored()
    changed = [
        each.ref for each in originals if each.ref not in stored or essence(stored[each.ref].body) != each.digest
    ]
    if changed:
        flow = originals[0]
        look = f"flow versions {flow.ref} --show {flow.version}" if flow.ref in changed else f"info {changed[0]}"
        raise UnconfirmedError(
            _("{refs} changed after the clone was made.", refs=joined(", ", changed)),
            sentences(
                _("Nothing was changed."),
                advise(
                    _(
                        "Look with 'comporta {command}', bring what you want of it into the clone, and publish with "
                        "--accept {code}.",
                        command=look,
                        code=_CHANGED,
                    ),
                    _("Look at what changed and bring what you want of it into the clone, then publish anyway."),
                    "accept",
                ),
            ),
            [_CHANGED],
        )


def table_on_desk(tenant: TenantState, id: int, body: Body, flow: int, desk: int) -> Body:
    """A table's body once its flow is on the desk. It stays on a desk where another of its writers is."""
    others = [tenant.stored()[Ref("flow", writer)] for writer in tenant.resources().writers(id) if writer != flow]
    stays = body.get("deskId") and any(other.managed.get("deskId") == body["deskId"] for other in others)
    return body if stays else body | {"deskId": desk}
