"""InterSystems IRIS as a source: its driver, SQL dialect and credential's keys."""

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.shape import Name
from comporta.model.sql.tokens import Dialect
from comporta.sources.dbapi.lazy import connect_with
from comporta.sources.source import Driver, ServerConfig, Source, port_field

DRIVER = Driver("iris", "intersystems-irispython", "iris")
DIALECT = Dialect(plain_names="[A-Za-z][A-Za-z0-9_]*", zone_offsets=False)


class Config(ServerConfig):
    port: int = port_field(1972)
    database: Name = Field(description=later("The namespace."), examples=["USER"])
    sslconfig: str | None = Field(
        None, description=later("For TLS, the name of a configuration in the driver's SSLDefs.ini."), examples=["erp"]
    )


SOURCE = Source(
    name="iris",
    node="ExtractInterSystemsIRIS",
    title="InterSystems IRIS",
    config=Config,
    connect=connect_with("comporta.sources.iris.connection:IrisConnection"),
    dialect=DIALECT,
    count_up_to="SELECT count(*) FROM (SELECT TOP {limit} 1 AS n FROM {table}) q",
    driver=DRIVER,
    harmless_keys=("database", "username"),
)
