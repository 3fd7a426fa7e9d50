"""Moved to `sessions`."""

from comporta.tenant.access.sessions import TooManyTriesError

__all__ = ["TooManyTriesError"]
