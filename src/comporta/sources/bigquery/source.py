"""BigQuery as a source. The driver is imported only to connect."""

from contextlib import AbstractContextManager

from comporta.sources.bigquery.config import DIALECT, DRIVER, Config
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.bigquery.connection import BigQueryConnection
    from comporta.sources.dbapi.threaded import on_own_thread

    return on_own_thread(BigQueryConnection(config, visit))


# A count with a LIMIT may still bill for a view's whole scan.
SOURCE = Source(
    name="bigquery",
    node="ExtractBigQuery",
    title="BigQuery",
    config=Config,
    connect=_connect,
    dialect=DIALECT,
    uses_password=False,
    count_up_to=None,
    driver=DRIVER,
    harmless_keys=("ProjectId", "Dataset", "Location", "MaximumBytesBilled"),
    costly=True,
)
