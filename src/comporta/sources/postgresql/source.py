"""The PostgreSQL credential."""

from contextlib import AbstractContextManager
from typing import Any, Literal

from pydantic import Field, model_validator

from comporta.model.i18n import later
from comporta.model.shape import Name, Shape
from comporta.model.sql_tokens import POSTGRESQL
from comporta.sources.source import Connection, Source, Visit


class Config(Shape):
    hostname: Name = Field(description=later("The server's name or address; host works too."), examples=["localhost"])
    port: int = Field(5432, ge=1, le=65535, description=later("The server's port."))
    database: Name = Field(description=later("The database."), examples=["erp"])
    username: Name = Field(description=later("The login. One that may only read is best."), examples=["etl"])
    sslmode: Literal["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] | None = Field(
        None, description=later("Whether to use TLS, and how far to check the server."), examples=["verify-full"]
    )
    sslrootcert: str | None = Field(None, description=later("The CA's certificate file."), examples=["ca.pem"])
    sslcert: str | None = Field(None, description=later("The client's certificate file."), examples=["client.pem"])
    sslkey: str | None = Field(None, description=later("The client's key file."), examples=["client.key"])
    charset: str = Field("UTF8", description=later("What the text of a SQL_ASCII database really is, such as WIN1252."))

    @model_validator(mode="before")
    @classmethod
    def _host_is_hostname(cls, data: Any) -> Any:
        if isinstance(data, dict) and "hostname" not in data:
            return {"hostname" if key == "host" else key: value for key, value in data.items()}
        return data


def _connect(config: Config, visit: Visit) -> AbstractContextManager[Connection]:
    from comporta.sources.postgresql.connection import connect

    return connect(config, visit)


SOURCE = Source("postgresql", "ExtractPostgreSQL", "PostgreSQL", POSTGRESQL, Config, _connect)
