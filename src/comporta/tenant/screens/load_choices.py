"""Moved to `editor`."""

from comporta.tenant.screens.editor import load_choices

__all__ = ["load_choices"]
