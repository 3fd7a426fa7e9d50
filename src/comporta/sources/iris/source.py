"""InterSystems IRIS as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.iris.config import DIALECT, DRIVER, Config
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.iris.connection import IrisConnection

    return on_own_thread(IrisConnection(config, visit))


SOURCE = Source(
    name="iris",
    node="ExtractInterSystemsIRIS",
    title="InterSystems IRIS",
    config=Config,
    connect=_connect,
    dialect=DIALECT,
    count_up_to="SELECT count(*) FROM (SELECT TOP {limit} 1 AS n FROM {table}) q",
    driver=DRIVER,
    harmless_keys=("database", "username"),
)
