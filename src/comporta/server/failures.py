"""Every failure answers as a Problem."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from comporta.api.problems import Problem
from comporta.catalog.database import CatalogError
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.server.validation_errors import malformed, unrouted
from comporta.tenant.access.throttle import TooManyTriesError

log = logging.getLogger("comporta.server")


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


def answer(problem: Problem, status: int | None = None, headers: dict[str, str] | None = None) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if problem.error == "signed-out" else {}
    return Response(
        problem.model_dump_json(), status or problem.status, challenge | (headers or {}), "application/json"
    )


async def failed(request: Request, error: Exception) -> Response:
    status, headers = None, {}
    if isinstance(error, RequestValidationError):
        problem, status = malformed(error.errors()), 422
    elif isinstance(error, LimitError):
        advice = _("Keep to the limits that the manual's page on the API lists.")
        problem, status = Problem(error="usage", cause=error.detail, advice=advice), error.status_code
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
        problem = unrouted(status, request.method)
    else:
        problem = problem_of(error)
        status = 503 if isinstance(error, CatalogError) else None
    if problem.error == "throttled":
        headers["Retry-After"] = str(error.seconds if isinstance(error, TooManyTriesError) else 1)
    request.state.outcome = problem.error
    return answer(problem, status, headers)


def answer_failures(app: FastAPI) -> None:
    for kind in (ComportaError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, failed)
