"""The Desks of an embedded tenant."""

from dataclasses import dataclass

from comporta.api.desks import Cloned, Cloning, Published, Publishing, Restoring, Version
from comporta.api.resources import Saved
from comporta.api.runs import Watch
from comporta.model.refs import Ref
from comporta.tenant.desks.privacy import hidden_flows, seen
from comporta.tenant.estate import Estate


@dataclass(frozen=True)
class EmbeddedDesks:
    estate: Estate

    def hidden_flows(self) -> list[int]:
        return sorted(hidden_flows(self.estate))

    def dependents(self, ref: Ref) -> list[Ref]:
        from comporta.tenant.saving import dependents

        return dependents(self.estate, seen(self.estate, ref).ref)

    def clone(self, flow_id: int, asked: Cloning) -> Cloned:
        from comporta.tenant.desks.cloning import clone

        return clone(self.estate, flow_id, asked)

    def publish(self, flow_id: int, asked: Publishing, watch: Watch) -> Published:
        from comporta.tenant.desks.publishing import publish

        return publish(self.estate, flow_id, asked, watch)

    def versions(self, ref: Ref, limit: int, before: int | None = None) -> list[Version]:
        return self.estate.catalog.resources.versions.newest(seen(self.estate, ref).ref, limit, before)

    def version(self, ref: Ref, number: int) -> Version:
        from comporta.tenant.desks.restoring import version

        return version(self.estate, ref, number)

    def restore(self, flow_id: int, asked: Restoring) -> Saved:
        from comporta.tenant.desks.restoring import restore

        return restore(self.estate, Ref("flow", flow_id), asked)
