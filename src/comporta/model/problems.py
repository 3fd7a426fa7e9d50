"""Checks data against a shape, and words what does not fit. No value is ever quoted: it could be a secret."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from comporta.model.bodies import Where, at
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
    "greater_than": later("must be more than {gt}."),
    "less_than": later("must be less than {lt}."),
    "finite_number": later("must be a number."),
    "too_long": later("may have at most {max_length} items."),
    "string_too_long": later("may have at most {max_length} characters."),
    "string_pattern_mismatch": later("must match the pattern {pattern}"),
}
_ALTERNATIVE = re.compile(r"(constrained-)?(str|int|float|bool)|[a-z-]+\[.*\]")
"""How pydantic names one of the types of a union, as if it were a key."""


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
        found = [_worded(details, _place(details["loc"], data), name) for details in error.errors(include_input=False)]
    # A value that fits no type of a union is told once: by its deepest fault, or else by the first.
    outer = {each.where[:depth] for each in found for depth in range(len(each.where))}
    first = {each.where: each for each in reversed(found) if each.where not in outer}
    return None, [each for each in found if first.get(each.where) is each]


def _place(steps: Where, data: Any) -> Where:
    where: Where = ()
    for step in steps:
        if not _ALTERNATIVE.fullmatch(str(step)) or at(data, (*where, step)) is not None:
            where += (step,)
    return where


def _worded(details: ErrorDetails, where: Where, name: str) -> Problem:
    kind = details["type"]
    context = {
        key: str(value).replace(" or ", ", ").removesuffix(".0") for key, value in details.get("ctx", {}).items()
    }
    # Ours and a plug-in's validators have their own words; pydantic's are English.
    own = details["msg"].removeprefix("Value error, ") if kind in ("worded", "value_error") else _("is not valid.")
    text = _(_WORDS[kind], **context) if kind in _WORDS else own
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
