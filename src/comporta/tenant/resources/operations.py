"""Listing and describing resources, and their earlier versions."""

from comporta.api.desks import Version
from comporta.api.resources import Stored
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import Ref, is_history
from comporta.model.values import Body
from comporta.tenant.copies.states import copy_states
from comporta.tenant.deploys.marks import OWN_IDS_ABOVE, was_deployed
from comporta.tenant.desks.privacy import seen, sees
from comporta.tenant.state import TenantState
from comporta.tenant.tables.discretion import told_body, told_resource


def resources(tenant: TenantState) -> list[Stored]:
    return [told_resource(tenant, each) for each in tenant.stored().values() if sees(tenant.actor, each)]


def describe(tenant: TenantState, ref: Ref) -> Body:
    """The resource with its managed keys, and for a table its location, rows and stored columns."""
    if ref.kind == "table" and is_history(ref.id):
        from comporta.tenant.tables.read import describe_history

        return describe_history(tenant, ref.id)
    stored = told_resource(tenant, seen(tenant, ref))
    payload = {"id": ref.id, **stored.payload()} if ref.id else stored.payload()
    if ref.kind == "table":
        from comporta.tenant.tables.read import describe_table
        from comporta.tenant.tables.sizes import measure

        payload |= describe_table(tenant, ref.id)
        if copies := copy_states(tenant, ref.id):
            payload["_copies"] = [each.as_json() for each in copies]
        size = measure(tenant, ref.id).as_json() if payload["_stored"]["rows"] is not None else {}
        payload["_stored"] |= {key: size.get(key) for key in ("liveBytes", "retainedBytes")}
    elif ref.kind == "agent":
        from comporta.tenant.agents.health import reported

        payload |= reported(tenant, ref.id)
    if ref.kind in ("flow", "table"):
        from comporta.tenant.tables.freshness import Proofs

        proofs = Proofs(tenant)
        payload["_proof"] = (proofs.of_flow if ref.kind == "flow" else proofs.of_table)(ref.id).as_json()
    return payload


def last_id(tenant: TenantState, kind: str) -> int:
    """The id above which new ones of this kind are given: the greatest that a resource has or had, or 0."""
    floor = OWN_IDS_ABOVE if was_deployed(tenant) else 0
    return max([floor, *(ref.id for ref in tenant.catalog.resources.ever_used() if ref.kind == kind)])


def versions(tenant: TenantState, ref: Ref, limit: int, before: int | None) -> list[Version]:
    found = tenant.catalog.resources.versions.newest(seen(tenant, ref).ref, limit, before)
    return [_told(tenant, ref, each) for each in found]


def version(tenant: TenantState, ref: Ref, number: int) -> Version:
    now = seen(tenant, ref)
    if (found := tenant.catalog.resources.versions.find(ref, number)) is None:
        if number < now.version and tenant.catalog.retentions.read():
            raise NotFoundError(
                _("version {number} of {ref} is no longer kept.", ref=ref, number=number),
                advise(
                    _("An admin sees for how long versions are kept with: comporta retention"),
                    _("An admin sets for how long versions are kept."),
                    "retention",
                ),
            )
        raise NotFoundError(
            _("{ref} has no version {number}.", ref=ref, number=number),
            _("Its newest is {number}.", number=now.version),
        )
    return _told(tenant, ref, found)


def _told(tenant: TenantState, ref: Ref, version: Version) -> Version:
    return version.model_copy(update={"body": told_body(tenant, ref, version.body)})
