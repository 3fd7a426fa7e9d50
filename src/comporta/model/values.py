"""JSON for values that JSON lacks, so that a date stays a date and a decimal keeps its digits."""

import hashlib
import json
import math
from base64 import b64encode
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer
from pydantic.alias_generators import to_camel

Body = dict[str, Any]

_READERS: dict[str, Callable[[Any], Any]] = {
    "$datetime": datetime.fromisoformat,
    "$date": date.fromisoformat,
    "$decimal": Decimal,
    "$float": float,
    "$int": int,
    "$map": lambda pairs: {key: decode(value) for key, value in pairs},
}


def encode(value: Any) -> Any:
    match value:
        case datetime():
            return {"$datetime": value.isoformat()}
        case date():
            return {"$date": value.isoformat()}
        case Decimal():
            return {"$decimal": str(value)}
        case int() if abs(value) > 2**53:
            # JavaScript would round it, and would take 1.0 for 1.
            return {"$int": str(value)}
        case float() if not math.isfinite(value) or value.is_integer():
            return {"$float": str(value)}
        case Mapping() if _is_tagged(value):
            return {"$map": [[key, encode(item)] for key, item in value.items()]}
        case Mapping():
            return {key: encode(item) for key, item in value.items()}
        case list() | tuple():
            return [encode(item) for item in value]
    return value


def decode(value: Any) -> Any:
    match value:
        case dict() if _is_tagged(value):
            [(tag, content)] = value.items()
            try:
                return _READERS[tag](content)
            except (TypeError, ArithmeticError) as error:
                raise ValueError(f"not a {tag}") from error
        case dict():
            return {key: decode(item) for key, item in value.items()}
        case list():
            return [decode(item) for item in value]
    return value


def _is_tagged(value: Mapping[str, Any]) -> bool:
    return len(value) == 1 and next(iter(value)) in _READERS


def to_json(value: Any) -> str:
    """Ordinary JSON, in which a decimal is a number with all its digits."""
    match value:
        case Mapping():
            return "{" + ",".join(f"{to_json(str(key))}:{to_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(to_json, value)) + "]"
        case Decimal() if value.is_finite():
            return number_text(value)
        case float() if not math.isfinite(value):
            value = str(Decimal(value))
        case date() | time():
            value = value.isoformat()
        case bytes():
            value = b64encode(value).decode()
    return json.dumps(value, ensure_ascii=False, default=str)


def number_text(value: Decimal) -> str:
    """A decimal without an exponent, unless that would take more digits than any column holds."""
    return format(value, "f") if abs(value.adjusted()) < 80 else str(value)


def digest(value: Any) -> str:
    """A hash that ignores the order of keys."""
    return hashlib.sha256(json.dumps(encode(value), sort_keys=True).encode()).hexdigest()[:32]


Exact = Annotated[Any, BeforeValidator(decode), PlainSerializer(encode, when_used="json")]
Map = Annotated[Body, BeforeValidator(decode), PlainSerializer(encode, when_used="json", return_type=Body)]
"""A resource's body, with exact values."""


class Value(BaseModel):
    """A frozen value whose JSON form has camelCase keys."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=to_camel,
        populate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
