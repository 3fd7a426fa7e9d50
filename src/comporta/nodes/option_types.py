"""Types of option that several node kinds have."""

import codecs
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from comporta.model.i18n import _
from comporta.model.shape import invalid
from comporta.model.variables import plain

lower_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
upper_case = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


def _scalar(value: Any) -> Any:
    return value if value is None or isinstance(value, list | dict) else plain(value)


def _encoding(name: str) -> str:
    name = "cp1252" if name.lower() == "ansi" else name
    try:
        "a".encode(name).decode(name, "replace")
    except (LookupError, ValueError):
        raise invalid(_("must be an encoding, such as utf-8, cp1252, cp850 or utf-16.")) from None
    return codecs.lookup(name).name


Text = Annotated[str, BeforeValidator(_scalar), WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""Text that may be written as a number or a boolean, as YAML reads a PIN or a version."""
EncodingName = Annotated[str, AfterValidator(_encoding)]
