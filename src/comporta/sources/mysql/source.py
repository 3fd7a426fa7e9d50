"""MySQL and MariaDB as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.mysql.config import DRIVER, MYSQL, Config
from comporta.sources.source import Connection, Source, in_workspace
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.mysql.connection import MySQLConnection

    return on_own_thread(MySQLConnection(config, visit))


SOURCE = Source(
    name="mysql",
    node="ExtractMySQL",
    title="MySQL / MariaDB",
    config=Config,
    connect=_connect,
    dialect=MYSQL,
    steady=True,
    is_local=lambda config: in_workspace(config.sslrootcert, config.sslcert, config.sslkey),
    driver=DRIVER,
    harmless_keys=("database", "username"),
)
