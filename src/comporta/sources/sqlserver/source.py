"""SQL Server as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.source import Connection, Source
from comporta.sources.sqlserver.config import DIALECT, DRIVER, Config
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.sqlserver.connection import SqlServerConnection

    return on_own_thread(SqlServerConnection(config, visit))


SOURCE = Source(
    name="sqlserver",
    node="ExtractSQLServer",
    title="SQL Server",
    config=Config,
    connect=_connect,
    dialect=DIALECT,
    steady=True,
    count_up_to="SELECT count(*) FROM (SELECT TOP {limit} 1 AS n FROM {table}) q",
    driver=DRIVER,
    harmless_keys=("database", "username"),
    rowversions=True,
)
