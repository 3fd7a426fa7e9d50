"""Informix as a source: its driver, SQL dialect and credential's keys."""

import re
from typing import Literal

from pydantic import Field, field_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name, invalid
from comporta.model.sql.tokens import Dialect
from comporta.sources.dbapi.lazy import connect_with
from comporta.sources.source import Driver, ServerConfig, Source, port_field

DRIVER = Driver("pyodbc", "pyodbc", "informix", "unixODBC")
# Unless DELIMIDENT is set, double quotes make a text.
INFORMIX = Dialect(name_quotes="", fraction_digits=5, zone_offsets=False)


class Config(ServerConfig):
    port: int = port_field(9088)
    informixserver: Name = Field(description=later("The instance's name, its DBSERVERNAME."), examples=["ol_erp"])
    protocol: Literal["onsoctcp", "onsocssl"] = Field("onsoctcp", description=later("onsocssl uses TLS."))

    @field_validator("hostname", "database", "username", "informixserver")
    @classmethod
    def _stays_in_its_field(cls, text: str) -> str:
        """The driver may not heed the braces around a value."""
        if re.search("[;{}]", text):
            raise invalid(_("must not hold a semicolon or a brace."))
        return text

    @field_validator("database")
    @classmethod
    def _names_no_server(cls, database: str) -> str:
        if "@" in database or "//" in database:
            raise invalid(_("must name no server. Put that in informixserver and hostname."))
        return database


SOURCE = Source(
    name="informix",
    node="ExtractInformix",
    title="Informix",
    config=Config,
    connect=connect_with("comporta.sources.informix.connection:InformixConnection"),
    dialect=INFORMIX,
    count_up_to="SELECT count(*) FROM (SELECT FIRST {limit} 1 AS n FROM {table}) q",
    driver=DRIVER,
    harmless_keys=("database", "username"),
)
