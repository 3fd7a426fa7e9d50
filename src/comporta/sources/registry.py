"""The databases that this installation reads."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from comporta.sources import duckdb_file, llm
from comporta.sources.plugins import plugins
from comporta.sources.postgresql import source as postgresql
from comporta.sources.source import Service, Source

BUILT_IN: list[Source[Any]] = [
    postgresql.SOURCE,
    duckdb_file.SOURCE,
]
_PACKAGES = ("mysql", "sqlserver", "oracle", "firebird", "informix", "iris", "odbc", "bigquery")
SERVICES: dict[str, Service[Any]] = {"llm": Service("llm", llm.Config, llm.check)}


@cache
def sources() -> dict[str, Source[Any]]:
    """By credential type."""
    found = [_beside(name) for name in _PACKAGES if find_spec(f"comporta.sources.{name}")]
    return {source.name: source for source in [*plugins("comporta.sources", Source), *BUILT_IN, *found]}


def _beside(name: str) -> Any:
    return import_module(f"comporta.sources.{name}.source").SOURCE


def credential_types() -> dict[str, Source[Any] | Service[Any]]:
    return {**sources(), **SERVICES}
