"""Comporta's public Python interface. What is not exported here may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comporta.api.records import RunRecord
    from comporta.columnar.stream import Stream
    from comporta.library.workspace import RunFailedError, Workspace, open_workspace
    from comporta.model.errors import ComportaError
    from comporta.model.shape import Shape
    from comporta.model.sql_tokens import Dialect
    from comporta.nodes.kind import Input, NodeContext, NodeKind
    from comporta.sources.source import Connection, Source, Visit

__all__ = [
    "ComportaError",
    "Connection",
    "Dialect",
    "Input",
    "NodeContext",
    "NodeKind",
    "RunFailedError",
    "RunRecord",
    "Shape",
    "Source",
    "Stream",
    "Visit",
    "Workspace",
    "open_workspace",
]

# Lightest first. They load on use, so that a command pays only for what it needs.
_MODULES = ("model.errors", "model.shape", "api.records", "sources.source", "nodes.kind", "library.workspace")


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"comporta.{module}"), name, None):
            return found
    raise AttributeError(f"module 'comporta' has no attribute {name!r}")
