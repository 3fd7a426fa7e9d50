"""Variables for C#: their names and types are compiled in, and their values are sent at each run."""

import struct
from datetime import datetime
from decimal import Decimal
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import NAME

_RESERVED = {"table", "inputs", "args"}
_NAMESPACES = ("", ".Collections.Generic", ".Data", ".Globalization", ".IO", ".Linq", ".Text", ".Threading.Tasks")

Sent = tuple[str, Any]
"""The name of a type, and the content, as Host.cs reads them."""


def sent_variables(script: str, variables: dict[str, Any]) -> dict[str, Sent]:
    """The variables that the script names, and no others, so that a new one elsewhere compiles nothing again."""
    named = sorted((set(NAME.findall(script)) & set(variables)) - _RESERVED)
    return {name: _sent(name, variables[name]) for name in named if name.isidentifier() and name[:2] != "__"}


def declarations(variables: dict[str, Sent]) -> str:
    usings = [f"System{each}" for each in (*_NAMESPACES, ".Text.RegularExpressions")]
    usings += ["static Comporta.Given", "static __Variables"]
    fields = [_field(name, *sent) for name, sent in variables.items()]
    return "\n".join([*(f"global using {each};" for each in usings), "static class __Variables {", *fields, "}"])


def _field(name: str, type: str, content: Any) -> str:
    value = f'global::Comporta.Host.Variable("{name}")'
    if type == "list":
        items = {item_type for item_type, _content in content}
        item = items.pop() if len(items) == 1 and not items & {"list", "map"} else "object"
        # Linq's Cast unboxes each item.
        return f"public static {item}[] @{name} = ((object[]){value}).Cast<{item}>().ToArray();"
    type = "Dictionary<string, object>" if type == "map" else type
    return f"public static {type} @{name} = ({type}){value};"


def _sent(name: str, value: Any) -> Sent:
    match value:
        case bool():
            return "bool", value
        case int() if -(2**63) <= value < 2**63:
            return "long", value
        case int() | Decimal():
            return "decimal", _decimal(name, Decimal(value))
        case float():
            return "double", struct.unpack("q", struct.pack("d", value))[0]
        case datetime():
            return "DateTime", value.isoformat()
        case list():
            return "list", [_sent(name, item) for item in value]
        case dict():
            return "map", {str(key): _sent(name, item) for key, item in value.items()}
    return "string", None if value is None else str(value).encode(errors="replace").decode()


def _decimal(name: str, value: Decimal) -> str:
    text = format(value, "f")
    whole, _point, fraction = text.partition(".")
    fraction = fraction.rstrip("0")
    if value.is_finite() and len(fraction) <= 28 and abs(int(whole + fraction)) < 2**96:
        return text
    raise DataError(
        _("the variable {name} has more digits than a C# decimal holds.", name=name),
        _("Give it as text, or with at most 28 digits."),
    )
