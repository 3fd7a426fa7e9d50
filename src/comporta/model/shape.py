"""The base of every model that users write in YAML."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from comporta.model.i18n import _
from comporta.model.refs import MAX_ID


class Shape(BaseModel):
    """A frozen pydantic model of what users write in YAML. Each field's description reaches scaffolds and editors.

    It reads a null as an absent key, and keeps the keys that it does not know, of which lint warns.
    """

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = cls.known_keys()
        return {key: value for key, value in data.items() if value is not None or key not in known}

    @classmethod
    def known_keys(cls) -> list[str]:
        """As a file spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]


def invalid(message: str) -> PydanticCustomError:
    """What a validator raises; lint shows `message` as it is."""
    return PydanticCustomError("worded", "{message}", {"message": message})


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise invalid(_("must be a whole number."))
    return value


Whole = Annotated[int, BeforeValidator(not_boolean)]
Id = Annotated[int, Field(ge=1, le=MAX_ID), BeforeValidator(not_boolean)]
Name = Annotated[str, Field(min_length=1)]
