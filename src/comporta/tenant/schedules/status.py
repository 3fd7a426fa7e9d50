"""Moved to `operations`."""

from comporta.tenant.schedules.operations import find_firing as firing

__all__ = ["firing"]
