"""Moved to `read`."""

from comporta.tenant.tables.read import sql

__all__ = ["sql"]
