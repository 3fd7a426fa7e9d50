"""Informix as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.informix.config import DRIVER, INFORMIX, Config
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.informix.connection import InformixConnection

    return on_own_thread(InformixConnection(config, visit))


SOURCE = Source(
    name="informix",
    node="ExtractInformix",
    title="Informix",
    config=Config,
    connect=_connect,
    dialect=INFORMIX,
    count_up_to="SELECT count(*) FROM (SELECT FIRST {limit} 1 AS n FROM {table}) q",
    driver=DRIVER,
    harmless_keys=("database", "username"),
)
