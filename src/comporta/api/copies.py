"""What a tenant tells of a table's copies."""

from datetime import datetime
from typing import Literal

from pydantic import computed_field

from comporta.model.marks import Marked

Sent = Literal["nothing", "difference", "whole"]


class CopyState(Marked):
    name: str
    status: Literal["current", "behind", "failed", "held"]
    """One that is held waits for an admin, since the table has access rules."""
    version: int | None = None
    """The version of the table whose rows it has."""
    delivered_when: datetime | None = None
    failing_since: datetime | None = None
    next_try_when: datetime | None = None
    """When a server tries again."""
    problem: str | None = None
    """The cause and the next step. A viewer who may not see the whole table is not told."""


class Delivered(Marked):
    name: str
    sent: Sent | None = None
    removed: int = 0
    """Of a difference. A row that changed is both removed and added."""
    added: int = 0
    problem: str | None = None
    """Why it was not reached."""


class CopyCheck(Marked):
    name: str
    rows: int = 0
    """In the table."""
    missing: int = 0
    extra: int = 0
    different: int = 0
    """Only a unique table's copy in a database has these. Elsewhere a changed row is one missing and one extra."""
    problem: str | None = None
    """Why it could not be compared, or what else is wrong with it."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def equal(self) -> bool:
        return not (self.missing or self.extra or self.different or self.problem)
