"""Drafts, clones, publishing and earlier versions."""

from datetime import datetime
from typing import Protocol

from comporta.model.values import Map, Value


class Version(Value):
    """A resource as it was once saved, less its secrets."""

    version: int
    saved_at: datetime | None
    saved_by: str | None
    """The user's name; None for a command on the tenant's own machine."""
    action: str
    """save, clone, publish or restore."""
    body: Map


class Desks(Protocol):
    pass
