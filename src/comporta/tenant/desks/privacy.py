"""Who sees a flow. One that is on no desk is a draft, private to its maker, its owners and the admins."""

from collections.abc import Iterable, Mapping

from comporta.api.access import Actor
from comporta.api.desks import others_draft
from comporta.api.resources import Stored
from comporta.model.bodies import DEPLOYED
from comporta.model.errors import NotAllowedError
from comporta.model.findings import Finding, error
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.resources import Schedule
from comporta.model.values import Body
from comporta.tenant.state import TenantState


def sees(actor: Actor | None, stored: Stored) -> bool:
    maker = stored.managed.get("criado_por")
    if actor is None or actor.may("admin") or stored.ref.kind != "flow" or stored.managed.get("deskId") or not maker:
        return True
    # What came from the files is no one's draft.
    if stored.managed.get(DEPLOYED, {}).get("fromFiles"):
        return True
    owners = stored.body.get("owners") or ()
    return actor.id == maker or any(str(owner.get("userId")) == str(actor.id) for owner in owners)


def hidden_flows(tenant: TenantState) -> frozenset[int]:
    return frozenset(ref.id for ref, stored in tenant.stored().items() if not sees(tenant.actor, stored))


def list_hidden(tenant: TenantState) -> list[int]:
    return sorted(hidden_flows(tenant))


def require_seen(tenant: TenantState, ref: Ref) -> None:
    if tenant.actor and (stored := tenant.stored().get(ref)) and not sees(tenant.actor, stored):
        raise others_draft(ref)


def seen(tenant: TenantState, ref: Ref) -> Stored:
    require_seen(tenant, ref)
    if (stored := tenant.stored().get(ref)) is None:
        raise not_found(ref)
    return stored


def refuse_others_drafts(tenant: TenantState, bodies: Mapping[Ref, Body | None], after: ResourceSet) -> None:
    """Refuses a change to another user's draft, and a new place for one in a schedule."""
    hidden, before = hidden_flows(tenant), tenant.resources()
    for ref in bodies if hidden else ():
        if ref.kind == "flow" and ref.id in hidden:
            raise NotAllowedError(
                _("{ref} is another user's draft.", ref=ref),
                sentences(
                    _("Nothing was saved. Ask them to publish it, or to list you in its owners."),
                    advise(
                        _("If yours is another flow, give its file a new id."),
                        _("If yours is another flow, make it anew."),
                    ),
                ),
            )
        if ref.kind == "schedule":
            for id, _context, _agent in _entries(after, ref) - _entries(before, ref):
                if id in hidden:
                    raise others_draft(Ref("flow", id))


def _entries(resources: ResourceSet, ref: Ref) -> set[tuple[int, str | None, int | None]]:
    if (schedule := resources.find(Schedule, ref.id)) is None:
        return set()
    return {(each.flow_id, each.context, schedule.token_id) for each in resources.flows_of(schedule)}


def discreet(tenant: TenantState, findings: Iterable[Finding]) -> list[Finding]:
    """The findings that the caller may see. Of another user's draft, they say only that it would break."""
    hidden, findings = {Ref("flow", id) for id in hidden_flows(tenant)}, list(findings)
    broken = sorted({found.ref for found in findings if found.ref in hidden and found.severity == "error"})
    text = sentences(
        _("this change would break another user's draft."),
        advise(
            _("Ask its maker, or an admin, to push the change."), _("Ask its maker, or an admin, to make the change.")
        ),
    )
    shown = [found for found in findings if found.ref not in hidden]
    return shown + [error(ref, (), "breaks-draft", text) for ref in broken]
