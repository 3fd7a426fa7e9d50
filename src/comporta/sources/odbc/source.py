"""ODBC as a source: its driver, SQL dialect and credential's keys."""

import re
from typing import Any

from pydantic import Field, field_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid
from comporta.model.sql.tokens import Dialect
from comporta.sources.dbapi.lazy import connect_with
from comporta.sources.mysql.source import MYSQL
from comporta.sources.odbc.strings import KEY, fields_of
from comporta.sources.postgresql.source import POSTGRESQL
from comporta.sources.source import Driver, Source

DRIVER = Driver("pyodbc", "pyodbc", "odbc", "unixODBC")
SQLITE = Dialect(name_quotes="``[]")
_RIVALS = (POSTGRESQL, SQLITE, MYSQL, Dialect(name_quotes="[]", nested_comments=True), Dialect(q_strings=True))
# What the least of databases takes. No name is plain, since the case that it folds to is not known.
ODBC = Dialect(
    backslashes=None,
    plain_names="(?!)",
    fraction_digits=3,
    zone_offsets=False,
    day_literal="{{d '{}'}}",
    rivals=_RIVALS,
)
_SECRET = re.compile(r"(pwd|password|passwd|passphrase|senha|secret|token)$", re.IGNORECASE)


class Config(Shape):
    odbcconnection: Name = Field(
        description=later("The connection string, less its secrets. The password is added to it as PWD."),
        examples=["DSN=erp;UID=etl"],
    )
    secureFields: dict[str, str] | None = Field(  # noqa: N815
        None,
        description=later("Further fields of the connection string, as a map or as text. They are kept secret."),
        examples=[{"AccessToken": "abc123"}],
    )

    @field_validator("odbcconnection")
    @classmethod
    def _holds_no_secret(cls, text: str) -> str:
        fields = _fields(text)
        if key := next((key for key, value in fields.items() if value and _SECRET.search(key)), None):
            raise invalid(_("has {key}, which would be stored as plain text. Move it to secureFields.", key=key))
        return text

    @field_validator("secureFields", mode="before")
    @classmethod
    def _map_or_text(cls, value: Any) -> Any:
        fields = _fields(value) if isinstance(value, str) else value
        if not isinstance(fields, dict) or not all(KEY.fullmatch(str(key)) for key in fields):
            raise invalid(_("must be a map from the names of fields to their values."))
        # YAML has already lost the zeros of 0123.
        if not all(isinstance(each, str) and "\0" not in each for each in fields.values()):
            raise invalid(_("must have text for values. Put each in quotes."))
        return fields


def _fields(text: str) -> dict[str, str]:
    if "\0" in text or (fields := fields_of(text)) is None:
        raise invalid(_("must look like Key=value;Key=value, with braces around a value that has a semicolon."))
    return fields


# Its drivers and DSNs are this machine's.
SOURCE = Source(
    name="odbc",
    node="ExtractODBC",
    title="ODBC",
    config=Config,
    connect=connect_with("comporta.sources.odbc.products:AnyDriverConnection"),
    dialect=ODBC,
    count_up_to=None,
    is_local=lambda _config: True,
    driver=DRIVER,
)
