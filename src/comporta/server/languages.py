"""A request is answered in its caller's language, and failing that in the server's."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from comporta.model.i18n import speaking

_WISH = re.compile(r"\s*(en|pt)(?:[-_]\w+)*\s*(?:;\s*q=([01](?:\.[0-9]{0,3})?)\s*)?", re.IGNORECASE)


def in_the_callers_language(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(_preferred(Headers(scope=scope).get("accept-language", "")) if scope["type"] == "http" else None):
            await app(scope, receive, send)

    return call


def _preferred(accepted: str) -> str | None:
    """The language that an Accept-Language header prefers, of those that Comporta speaks."""
    wishes = filter(None, map(_WISH.fullmatch, accepted.split(",")))
    name, weight = max(((wish[1], float(wish[2] or 1)) for wish in wishes), key=lambda each: each[1], default=("", 0))
    return name if weight else None
