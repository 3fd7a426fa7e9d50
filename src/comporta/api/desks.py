"""Drafts, clones, publishing and earlier versions."""

from datetime import datetime
from typing import Protocol

from pydantic import Field

from comporta.api.records import RunRecord
from comporta.api.requests import Asked
from comporta.api.resources import Saved, Stored
from comporta.api.runs import Watch
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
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


class Published(Value):
    flow: Copied
    """From the flow that was named to the one on the desk, which for a clone is its original."""
    tables: list[Copied]
    removed: list[Ref] = []
    run: RunRecord | None = None
    """The one that copied the rows."""
    notes: list[str] = []


class Desks(Protocol):
    def hidden_flows(self) -> list[int]:
        """The ids of other users' drafts."""

    def dependents(self, ref: Ref) -> list[Ref]:
        """Hidden ones too, and for a desk its flows."""

    def clone(self, flow_id: int, asked: Cloning) -> Cloned: ...

    def publish(self, flow_id: int, asked: Publishing, watch: Watch) -> Published: ...

    def versions(self, ref: Ref, limit: int, before: int | None = None) -> list[Version]:
        """The newest first."""

    def version(self, ref: Ref, number: int) -> Version: ...

    def restore(self, flow_id: int, asked: Restoring) -> Saved: ...


def others_draft(ref: Ref) -> NotAllowedError:
    return NotAllowedError(
        _("{ref} is another user's draft.", ref=ref), _("Ask them to publish it, or to list you in its owners.")
    )
