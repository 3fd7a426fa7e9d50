"""The Desks of a remote tenant."""

from dataclasses import dataclass

from comporta.api.desks import Cloned, Cloning, Published, Publishing, Restoring, Version
from comporta.api.resources import Saved
from comporta.api.runs import Watch
from comporta.client.link import Link
from comporta.model.refs import Ref


@dataclass(frozen=True)
class RemoteDesks:
    link: Link
    base: str
    """The tenant's path."""

    def hidden_flows(self) -> list[int]:
        return self.link.get(f"{self.base}/hidden-flows", list[int])

    def dependents(self, ref: Ref) -> list[Ref]:
        return self.link.get(f"{self._path(ref)}/dependents", list[Ref])

    def clone(self, flow_id: int, asked: Cloning) -> Cloned:
        return self.link.long(f"{self.base}/flows/{flow_id}/clone", Cloned, asked, Watch())

    def publish(self, flow_id: int, asked: Publishing, watch: Watch) -> Published:
        return self.link.long(f"{self.base}/flows/{flow_id}/publish", Published, asked, watch)

    def versions(self, ref: Ref, limit: int, before: int | None = None) -> list[Version]:
        return self.link.pages(
            f"{self._path(ref)}/versions", list[Version], limit, lambda each: each.version, before=before
        )

    def version(self, ref: Ref, number: int) -> Version:
        return self.link.get(f"{self._path(ref)}/versions/{number}", Version)

    def restore(self, flow_id: int, asked: Restoring) -> Saved:
        return self.link.long(f"{self.base}/flows/{flow_id}/restore", Saved, asked, Watch())

    def _path(self, ref: Ref) -> str:
        return f"{self.base}/resources/{ref.kind}/{ref.id}"
