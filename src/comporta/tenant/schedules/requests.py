"""Moved to `operations`."""

from comporta.tenant.schedules.operations import cancel, fire

__all__ = ["cancel", "fire"]
