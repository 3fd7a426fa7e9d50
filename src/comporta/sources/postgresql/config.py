"""The keys of a PostgreSQL credential, and the SQL dialect."""

from typing import Literal

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.sql.tokens import Dialect
from comporta.sources.server_config import ServerConfig, port_field

POSTGRESQL = Dialect(
    escape_strings=True,
    dollar_strings=True,
    nested_comments=True,
    sqlglot="postgres",
    # Money compares with no number. On a numeric column the cast is nothing, and keeps its index.
    decimal_cast="::numeric",
    reserved=("sqlalchemy.dialects.postgresql.base:RESERVED_WORDS",),
)


class Config(ServerConfig):
    port: int = port_field(5432)
    sslmode: Literal["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] | None = Field(
        None, description=later("Whether to use TLS, and how far to check the server."), examples=["verify-full"]
    )
    sslrootcert: str | None = Field(None, description=later("The CA's certificate file."), examples=["ca.pem"])
    sslcert: str | None = Field(None, description=later("The client's certificate file."), examples=["client.pem"])
    sslkey: str | None = Field(None, description=later("The client's key file."), examples=["client.key"])
    charset: str = Field("UTF8", description=later("What the text of a SQL_ASCII database really is, such as WIN1252."))
