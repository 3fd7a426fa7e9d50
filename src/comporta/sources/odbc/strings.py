"""ODBC connection strings."""

import re
from collections.abc import Mapping

_FIELD = re.compile(r"[\s;]*([^=;]+?)\s*=\s*(?:\{((?:[^}]|\}\})*+)\}\s*|(?!\{)([^;]*))(?:;|\Z)")
# Some drivers know no braces, so a value has them only where it needs them.
_BARE = re.compile(r"[\w.,:/\\@-]+(?: [\w.,:/\\@-]+)*")
KEY = re.compile(r"\w[\w .-]*")


def fields_of(text: str) -> dict[str, str] | None:
    """The fields of a connection string, or None unless it is all `key=value;`."""
    fields: dict[str, str] = {}
    position, end = 0, len(text.rstrip("; \t\r\n"))
    while position < end:
        if (found := _FIELD.match(text, position, end)) is None:
            return None
        fields.setdefault(found[1], found[3].strip() if found[2] is None else found[2].replace("}}", "}"))
        position = found.end()
    return fields


def written(fields: Mapping[str, str]) -> str:
    return ";".join(
        f"{key}={value if _BARE.fullmatch(value) else '{' + value.replace('}', '}}') + '}'}"
        for key, value in fields.items()
    )
