"""The node kinds that this installation runs."""

from functools import cache
from typing import Any

from comporta.nodes import (
    ai_extract,
    csharp_processor,
    extract_datalake,
    extract_file,
    extract_lakehouse,
    extract_static_csv,
    http_request,
    insert_datawarehouse,
    join,
    python_configurator,
    python_processor,
    sql_processor,
    union,
)
from comporta.nodes.extract_database import extractor
from comporta.nodes.kind import NodeKind
from comporta.sources.plugins import plugins
from comporta.sources.registry import sources

BUILT_IN: list[NodeKind[Any]] = [
    extract_static_csv.KIND,
    extract_file.KIND,
    extract_lakehouse.KIND,
    extract_datalake.KIND,
    http_request.KIND,
    ai_extract.KIND,
    join.KIND,
    union.KIND,
    sql_processor.KIND,
    python_processor.KIND,
    python_configurator.KIND,
    csharp_processor.KIND,
    insert_datawarehouse.KIND,
]


@cache
def node_kinds() -> dict[str, NodeKind[Any]]:
    """By name. Every source brings its extractor."""
    kinds = [*plugins("comporta.nodes", NodeKind), *map(extractor, sources().values()), *BUILT_IN]
    return {kind.name: kind for kind in kinds}
