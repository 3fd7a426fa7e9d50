"""The ASGI application."""

import warnings
from importlib.metadata import version

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from comporta.api.problems import Problem
from comporta.api.wire import PREFIX
from comporta.model.i18n import speaking
from comporta.server import monitoring
from comporta.server.failures import answer_failures
from comporta.server.pages import add_pages
from comporta.server.protection import protect
from comporta.server.routes import (
    access,
    agents,
    desks,
    editing,
    forms,
    jobs,
    kinds,
    loads,
    overview,
    resources,
    runs,
    schedules,
    sources,
    tables,
)
from comporta.tenant.estates import Estates

_AREAS = (
    *(access, resources, runs, tables, sources, desks, schedules, agents, jobs),
    *(kinds, editing, forms, loads, overview),
)


def build_app(estates: Estates | None) -> FastAPI:
    """Without `estates` it only describes itself."""
    # FastAPI silences this about its own wrappers, but a Value's schema is built later, at its first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="Comporta",
        version=version("comporta"),
        openapi_url=f"{PREFIX}/openapi.json",
        # These pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.estates = estates
    for area in _AREAS:
        app.include_router(area.router, prefix=PREFIX, responses={"4XX": {"model": Problem}})
    app.include_router(monitoring.router)
    add_pages(app)
    answer_failures(app)
    protect(app)
    app.add_middleware(_in_the_callers_language)
    return app


def _in_the_callers_language(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(Headers(scope=scope).get("accept-language") if scope["type"] == "http" else None):
            await app(scope, receive, send)

    return call
