"""The web app's files."""

import mimetypes
from html import escape
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from comporta.model.i18n import _

BUNDLE = Path(__file__).with_name("bundle")
# The component library sets styles on elements. Nothing is loaded from elsewhere, and no inline script runs.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def lacking_app() -> str | None:
    """The message that says how to get the web app, if it is not installed."""
    if (BUNDLE / "index.html").exists():
        return None
    return _(
        "This installation has no web app, since its build found no Node.js. Install Node.js 20.19 or later and "
        "install Comporta again, or install a wheel that was built with it. The API and the commands work without it."
    )


class _Assets(StaticFiles):
    async def check_config(self) -> None:
        """Checks nothing: the folder may be missing, or be built while the server runs."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Their names hold their hashes.
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


def _page() -> HTMLResponse:
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    if advice := lacking_app():
        return HTMLResponse(f"<!doctype html><title>Comporta</title><p>{escape(advice)}</p>", 404, headers)
    return HTMLResponse((BUNDLE / "index.html").read_bytes(), headers=headers)


def add_pages(app: FastAPI) -> None:
    # The Windows registry may call it text/plain, which no browser runs.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/assets", GZipMiddleware(_Assets(directory=BUNDLE / "assets", check_dir=False), compresslevel=4))
    for path in ("/", "/t/{rest:path}"):
        app.add_api_route(path, _page, include_in_schema=False)
