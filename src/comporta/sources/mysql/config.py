"""The keys of a MySQL or MariaDB credential, its driver and its SQL dialect."""

from typing import Literal

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.sql.tokens import Dialect
from comporta.sources.server_config import ServerConfig, port_field
from comporta.sources.source import Driver

DRIVER = Driver("pymysql", "PyMySQL", "mysql")
MYSQL = Dialect(
    sqlglot="mysql",
    backslashes=True,
    name_quotes="``",
    plain_names="[A-Za-z][A-Za-z0-9_]*",
    hash_comments=True,
    mysql_comments=True,
    zone_offsets=False,
    reserved=tuple(f"sqlalchemy.dialects.mysql.reserved_words:RESERVED_WORDS_{each}" for each in ("MYSQL", "MARIADB")),
)


class Config(ServerConfig):
    port: int = port_field(3306)
    sslmode: Literal["disable", "prefer", "require", "verify-ca", "verify-full"] | None = Field(
        None, description=later("Whether to use TLS, and how far to check the server."), examples=["verify-full"]
    )
    sslrootcert: str | None = Field(None, description=later("The CA's certificate file."), examples=["ca.pem"])
    sslcert: str | None = Field(None, description=later("The client's certificate file."), examples=["client.pem"])
    sslkey: str | None = Field(None, description=later("The client's key file."), examples=["client.key"])
