"""Firebird as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.firebird.config import DRIVER, FIREBIRD, Config
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.firebird.connection import FirebirdConnection

    return on_own_thread(FirebirdConnection(config, visit))


SOURCE = Source(
    name="firebird",
    node="ExtractFirebird",
    title="Firebird",
    config=Config,
    connect=_connect,
    dialect=FIREBIRD,
    steady=True,
    count_up_to="SELECT count(*) FROM (SELECT FIRST {limit} 1 AS n FROM {table}) q",
    is_local=lambda config: config.serverType == "Embedded",
    driver=DRIVER,
    harmless_keys=("database", "username", "charset", "dialect"),
    quotes_names=lambda config: str(config.get("dialect")) != "1",
)
