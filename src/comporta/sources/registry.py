"""The databases that this installation reads."""

from collections.abc import Mapping
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from comporta.sources import llm
from comporta.sources.file_servers.credentials import FILE_SERVERS
from comporta.sources.plugins import Registry, plugins
from comporta.sources.source import Service, Source


class BuiltIn(NamedTuple):
    module: str
    node: str


BUILT_IN = {
    "postgresql": BuiltIn("postgresql.source", "ExtractPostgreSQL"),
    "mysql": BuiltIn("mysql.source", "ExtractMySQL"),
    "sqlserver": BuiltIn("sqlserver.source", "ExtractSQLServer"),
    "oracle": BuiltIn("oracle.source", "ExtractOracleDB"),
    "firebird": BuiltIn("firebird.source", "ExtractFirebird"),
    "informix": BuiltIn("informix.source", "ExtractInformix"),
    "iris": BuiltIn("iris.source", "ExtractInterSystemsIRIS"),
    "odbc": BuiltIn("odbc.source", "ExtractODBC"),
    "bigquery": BuiltIn("bigquery.source", "ExtractBigQuery"),
    "duckdb": BuiltIn("duckdb_file", "ExtractDuckDB"),
}
SERVICES: dict[str, Service[Any]] = {
    "llm": Service("llm", llm.Config, llm.check, harmless_keys=("model",)),
    **FILE_SERVERS,
}


@cache
def sources() -> Mapping[str, Source[Any]]:
    """The built-in sources and those of plug-ins, by credential type."""
    return Registry(
        {name: partial(resolve_name, f"comporta.sources.{each.module}:SOURCE") for name, each in BUILT_IN.items()},
        lambda: {source.name: source for source in plugins("comporta.sources", Source)},
    )


def credential_types() -> dict[str, Source[Any] | Service[Any]]:
    return {**sources(), **SERVICES}
