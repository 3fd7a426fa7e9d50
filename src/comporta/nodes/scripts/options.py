"""The options of every script, and the variables that it is given."""

from datetime import tzinfo
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid
from comporta.model.variables import NAME, BoundSecret, MissingSecret, Rendering, in_code, typed_value

LANDINGS = {"Script": in_code, "Code": in_code}


def _either_name(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["Code"]}]


class ScriptOptions(Shape):
    """Each kind describes `Script` in its own words."""

    model_config = ConfigDict(json_schema_extra=_either_name)

    Script: Name
    Code: str | None = Field(None, description=later("Another name for Script. Give only one of them."), examples=[""])
    Timeout: float = Field(
        3600, ge=0, le=2_000_000, description=later("Seconds that the script may take; 0 is no limit.")
    )

    @model_validator(mode="before")
    @classmethod
    def _code_is_script(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("Code") in (None, ""):
            return data
        if data.get("Script") not in (None, ""):
            raise invalid(_("has both Script and Code, which are one option. Remove one."))
        return data | {"Script": data["Code"], "Code": None}


def script_variables(script: str, rendering: Rendering, zone: tzinfo) -> dict[str, Any]:
    """A secret that is bound, or has no value, is left out, and troubles only the script that names it."""
    named = set(NAME.findall(script))
    return {
        name: _typed(name, value, zone)
        for name, value in rendering.values.items()
        if name in named or not isinstance(value, MissingSecret | BoundSecret)
    }


def _typed(name: str, value: Any, zone: tzinfo) -> Any:
    match value:
        case list():
            return [_typed(name, item, zone) for item in value]
        case dict():
            return {key: _typed(name, item, zone) for key, item in value.items()}
    return typed_value(name, value, zone)
