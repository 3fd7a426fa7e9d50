"""Answers every failure as a Problem. It rewords the framework's own refusals, which come only in English."""

import logging
from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from comporta.api.problems import Problem
from comporta.api.uploads import TooLargeError
from comporta.catalog.database import CatalogError
from comporta.model.i18n import _, later
from comporta.tenant.access.sessions import TooManyTriesError

log = logging.getLogger("comporta.server")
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


class LimitError(HTTPException):
    """A request beyond a limit. FastAPI lets no other kind of error out of the reading of a body."""


def problem_of(error: BaseException) -> Problem:
    problem = Problem.of(error)
    if isinstance(error, CatalogError):
        # Its address is the operator's business.
        log.error("%s", error.cause)
        return Problem(error="unreachable", cause=_("the server cannot reach its catalog."), advice=_("Try again."))
    if isinstance(error, OSError):
        # And so are its paths.
        log.error("%s", _("a request failed: {cause}", cause=problem.cause))
        cause = _("the server cannot read or write a file: {reason}.", reason=error.strerror or type(error).__name__)
        return Problem(error="failed", cause=cause, advice=_("See its log."))
    if problem.error == "unexpected":
        log.error("%s", _("the server met a fault of its own."), exc_info=error)
        return Problem(error="unexpected", cause=_("the server met a fault of its own."), advice=_("See its log."))
    return problem


async def failed(request: Request, error: Exception) -> Response:
    status, headers = None, {}
    if isinstance(error, RequestValidationError):
        problem, status = _malformed(error.errors()), 422
    elif isinstance(error, LimitError):
        advice = _("Keep to the limits that the manual's page on the API lists.")
        problem, status = Problem(error="usage", cause=error.detail, advice=advice), error.status_code
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
        problem = _unrouted(status, request.method)
    else:
        problem = problem_of(error)
        status = 503 if isinstance(error, CatalogError) else 413 if isinstance(error, TooLargeError) else None
    if problem.error == "throttled":
        headers["Retry-After"] = str(error.seconds if isinstance(error, TooManyTriesError) else 1)
    if problem.error == "signed-out":
        headers["WWW-Authenticate"] = "Bearer"
    request.state.outcome = problem.error
    return Response(problem.model_dump_json(), status or problem.status, headers, "application/json")


def _malformed(errors: Sequence[dict[str, Any]]) -> Problem:
    """The problem for pydantic's errors. It never quotes a value, which may be a secret."""
    cause = _("the request is malformed: {places}.", places="; ".join(map(_place, errors[:_MOST_PLACES])))
    return Problem(error="usage", cause=cause, advice=_("See /api/v1/openapi.json."))


def _place(error: dict[str, Any]) -> str:
    limits = {key: str(value).replace(" or ", ", ") for key, value in error.get("ctx", {}).items()}
    words = _(_WORDS[error["type"]], **limits) if error["type"] in _WORDS else _("is not valid")
    return f"{'.'.join(map(str, error['loc']))[:_LONGEST_PLACE]} {words}"


def _unrouted(status: int, method: str) -> Problem:
    """The problem for a request that never reached a route's function."""
    causes = {404: _("the server has no such path."), 405: _("this path takes no {method}.", method=method)}
    cause = causes.get(status) or _("the request cannot be read.")
    return Problem(error="not-found" if status == 404 else "usage", cause=cause, advice=_("See /api/v1/openapi.json."))
