"""The `config` keys that the credentials of most database servers share."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid


def port_field(default: int) -> Any:
    return Field(default, ge=1, le=65535, description=later("The server's port."), json_schema_extra={"x-common": True})


class DriverConfig(Shape):
    @field_validator("*")
    @classmethod
    def _has_no_nul(cls, value: Any) -> Any:
        """A driver would end its settings there, and lose those that follow, such as the TLS checks."""
        if isinstance(value, str) and "\0" in value:
            raise invalid(_("must not hold a NUL character."))
        return value


class ServerConfig(DriverConfig):
    """A source sets the default of `port`."""

    hostname: Name = Field(
        description=later("The server's name or address; host works too."),
        examples=["localhost"],
        json_schema_extra={"x-alias": "host"},
    )
    port: int
    database: Name = Field(description=later("The database."), examples=["erp"])
    username: Name = Field(description=later("The login. One that may only read is best."), examples=["etl"])

    @model_validator(mode="before")
    @classmethod
    def _host_is_hostname(cls, data: Any) -> Any:
        if isinstance(data, dict) and "hostname" not in data:
            return {"hostname" if key == "host" else key: value for key, value in data.items()}
        return data
