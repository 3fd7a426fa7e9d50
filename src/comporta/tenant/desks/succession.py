"""What the resources become when a clone replaces its original, and what forbids that."""

from collections.abc import Iterator
from dataclasses import dataclass

from comporta.api.desks import Publishing
from comporta.api.resources import Stored
from comporta.model.errors import DependentsError, RefusedError, UnconfirmedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.tenant.desks.clone import Origin, Original, essence, keeping, repointed
from comporta.tenant.desks.privacy import seen
from comporta.tenant.resources.revisions import Revision, refuse_errors, revise
from comporta.tenant.state import TenantState

_CHANGED = "original-changed"


@dataclass(frozen=True)
class Succession:
    clone: Ref
    original: Ref
    tables: dict[int, int]
    """For each table that the clone loads, the one that the original will: itself, if the clone added it."""
    revision: Revision


def succession(tenant: TenantState, clone: Stored, origin: Origin, asked: Publishing) -> Succession:
    stored, resources = tenant.stored(), tenant.resources()
    if origin.flow.ref not in stored:
        raise RefusedError(
            _("its original, {ref}, has been removed.", ref=origin.flow.ref),
            _("Publish it as a flow of its own, with --new."),
        )
    original = seen(tenant, origin.flow.ref)
    loaded = resources.get(Flow, clone.ref.id).table_ids
    own = {id: each for id, each in origin.tables.items() if Ref("table", id) in stored}
    twins = {id: stored[each.ref] for id, each in own.items() if each and each.ref in stored}
    if _CHANGED not in asked.accept:
        _refuse_changed(tenant, [origin.flow, *(each for id, each in own.items() if each and id in loaded)])

    flow = repointed(clone.body, {id: (twin.ref.id, twin.body["nome"]) for id, twin in twins.items()})
    bodies = {original.ref: keeping(flow, original.body, "nome", "owners")}
    tables = {id: twins[id].ref.id if id in twins else id for id in loaded}
    for id, target in tables.items():
        body = stored[Ref("table", id)].body
        if id in twins:
            body = keeping(body, twins[id].body, "nome", "deskId", "originFlowId")
        elif body.get("originFlowId") == clone.ref.id:
            body = body | {"originFlowId": original.ref.id}
        bodies[Ref("table", target)] = table_on_desk(tenant, target, body, original.ref.id, asked.desk_id)

    removed = [clone.ref, *(Ref("table", id) for id in twins)]
    if users := {user: ref for ref in removed for user in resources.dependents(ref) if user != clone.ref}:
        uses = ", ".join(f"{user} ({ref})" for user, ref in users.items())
        raise DependentsError(
            _("the clone and its tables would be removed, and they are used by {uses}.", uses=uses),
            _("Point those at the original or remove them, or publish the clone as a flow of its own, with --new."),
        )
    revision = revise(tenant, bodies, removed)
    refuse_errors(tenant, revision.findings)
    return Succession(clone.ref, original.ref, tables, revision)


def _refuse_changed(tenant: TenantState, originals: list[Original]) -> None:
    stored = tenant.stored()
    changed = [
        each.ref for each in originals if each.ref not in stored or essence(stored[each.ref].body) != each.digest
    ]
    if changed:
        flow = originals[0]
        look = f"flow versions {flow.ref} --show {flow.version}" if flow.ref in changed else f"info {changed[0]}"
        raise UnconfirmedError(
            _("{refs} changed after the clone was made.", refs=", ".join(map(str, changed))),
            _(
                "Nothing was changed. Look with 'comporta {command}', bring what you want of it into the clone, "
                "and publish with --accept {code}.",
                command=look,
                code=_CHANGED,
            ),
            [_CHANGED],
        )


def consequences(change: Succession) -> Iterator[str]:
    """Those that are easily overlooked."""
    before, after = change.revision.before, change.revision.after
    old, new = before.get(Flow, change.original.id), after.get(Flow, change.original.id)
    for id in (id for id in old.table_ids if id not in new.table_ids):
        yield _("{ref} no longer loads table:{id}, which keeps its rows.", ref=change.original, id=id)
    if (agent := after.own_agent(new)) != before.own_agent(old):
        yield _("{ref} now runs on agent {agent}, as the clone did.", ref=change.original, agent=agent)
    schedules = [ref for ref in after.dependents(change.original) if ref.kind == "schedule"]
    if new.load_type != old.load_type and schedules:
        yield _(
            "{ref} is now {load_type}. Check its context in {schedules}.",
            ref=change.original,
            load_type=new.load_type,
            schedules=", ".join(map(str, schedules)),
        )


def table_on_desk(tenant: TenantState, id: int, body: Body, flow: int, desk: int) -> Body:
    """A table's body once its flow is on the desk. It stays on a desk where another of its writers is."""
    others = [tenant.stored()[Ref("flow", writer)] for writer in tenant.resources().writers(id) if writer != flow]
    stays = body.get("deskId") and any(other.managed.get("deskId") == body["deskId"] for other in others)
    return body if stays else body | {"deskId": desk}
