"""Earlier versions of a resource: seeing them, and making one the newest."""

from comporta.api.desks import Restoring, Version
from comporta.api.resources import Change, Saved
from comporta.catalog.leases import RESOURCES
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.tenant.desks.privacy import seen
from comporta.tenant.state import TenantState


def versions(tenant: TenantState, ref: Ref, limit: int, before: int | None) -> list[Version]:
    return tenant.catalog.resources.versions.newest(seen(tenant, ref).ref, limit, before)


def version(tenant: TenantState, ref: Ref, number: int) -> Version:
    now = seen(tenant, ref)
    if (found := tenant.catalog.resources.versions.find(ref, number)) is None:
        raise NotFoundError(
            _("{ref} has no version {number}.", ref=ref, number=number),
            _("Its newest is {number}.", number=now.version),
        )
    return found


def restore_flow(tenant: TenantState, flow_id: int, asked: Restoring) -> Saved:
    return restore(tenant, Ref("flow", flow_id), asked)


def restore(tenant: TenantState, ref: Ref, asked: Restoring) -> Saved:
    """The owners stay as they are now: going back must not shut anyone out, nor let anyone in."""
    from comporta.tenant.desks.clone import keeping
    from comporta.tenant.resources.save import save_held

    with tenant.work() as (holder, runtime), holder.hold([RESOURCES]):
        now = seen(tenant, ref)
        body = keeping(version(tenant, ref, asked.version).body, now.body, "owners")
        change = Change(ref=ref, body=body, base_version=asked.base_version or now.version)
        return save_held(tenant, [change], holder, runtime, action="restore")
