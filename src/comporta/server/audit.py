"""Puts requests in the audit log: those that change something or touch a source, and those that are refused.

Of `request.state` it reads `caller`, or `claimed` for a login; `subjects`; `sql`; `outcome`, a problem's kind;
and `acts`, which has a GET logged too.
"""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from comporta.api.problems import Problem
from comporta.api.wire import PREFIX
from comporta.catalog.access import audit
from comporta.catalog.database import CatalogError
from comporta.model.i18n import _
from comporta.server.guard import SAFE_METHODS, address_of
from comporta.server.turns import brief_step

AGENTS = f"{PREFIX}/agent/"
UNKNOWN_A_MINUTE = 30
"""Entries for callers from one address who proved to be nobody. More would let anyone fill the disk."""
_TENANT = re.compile(rf"{PREFIX}/tenants/([^/]+)")
_REFUSALS = (401, 403, 413, 429)
log = logging.getLogger("comporta.server")


def only_looks(request: Request) -> None:
    """Keeps out of the log a POST that changes nothing and touches no source, as a form sends while someone types."""
    request.state.only_looks = True


class AuditMiddleware:
    """Middleware that writes a request's entry before its reply leaves."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._minute, self._unknown = app, 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX) or scope["path"].startswith(AGENTS):
            await self._app(scope, receive, send)
            return
        request, state = Request(scope), scope.setdefault("state", {})

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start" and self._is_due(request, status := message["status"]):
                outcome = state.get("outcome") or (audit.DONE if status < 400 else "failed")
                await brief_step(lambda: _record(request, outcome))
            await send(message)

        await self._app(scope, receive, sending)

    def _is_due(self, request: Request, status: int) -> bool:
        state = request.scope["state"]
        acts = request.method not in SAFE_METHODS and "route" in request.scope and status != 405
        acts = state.get("acts") or (acts and not state.get("only_looks"))
        if state.get("audits_itself") or not (acts or status in _REFUSALS):
            return False
        # The throttle bounds wrong passwords.
        if "caller" in state or (state.get("claimed") and status == 401):
            return True
        if request.method in SAFE_METHODS and not _TENANT.match(request.scope["path"]):
            # A page that asks whether anyone is logged in.
            return False
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._unknown = minute, Counter()
        self._unknown[address := address_of(request)] += 1
        return self._unknown[address] <= UNKNOWN_A_MINUTE


@contextmanager
def audited(request: Request) -> Iterator[None]:
    """Logs a long call at its start and at its end, since it may fail late, or outlive its caller or the server."""
    is_agents = request.scope["path"].startswith(AGENTS)
    if is_agents or request.method in SAFE_METHODS or hasattr(request.state, "only_looks"):
        yield
        return
    database, outcome = request.app.state.tenants.site.database, audit.DONE
    ids = audit.record(database, _tenants(request), _entry(request, audit.STARTED), durable=False)
    try:
        yield
    except BaseException as error:
        outcome = Problem.of(error).error
        raise
    finally:
        with _never_failing():
            audit.conclude(database, ids, _entry(request, outcome))


@contextmanager
def _never_failing() -> Iterator[None]:
    """Only logs a failure to write an entry: the work was done, and its caller must be told so."""
    try:
        yield
    except CatalogError as error:
        log.error("%s", _("the audit log lacks an entry: {cause}", cause=error.cause))


def _record(request: Request, outcome: str) -> None:
    database = request.app.state.tenants.site.database
    with _never_failing():
        audit.record(database, _tenants(request), _entry(request, outcome), outcome == audit.DONE)


def _tenants(request: Request) -> list[int]:
    state = request.scope["state"]
    if named := _TENANT.match(request.scope["path"]):
        # As the route read it, which takes 07 and 7.0 too.
        id = _number(named[1])
        return [id] if id in request.app.state.tenants.site.tenants() else []
    return list(state["caller"].roles if "caller" in state else state.get("claimed_tenants", ()))


def _number(text: str) -> int:
    try:
        return int(float(text))
    except (ValueError, OverflowError):
        return 0


def _entry(request: Request, outcome: str) -> audit.Deed:
    state, route = request.scope["state"], request.scope.get("route")
    caller = state.get("caller")
    user = caller or state.get("claimed")
    return audit.Deed(
        operation=route.name if route else f"{request.method} {request.scope['path'][:200]}",
        address=address_of(request),
        outcome=outcome,
        subjects=[*_in_the_path(request.path_params), *state.get("subjects", ())],
        user_id=user.id if user else None,
        user_name=user.name if user else None,
        token_id=caller.token_id if caller and not caller.is_session else None,
        sql=state.get("sql") if caller else None,
    )


def _in_the_path(parameters: dict[str, str]) -> Iterator[str]:
    for name, value in parameters.items():
        if name == "id":
            yield f"{parameters.get('kind', name)}:{value}"
        elif name == "name":
            yield f"file:{value}"
        elif name not in ("tenant_id", "kind"):
            yield f"{name.removesuffix('_id')}:{value}"
