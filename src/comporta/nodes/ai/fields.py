"""What the model is told of the fields, and the check of its answer, which no server is trusted to have made."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from comporta.http_client.chat import object_schema
from comporta.model.i18n import _, later
from comporta.model.values import to_json
from comporta.nodes.ai_extract import FieldOptions

_JSON_TYPES = {"integer": "integer", "decimal": "number", "double": "number", "boolean": "boolean"}
_SPELLINGS = {"date": "YYYY-MM-DD", "timestamp": "YYYY-MM-DDThh:mm:ss", "timestamptz": "YYYY-MM-DDThh:mm:ss+hh:mm"}
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?(Z|[+-]\d\d:\d\d)?")
_ANY_DECIMAL = (38, 18)
_WRAPPING = re.compile(r"(?:<think>.*?</think>)?\s*(?:```(?:json)?)?(.*?)(?:```)?", re.DOTALL)


class UnfitError(Exception):
    """The model is told of it in English, like the rest of its instructions; the user, in their language."""

    def __init__(self, message: str, **values: str) -> None:
        super().__init__(message.format(**values))
        self.translated = _(message, **values)


def answer_schema(fields: Sequence[FieldOptions]) -> dict[str, Any]:
    return object_schema({field.Name: _schema(field) for field in fields})


def _schema(field: FieldOptions) -> dict[str, Any]:
    kind, size = field.declared.kind, field.declared.size
    schema: dict[str, Any] = {"type": _JSON_TYPES.get(kind, "string")}
    if field.Values:
        schema["enum"] = _allowed(field)
    if kind == "date":
        schema["format"] = "date"
    if not field.Required:
        schema = {"anyOf": [schema, {"type": "null"}]}
    hint = f"At most {size[1]} decimal places." if size else _SPELLINGS.get(kind)
    description = " ".join(filter(None, [field.Description, hint and f"({hint})"]))
    return {**schema, "description": description} if description else schema


def _allowed(field: FieldOptions) -> list[Any]:
    return [int(value) if field.declared.kind == "integer" else value for value in field.Values]


def checked_answer(text: str, fields: Sequence[FieldOptions]) -> list[Any]:
    """The value of each field, with decimals and times as text."""
    try:
        answer = json.loads(_WRAPPING.fullmatch(text)[1], parse_float=Decimal)  # type: ignore[index]
    except (ValueError, ArithmeticError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise UnfitError(later("it is not one JSON object"))
    values = []
    for field in fields:
        if field.Name not in answer:
            raise UnfitError(later("{name} is missing"), name=field.Name)
        try:
            value = answer[field.Name]
            values.append(None if value is None and not field.Required else _value(value, field))
        except (ValueError, ArithmeticError):
            wanted = to_json(_allowed(field)) if field.Values else _SPELLINGS.get(field.declared.kind, field.Type)
            raise UnfitError(later("{name} does not fit {wanted}"), name=field.Name, wanted=wanted) from None
    return values


def _value(value: Any, field: FieldOptions) -> Any:
    kind = field.declared.kind
    if field.Values and value not in _allowed(field):
        raise ValueError
    match kind, value:
        case "boolean", bool():
            return value
        case _, bool():
            raise ValueError
        case "text", str():
            # Half a surrogate pair fails here, and not after it is in the cache.
            return value.encode().decode()
        case "integer", int() | Decimal() if -(2**63) <= value < 2**63 and value == int(value):
            return int(value)
        case "double", int() | Decimal() if math.isfinite(value):
            return float(value)
        case "decimal", int() | Decimal():
            return _decimal(Decimal(value), *field.declared.size or _ANY_DECIMAL)
        case "date", str() if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return date.fromisoformat(value).isoformat()
        case "timestamp" | "timestamptz", str() if _TIME.fullmatch(value):
            moment = datetime.fromisoformat(value)
            if (moment.tzinfo is None) == (kind == "timestamp"):
                return moment.isoformat()
    raise ValueError


def _decimal(value: Decimal, precision: int, scale: int) -> str:
    if abs(value.adjusted()) > 100:
        raise ValueError
    whole, _point, fraction = format(value, "f").partition(".")
    if len(whole.lstrip("-0")) > precision - scale or len(fraction.rstrip("0")) > scale:
        raise ValueError
    return f"{whole}.{fraction[:scale]}".rstrip(".")
