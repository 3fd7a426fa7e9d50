"""Other users' drafts, what uses a resource, and its earlier versions, as the caller may see them."""

from comporta.api.desks import Restoring, Version
from comporta.api.resources import Saved
from comporta.model.refs import Ref
from comporta.tenant.desks import privacy
from comporta.tenant.state import TenantState


def hidden_flows(tenant: TenantState) -> list[int]:
    return sorted(privacy.hidden_flows(tenant))


def dependents(tenant: TenantState, ref: Ref) -> list[Ref]:
    from comporta.tenant.resources.save import dependents

    return dependents(tenant, privacy.seen(tenant, ref).ref)


def versions(tenant: TenantState, ref: Ref, limit: int, before: int | None) -> list[Version]:
    return tenant.catalog.resources.versions.newest(privacy.seen(tenant, ref).ref, limit, before)


def restore(tenant: TenantState, flow_id: int, asked: Restoring) -> Saved:
    from comporta.tenant.resources.save import restore

    return restore(tenant, Ref("flow", flow_id), asked)
