"""Every failure answers as a Problem."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from comporta.api.problems import Problem
from comporta.catalog.database import CatalogError
from comporta.model.errors import ComportaError
from comporta.model.i18n import _

log = logging.getLogger("comporta.server")


def problem_of(error: BaseException) -> Problem:
    problem = Problem.of(error)
    if isinstance(error, CatalogError):
        # Its address is the operator's business.
        log.error("%s", error.cause)
        return Problem(error="unreachable", cause=_("the server cannot reach its catalog."), advice=_("Try again."))
    if problem.error == "unexpected":
        log.error("a request failed", exc_info=error)
        return Problem(error="unexpected", cause=_("the server met a fault of its own."), advice=_("See its log."))
    return problem


def answer(problem: Problem, status: int | None = None, headers: dict[str, str] | None = None) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if problem.error == "signed-out" else {}
    return Response(
        problem.model_dump_json(), status or problem.status, challenge | (headers or {}), "application/json"
    )


async def _failed(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # Never with the values, which may be secrets.
        places = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        cause = _("the request is malformed: {places}.", places="; ".join(places))
        return answer(Problem(error="usage", cause=cause, advice=_("See /api/v1/openapi.json.")), 422)
    if isinstance(error, HTTPException):
        kind = "not-found" if error.status_code == 404 else "usage"
        return answer(Problem(error=kind, cause=f"{error.detail}."), error.status_code, dict(error.headers or {}))
    return answer(problem_of(error), 503 if isinstance(error, CatalogError) else None)


def answer_failures(app: FastAPI) -> None:
    for kind in (ComportaError, OSError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _failed)
