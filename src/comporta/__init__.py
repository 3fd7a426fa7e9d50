"""Comporta's public Python interface. What is not exported here, or by `comporta.testing`, may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comporta.api.jobs import SourceColumn as SourceColumn
    from comporta.api.jobs import SourceIndex as SourceIndex
    from comporta.api.jobs import SourceTable as SourceTable
    from comporta.api.records import RunRecord as RunRecord
    from comporta.columnar.stream import Stream as Stream
    from comporta.library.workspace import RunFailedError as RunFailedError
    from comporta.library.workspace import Workspace as Workspace
    from comporta.library.workspace import open_workspace as open_workspace
    from comporta.model.errors import ComportaError as ComportaError
    from comporta.model.shape import Shape as Shape
    from comporta.model.sql.tokens import Dialect as Dialect
    from comporta.nodes.kind import Input as Input
    from comporta.nodes.kind import NodeContext as NodeContext
    from comporta.nodes.kind import NodeKind as NodeKind
    from comporta.sources.source import Connection as Connection
    from comporta.sources.source import Source as Source
    from comporta.sources.visit import Visit as Visit

# Each loads on first use, so that a command pays only for what it needs.
_EXPORTS = {
    "api.jobs": ("SourceColumn", "SourceIndex", "SourceTable"),
    "api.records": ("RunRecord",),
    "columnar.stream": ("Stream",),
    "library.workspace": ("RunFailedError", "Workspace", "open_workspace"),
    "model.errors": ("ComportaError",),
    "model.shape": ("Shape",),
    "model.sql.tokens": ("Dialect",),
    "nodes.kind": ("Input", "NodeContext", "NodeKind"),
    "sources.source": ("Connection", "Source"),
    "sources.visit": ("Visit",),
}
if not TYPE_CHECKING:
    __all__ = sorted(name for names in _EXPORTS.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"comporta.{module}"), name)
        raise AttributeError(f"module 'comporta' has no attribute {name!r}")
