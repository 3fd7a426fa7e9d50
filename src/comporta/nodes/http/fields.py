"""Types of option that HTTPRequest's shapes share."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, WithJsonSchema

from comporta.model.i18n import _
from comporta.model.shape import invalid
from comporta.nodes.option_types import Text, upper_case

HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
IN_HEADER = "header:"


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


Verb = Annotated[Literal["GET", "POST", "PUT", "PATCH"], upper_case]
Content = Annotated[Any, AfterValidator(_body), WithJsonSchema({"type": ["string", "object", "array"]})]
HeaderMap = Annotated[dict[str, Text], AfterValidator(_headers)]
Status = Annotated[int, Field(ge=200, le=599)]
