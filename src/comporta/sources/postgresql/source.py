"""The PostgreSQL credential."""

from contextlib import AbstractContextManager
from typing import Literal

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.sql.tokens import POSTGRESQL
from comporta.sources.server_config import ServerConfig, port_field
from comporta.sources.source import Connection, Source, in_workspace
from comporta.sources.visit import Visit


class Config(ServerConfig):
    port: int = port_field(5432)
    sslmode: Literal["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] | None = Field(
        None, description=later("Whether to use TLS, and how far to check the server."), examples=["verify-full"]
    )
    sslrootcert: str | None = Field(None, description=later("The CA's certificate file."), examples=["ca.pem"])
    sslcert: str | None = Field(None, description=later("The client's certificate file."), examples=["client.pem"])
    sslkey: str | None = Field(None, description=later("The client's key file."), examples=["client.key"])
    charset: str = Field("UTF8", description=later("What the text of a SQL_ASCII database really is, such as WIN1252."))


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.postgresql.connection import connect

    return connect(config, visit)


def _lead(config: Config, visit: Visit) -> AbstractContextManager[tuple[Connection, str]]:
    from comporta.sources.postgresql.connection import lead

    return lead(config, visit)


def _is_local(config: Config) -> bool:
    return in_workspace(None if config.sslrootcert == "system" else config.sslrootcert, config.sslcert, config.sslkey)


SOURCE = Source(
    name="postgresql",
    node="ExtractPostgreSQL",
    title="PostgreSQL",
    config=Config,
    connect=_connect,
    dialect=POSTGRESQL,
    lead=_lead,
    steady=True,
    is_local=_is_local,
)
