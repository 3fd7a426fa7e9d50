"""The keys of an InterSystems IRIS credential, its driver and its SQL dialect."""

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.shape import Name
from comporta.model.sql.tokens import Dialect
from comporta.sources.server_config import ServerConfig, port_field
from comporta.sources.source import Driver

DRIVER = Driver("iris", "intersystems-irispython", "iris")
DIALECT = Dialect(plain_names="[A-Za-z][A-Za-z0-9_]*", zone_offsets=False)


class Config(ServerConfig):
    port: int = port_field(1972)
    database: Name = Field(description=later("The namespace."), examples=["USER"])
    sslconfig: str | None = Field(
        None, description=later("For TLS, the name of a configuration in the driver's SSLDefs.ini."), examples=["erp"]
    )
