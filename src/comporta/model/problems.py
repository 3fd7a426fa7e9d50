"""Checks data against a shape, and words what does not fit. No value is ever quoted: it could be a secret."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from comporta.model.bodies import Where
from comporta.model.i18n import _, later
from comporta.model.shape import Shape

S = TypeVar("S", bound=Shape)

_WORDS = {
    "missing": later("is missing. Add it."),
    "string_type": later("must be text. Put it in quotes."),
    "list_type": later("must be a list, such as [A, B]."),
    **dict.fromkeys(("string_too_short", "too_short"), later("is empty. Fill it in.")),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), later("must be a whole number.")),
    **dict.fromkeys(("float_type", "float_parsing"), later("must be a number.")),
    **dict.fromkeys(("bool_type", "bool_parsing"), later("must be true or false.")),
    **dict.fromkeys(("dict_type", "model_type"), later("must be a map of keys to values.")),
    "literal_error": later("must be one of {expected}."),
    "greater_than_equal": later("must be at least {ge}."),
    "less_than_equal": later("must be at most {le}."),
}


class Problem(NamedTuple):
    where: Where
    message: str
    absent: bool
    """The value is missing or empty, rather than wrong."""


def problems(shape: type[S], data: Any, name: str = "") -> tuple[S | None, list[Problem]]:
    """The parsed value, or what is wrong with it. `name` is what to call the whole."""
    try:
        return shape.model_validate(data), []
    except ValidationError as error:
        return None, [_worded(details, name) for details in error.errors(include_input=False)]


def _worded(details: ErrorDetails, name: str) -> Problem:
    where, kind = details["loc"], details["type"]
    context = {key: str(value).replace(" or ", ", ") for key, value in details.get("ctx", {}).items()}
    text = _(_WORDS[kind], **context) if kind in _WORDS else details["msg"]
    last_key = max((place for place, step in enumerate(where) if isinstance(step, str)), default=0)
    subject = "".join(step if isinstance(step, str) else f"[{step}]" for step in where[last_key:]) or name
    return Problem(where, f"{subject} {text}".strip(), kind in ("missing", "string_too_short", "too_short"))


def unknown_keys(value: Any, where: Where = ()) -> Iterator[tuple[Where, list[str]]]:
    """The place of each key that no shape knows, with the keys that are known there."""
    if isinstance(value, Shape):
        for key in value.model_extra or {}:
            yield (*where, key), value.known_keys()
        for name, field in type(value).model_fields.items():
            yield from unknown_keys(getattr(value, name), (*where, field.alias or name))
    elif isinstance(value, list | dict):
        for step, item in enumerate(value) if isinstance(value, list) else value.items():
            yield from unknown_keys(item, (*where, step))
