"""Moved to `assignments`."""

from comporta.tenant.agents.assignments import Leased

__all__ = ["Leased"]
