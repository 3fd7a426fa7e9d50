"""The node kinds that this installation runs."""

from functools import cache
from typing import Any

from comporta.nodes import insert_datawarehouse, join, sql_processor
from comporta.nodes.extract_database import extractor
from comporta.nodes.kind import NodeKind
from comporta.sources.plugins import plugins
from comporta.sources.registry import sources

BUILT_IN: list[NodeKind[Any]] = [
    join.KIND,
    sql_processor.KIND,
    insert_datawarehouse.KIND,
]


@cache
def node_kinds() -> dict[str, NodeKind[Any]]:
    """By name. Every source brings its extractor."""
    kinds = [*plugins("comporta.nodes", NodeKind), *map(extractor, sources().values()), *BUILT_IN]
    return {kind.name: kind for kind in kinds}
