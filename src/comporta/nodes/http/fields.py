"""Types of option that HTTPRequest's shapes share."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from comporta.model.i18n import _
from comporta.model.shape import Name, invalid
from comporta.model.variables import plain

HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
IN_HEADER = "header:"

lower_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_upper_case = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


def _scalar(value: Any) -> Any:
    return value if value is None or isinstance(value, list | dict) else plain(value)


def _body(value: Any) -> Any:
    if not isinstance(value, str | list | dict):
        raise invalid(_("must be text, a map or a list."))
    return value


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if not HEADER_NAME.fullmatch(name):
            raise invalid(_('cannot hold "{name}", which is not the name of a header.', name=name))
        if name.lower() in ("content-length", "transfer-encoding", "accept-encoding"):
            raise invalid(_("cannot hold {name}, which Comporta sets. Remove it.", name=name))
    return headers


def _encoding(name: str) -> str:
    try:
        b"  ".decode(name, "replace")
    except (LookupError, ValueError):
        raise invalid(_("must name an encoding, such as utf-8 or cp1252.")) from None
    return codecs.lookup(name).name


Text = Annotated[str, BeforeValidator(_scalar), WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""YAML reads a PIN or a version as a number."""
Verb = Annotated[Literal["GET", "POST", "PUT", "PATCH"], _upper_case]
Content = Annotated[Any, AfterValidator(_body), WithJsonSchema({"type": ["string", "object", "array"]})]
HeaderMap = Annotated[dict[str, Text], AfterValidator(_headers)]
EncodingName = Annotated[Name, AfterValidator(_encoding)]
Status = Annotated[int, Field(ge=200, le=599)]
