"""Oracle as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.oracle.config import DIALECT, DRIVER, Config
from comporta.sources.source import Connection, Source, in_workspace
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.threaded import on_own_thread
    from comporta.sources.oracle.connection import OracleConnection

    return on_own_thread(OracleConnection(config, visit))


SOURCE = Source(
    name="oracle",
    node="ExtractOracleDB",
    title="Oracle",
    config=Config,
    connect=_connect,
    dialect=DIALECT,
    steady=True,
    count_up_to="SELECT count(*) FROM {table} WHERE ROWNUM <= {limit}",
    is_local=lambda config: in_workspace(config.config_dir, config.wallet_location, config.lib_dir),
    driver=DRIVER,
    harmless_keys=("username",),
)
