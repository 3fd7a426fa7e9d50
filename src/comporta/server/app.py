"""The ASGI application."""

import warnings
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.routing import APIRoute
from pydantic.warnings import UnsupportedFieldAttributeWarning

from comporta.api.problems import Problem
from comporta.api.wire import PREFIX
from comporta.server import health
from comporta.server.pages import add_pages
from comporta.server.parameters import only_known_parameters
from comporta.server.protection import protect
from comporta.server.routes import auth, files, jobs, operations, resources, runs, tables
from comporta.server.routes.screens import connecting, editing, forms, overview, scheduling
from comporta.tenant.tenants import TenantStates

_INTERNAL = "internal"
"""The tag of the routes that are not public."""
_PUBLIC = (auth, resources, runs, tables, files, jobs)
_SCREENS = (connecting, editing, forms, overview, scheduling)


def build_app(tenants: TenantStates | None) -> FastAPI:
    """The application with all its routes. Without `tenants` it serves only to make the OpenAPI document."""
    # FastAPI silences this about its own wrappers, but a Value's schema is built later, at its first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="Comporta",
        version=version("comporta"),
        openapi_tags=[
            {"name": _INTERNAL, "description": "For the web app's own screens. Any release may change these."}
        ],
        openapi_url=f"{PREFIX}/openapi.json",
        # These pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.tenants, app.state.built_in_token, app.state.stopping = tenants, None, False
    public, screens = [area.router for area in _PUBLIC], [area.router for area in _SCREENS]
    written = {each.name for router in public for each in router.routes if isinstance(each, APIRoute)}
    for router in (*public, operations.plain_routes(written), *screens):
        app.include_router(
            router,
            prefix=PREFIX,
            tags=[_INTERNAL] if router in screens else [],
            # An agent may be newer than its server.
            dependencies=[] if router is jobs.router else [Depends(only_known_parameters)],
            responses={"4XX": {"model": Problem}},
        )
    app.include_router(health.router)
    add_pages(app)
    protect(app)
    return app
