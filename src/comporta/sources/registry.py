"""The databases that this installation reads."""

from functools import cache
from typing import Any

from comporta.sources import duckdb_file, llm
from comporta.sources.bigquery import source as bigquery
from comporta.sources.firebird import source as firebird
from comporta.sources.informix import source as informix
from comporta.sources.iris import source as iris
from comporta.sources.mysql import source as mysql
from comporta.sources.odbc import source as odbc
from comporta.sources.oracle import source as oracle
from comporta.sources.plugins import plugins
from comporta.sources.postgresql import source as postgresql
from comporta.sources.source import Service, Source
from comporta.sources.sqlserver import source as sqlserver

BUILT_IN: list[Source[Any]] = [
    postgresql.SOURCE,
    mysql.SOURCE,
    sqlserver.SOURCE,
    oracle.SOURCE,
    firebird.SOURCE,
    informix.SOURCE,
    iris.SOURCE,
    odbc.SOURCE,
    bigquery.SOURCE,
    duckdb_file.SOURCE,
]
SERVICES: dict[str, Service[Any]] = {"llm": Service("llm", llm.Config, llm.check)}


@cache
def sources() -> dict[str, Source[Any]]:
    """By credential type."""
    return {source.name: source for source in [*plugins("comporta.sources", Source), *BUILT_IN]}


def credential_types() -> dict[str, Source[Any] | Service[Any]]:
    return {**sources(), **SERVICES}
