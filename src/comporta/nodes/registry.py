"""The node kinds that this installation runs."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from comporta import nodes
from comporta.nodes.extract_database import extractor
from comporta.nodes.kind import NodeKind
from comporta.sources.plugins import plugins
from comporta.sources.registry import sources


def _built_in() -> list[NodeKind[Any]]:
    modules = [import_module(f"{nodes.__name__}.{each.name}") for each in iter_modules(nodes.__path__)]
    return [module.KIND for module in modules if hasattr(module, "KIND")]


@cache
def node_kinds() -> dict[str, NodeKind[Any]]:
    """By name. Every source brings its extractor."""
    kinds = [*plugins("comporta.nodes", NodeKind), *map(extractor, sources().values()), *_built_in()]
    return {kind.name: kind for kind in kinds}
