"""The InterSystems IRIS credential."""

from contextlib import AbstractContextManager

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.shape import Name
from comporta.model.sql.tokens import Dialect
from comporta.sources.server_config import ServerConfig, port_field
from comporta.sources.source import Connection, Source
from comporta.sources.visit import Visit

DIALECT = Dialect(plain_names="[A-Za-z][A-Za-z0-9_]*", zone_offsets=False)


class Config(ServerConfig):
    port: int = port_field(1972)
    database: Name = Field(description=later("The namespace."), examples=["USER"])
    sslconfig: str | None = Field(
        None, description=later("For TLS, the name of a configuration in the driver's SSLDefs.ini."), examples=["erp"]
    )


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.dbapi.visiting import visiting
    from comporta.sources.iris.link import IrisLink

    return visiting(IrisLink(config, visit))


SOURCE = Source(
    name="iris",
    node="ExtractInterSystemsIRIS",
    title="InterSystems IRIS",
    config=Config,
    connect=_connect,
    dialect=DIALECT,
    count_up_to="SELECT count(*) FROM (SELECT TOP {limit} 1 AS n FROM {table}) q",
)
