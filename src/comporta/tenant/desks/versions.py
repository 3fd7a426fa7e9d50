"""Moved to `resources`."""

from comporta.tenant.resources.operations import version

__all__ = ["version"]
