"""The Desks of an embedded tenant."""

from dataclasses import dataclass

from comporta.api.desks import Cloned, Cloning, Published, Publishing, Restoring, Version
from comporta.api.resources import Saved
from comporta.api.runs import Watch
from comporta.model.refs import Ref
from comporta.tenant.desks.privacy import hidden_flows, seen
from comporta.tenant.state import TenantState


@dataclass(frozen=True)
class EmbeddedDesks:
    tenant: TenantState

    def hidden_flows(self) -> list[int]:
        return sorted(hidden_flows(self.tenant))

    def dependents(self, ref: Ref) -> list[Ref]:
        from comporta.tenant.resources.save import dependents

        return dependents(self.tenant, seen(self.tenant, ref).ref)

    def clone(self, flow_id: int, asked: Cloning) -> Cloned:
        from comporta.tenant.desks.clone import clone

        return clone(self.tenant, flow_id, asked)

    def publish(self, flow_id: int, asked: Publishing, watch: Watch) -> Published:
        from comporta.tenant.desks.publish import publish

        return publish(self.tenant, flow_id, asked, watch)

    def versions(self, ref: Ref, limit: int, before: int | None = None) -> list[Version]:
        return self.tenant.catalog.resources.versions.newest(seen(self.tenant, ref).ref, limit, before)

    def version(self, ref: Ref, number: int) -> Version:
        from comporta.tenant.desks.versions import version

        return version(self.tenant, ref, number)

    def restore(self, flow_id: int, asked: Restoring) -> Saved:
        from comporta.tenant.desks.versions import restore

        return restore(self.tenant, Ref("flow", flow_id), asked)
