"""ODBC as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.odbc.config import DRIVER, ODBC, Config
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.odbc.products import AnyDriverConnection

    return on_own_thread(AnyDriverConnection(config, visit))


# Its drivers and DSNs are this machine's.
SOURCE = Source(
    name="odbc",
    node="ExtractODBC",
    title="ODBC",
    config=Config,
    connect=_connect,
    dialect=ODBC,
    count_up_to=None,
    is_local=lambda _config: True,
    driver=DRIVER,
)
