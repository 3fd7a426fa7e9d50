"""The databases that this installation reads."""

from functools import cache
from typing import Any

from comporta.sources import duckdb_file, llm
from comporta.sources.plugins import plugins
from comporta.sources.postgresql import source as postgresql
from comporta.sources.source import Service, Source

BUILT_IN: list[Source[Any]] = [
    postgresql.SOURCE,
    duckdb_file.SOURCE,
]
SERVICES: dict[str, Service[Any]] = {"llm": Service("llm", llm.Config, llm.check)}


@cache
def sources() -> dict[str, Source[Any]]:
    """By credential type."""
    return {source.name: source for source in [*plugins("comporta.sources", Source), *BUILT_IN]}


def credential_types() -> dict[str, Source[Any] | Service[Any]]:
    return {**sources(), **SERVICES}
