"""PostgreSQL as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.postgresql.config import POSTGRESQL, Config
from comporta.sources.source import Connection, Source, in_workspace
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.postgresql.connection import connect

    return connect(config, visit)


def _lead(config: Config, visit: Visit) -> AbstractContextManager[tuple[Connection, str]]:
    from comporta.sources.postgresql.connection import lead

    return lead(config, visit)


def _is_local(config: Config) -> bool:
    return in_workspace(None if config.sslrootcert == "system" else config.sslrootcert, config.sslcert, config.sslkey)


SOURCE = Source(
    name="postgresql",
    node="ExtractPostgreSQL",
    title="PostgreSQL",
    config=Config,
    connect=_connect,
    dialect=POSTGRESQL,
    lead=_lead,
    steady=True,
    is_local=_is_local,
    harmless_keys=("database", "username", "charset"),
)
