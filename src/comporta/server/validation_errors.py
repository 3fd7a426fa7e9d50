"""Rewords the framework's own refusals, which it gives only in English."""

from collections.abc import Sequence
from typing import Any

from comporta.api.problems import Problem
from comporta.model.i18n import _, later

_MOST_PLACES, _LONGEST_PLACE = 5, 200
_WORDS = {
    "missing": later("is missing"),
    "extra_forbidden": later("is not a known key"),
    "json_invalid": later("is not JSON"),
    "string_type": later("must be text"),
    "literal_error": later("must be one of {expected}"),
    "greater_than_equal": later("must be at least {ge}"),
    "less_than_equal": later("must be at most {le}"),
    **dict.fromkeys(("string_too_short", "too_short"), later("is too short")),
    **dict.fromkeys(("string_too_long", "too_long"), later("is too long")),
    **dict.fromkeys(("list_type", "tuple_type"), later("must be a list")),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), later("must be a whole number")),
    **dict.fromkeys(("float_type", "float_parsing"), later("must be a number")),
    **dict.fromkeys(("bool_type", "bool_parsing"), later("must be true or false")),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), later("must be a JSON object")),
}


def malformed(errors: Sequence[dict[str, Any]]) -> Problem:
    """The problem for pydantic's errors. It never quotes a value, which may be a secret."""
    cause = _("the request is malformed: {places}.", places="; ".join(map(_place, errors[:_MOST_PLACES])))
    return Problem(error="usage", cause=cause, advice=_("See /api/v1/openapi.json."))


def _place(error: dict[str, Any]) -> str:
    limits = {key: str(value).replace(" or ", ", ") for key, value in error.get("ctx", {}).items()}
    words = _(_WORDS[error["type"]], **limits) if error["type"] in _WORDS else _("is not valid")
    return f"{'.'.join(map(str, error['loc']))[:_LONGEST_PLACE]} {words}"


def unrouted(status: int, method: str) -> Problem:
    """The problem for a request that never reached a route's function."""
    causes = {404: _("the server has no such path."), 405: _("this path takes no {method}.", method=method)}
    cause = causes.get(status) or _("the request cannot be read.")
    return Problem(error="not-found" if status == 404 else "usage", cause=cause, advice=_("See /api/v1/openapi.json."))
