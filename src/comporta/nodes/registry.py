"""The node kinds that this installation runs."""

from collections.abc import Mapping
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from comporta.nodes.extract_database import extractor
from comporta.nodes.kind import NodeKind
from comporta.sources.plugins import Registry, plugins
from comporta.sources.registry import BUILT_IN as DATABASES
from comporta.sources.registry import sources

_BUILT_IN = {
    "ExtractStaticCSV": "extract_static_csv:KIND",
    "ExtractFile": "extract_file:KIND",
    "ExtractLakehouse": "extract_table:LAKEHOUSE",
    "ExtractDatalake": "extract_table:DATALAKE",
    "HTTPRequest": "http_request:KIND",
    "AIExtract": "ai_extract:KIND",
    "Join": "join:KIND",
    "Union": "union:KIND",
    "SQLProcessor": "sql_processor:KIND",
    "PythonProcessor": "scripts.kinds:PYTHON_PROCESSOR",
    "PythonConfigurator": "scripts.kinds:PYTHON_CONFIGURATOR",
    "CSharpProcessor": "scripts.kinds:CSHARP_PROCESSOR",
    "InsertDatawarehouse": "insert_datawarehouse:KIND",
}


@cache
def node_kinds() -> Mapping[str, NodeKind[Any]]:
    """The built-in kinds and those of plug-ins, by name. Every source brings its extractor."""
    extractors = {each.node: partial(_extractor_of, name) for name, each in DATABASES.items()}
    others = {name: partial(resolve_name, f"comporta.nodes.{place}") for name, place in _BUILT_IN.items()}
    return Registry(extractors | others, _added)


def _extractor_of(source: str) -> NodeKind[Any]:
    return extractor(sources()[source])


def _added() -> dict[str, NodeKind[Any]]:
    extractors = [_extractor_of(name) for name in sources() if name not in DATABASES]
    return {kind.name: kind for kind in [*plugins("comporta.nodes", NodeKind), *extractors]}
