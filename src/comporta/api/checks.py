"""Trying a table's checks on its stored rows."""

from pydantic import Field

from comporta.api.jobs import Rows
from comporta.api.requests import Asked
from comporta.model.values import Map, Value


class TryingChecks(Asked):
    checks: list[Map] | None = Field(default=None, max_length=200)
    """As a table's body has them. By default, the saved ones."""


class TriedCheck(Value):
    check: str
    rows: int
    """How many it was tried on: those that the caller may see."""
    broken: int | None = None
    """How many of them break it; null if it cannot run."""
    examples: Rows | None = None
    problem: str | None = None
    """Why it cannot run."""
