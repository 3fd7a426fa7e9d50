"""Drafts, clones, publishing and earlier versions."""

# mypy: disable-error-code="empty-body"

from datetime import datetime
from typing import Annotated

from pydantic import Field

from comporta.api.operations import Area, operation
from comporta.api.records import RunRecord
from comporta.api.requests import Asked, PageSize, PathId
from comporta.api.resources import Saved, Stored
from comporta.api.runs import Watch
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.marks import Marked
from comporta.model.refs import MAX_ID, Ref
from comporta.model.shape import Id
from comporta.model.values import Map, Value


class Version(Value):
    """A resource as it was once saved, less its secrets."""

    version: int
    saved_when: datetime
    saved_by: str | None
    """The user's name; None for a command on the tenant's own machine."""
    action: str
    """save, clone, publish or restore."""
    body: Map


class Restoring(Asked):
    version: Id
    base_version: Id | None = None
    """If given, it is a conflict when the resource is no longer at this version."""


class Cloning(Asked):
    name: str | None = Field(None, max_length=1000)
    flows_above: int = Field(0, ge=0, le=MAX_ID)
    """The clone's id is greater than this."""
    tables_above: int = Field(0, ge=0, le=MAX_ID)


class Copied(Value):
    source: Ref
    target: Stored


class Cloned(Value):
    flow: Copied
    tables: list[Copied]

    def audit_subjects(self) -> list[Ref]:
        return [each.target.ref for each in (self.flow, *self.tables)]


class Publishing(Asked):
    desk_id: Id
    new: bool = False
    """A clone becomes a flow of its own, and its original stays as it is."""
    copy_data: bool = False
    force: bool = False
    """Lift the brake, for the rows that are copied."""
    accept: list[str] = []
    """Codes of doubts to accept, such as `original-changed` or `copy-behind`."""
    version: int | None = None
    """Of the flow, as the caller saw it. It is a conflict if the flow has another."""

    def audit_subjects(self) -> list[Ref]:
        return [Ref("dw-desk", self.desk_id)]


class Published(Marked):
    flow: Copied
    """From the flow that was named to the one on the desk, which for a clone is its original."""
    tables: list[Copied]
    removed: list[Ref] = []
    run: RunRecord | None = None
    """The one that copied the rows."""
    notes: list[str] = []

    def audit_subjects(self) -> list[Ref]:
        return [each.target.ref for each in (self.flow, *self.tables)]


_Older = Annotated[int | None, Field(ge=1, le=MAX_ID, description="A version: only older ones.")]


class Desks(Area):
    # fmt: off
    @operation("desks.list_hidden_flows", "GET /hidden-flows", "viewer", "desks.privacy:list_hidden")
    def hidden_flows(self) -> list[int]:
        """The ids of other users' drafts, so that a workspace does not take them for removed."""

    @operation("desks.list_dependents", "GET /resources/{kind}/{id}/dependents", "viewer",
               "resources.save:dependents")
    def dependents(self, ref: Ref) -> list[Ref]:
        """What uses the resource, other users' drafts included; for a desk, what it holds."""

    @operation("desks.clone_flow", "POST /flows/{flow_id}/clone", "editor", "desks.clone:clone", long=True)
    def clone(self, flow_id: PathId, asked: Cloning) -> Cloned: ...

    @operation("desks.publish_flow", "POST /flows/{flow_id}/publish", "editor", "desks.publish:publish", long=True)
    def publish(self, flow_id: PathId, asked: Publishing, watch: Watch) -> Published:
        """Waits for the runs of the flow and, for a clone, of its original."""

    @operation("desks.list_versions", "GET /resources/{kind}/{id}/versions", "viewer", "resources.operations:versions")
    def versions(self, ref: Ref, limit: PageSize = 20, before: _Older = None) -> list[Version]:
        """The newest first, each with its body."""

    @operation("desks.show_version", "GET /resources/{kind}/{id}/versions/{version}", "viewer",
               "resources.operations:version")
    def version(self, ref: Ref, version: PathId) -> Version: ...

    @operation("desks.restore_flow", "POST /flows/{flow_id}/restore", "editor",
               "resources.save:restore_flow", long=True)
    def restore(self, flow_id: PathId, asked: Restoring) -> Saved:
        """Saves an earlier version as the newest, under the rules of any other change."""
    # fmt: on


def others_draft(ref: Ref) -> NotAllowedError:
    return NotAllowedError(
        _("{ref} is another user's draft.", ref=ref), _("Ask them to publish it, or to list you in its owners.")
    )
