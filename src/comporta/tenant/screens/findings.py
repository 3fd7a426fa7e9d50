"""Moved to `editor`."""

from comporta.tenant.screens.editor import findings

__all__ = ["findings"]
