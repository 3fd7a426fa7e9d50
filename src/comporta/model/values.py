"""JSON for values that JSON lacks, so that a date stays a date and a decimal keeps its digits."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from datetime import date, datetime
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
        case float() if not math.isfinite(value):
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
            return _READERS[tag](content)
        case dict():
            return {key: decode(item) for key, item in value.items()}
        case list():
            return [decode(item) for item in value]
    return value


def _is_tagged(value: Mapping[str, Any]) -> bool:
    return len(value) == 1 and next(iter(value)) in _READERS


def digest(value: Any) -> str:
    """A hash that ignores the order of keys."""
    return hashlib.sha256(json.dumps(encode(value), sort_keys=True).encode()).hexdigest()[:32]


Exact = Annotated[Any, BeforeValidator(decode), PlainSerializer(encode, when_used="json")]


class Value(BaseModel):
    """A frozen value whose JSON form has camelCase keys."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, populate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
