"""Puts requests in the audit log: those that change something or touch a source, and those that are refused.

Of `request.state` it reads `caller`, or `claimed` for a login; `subjects`; `sql`; `outcome`, a problem's kind;
and `acts`, which has a GET logged too.
"""

import logging
import re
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
from comporta.tenant.access.folded_audit import folded_audit
from comporta.tenant.access.sessions import network_of

AGENTS = f"{PREFIX}/agent/"
TURNED_AWAY = "turned_away"
_LOGINS = ("log_in", "set_up")
_TENANT = re.compile(rf"{PREFIX}/tenants/([^/]+)")
_REFUSALS = (401, 403, 413, 429)
log = logging.getLogger("comporta.server")


def only_looks(request: Request) -> None:
    """Keeps out of the log a POST that changes nothing and touches no source, as a form sends while someone types."""
    request.state.only_looks = True


class AuditMiddleware:
    """Middleware that writes a request's entry before its reply leaves."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX) or scope["path"].startswith(AGENTS):
            await self._app(scope, receive, send)
            return
        request, state = Request(scope), scope.setdefault("state", {})

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start" and _is_due(request, status := message["status"]):
                outcome = state.get("outcome") or (audit.DONE if status < 400 else "failed")
                await brief_step(lambda: _record(request, status, outcome))
            await send(message)

        await self._app(scope, receive, sending)


def _is_due(request: Request, status: int) -> bool:
    state = request.scope["state"]
    acts = request.method not in SAFE_METHODS and "route" in request.scope and status != 405
    acts = state.get("acts") or (acts and not state.get("only_looks"))
    if state.get("audits_itself") or not (acts or status in _REFUSALS):
        return False
    # A page asks whether anyone is logged in.
    return "caller" in state or request.method not in SAFE_METHODS or bool(_TENANT.match(request.scope["path"]))


def _is_outsider(request: Request, status: int) -> bool:
    """Whether the caller is nobody, or no member of the tenant. Unless folded, such calls could fill the disk."""
    state = request.scope["state"]
    if "caller" not in state:
        # The throttle bounds wrong passwords.
        return not (state.get("claimed") and status == 401)
    named = _TENANT.match(request.scope["path"])
    return named is not None and _number(named[1]) not in state["caller"].roles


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


def _record(request: Request, status: int, outcome: str) -> None:
    site, deed = request.app.state.tenants.site, _entry(request, outcome)
    with _never_failing():
        if not _is_outsider(request, status):
            audit.record(site.database, _tenants(request), deed, outcome == audit.DONE)
            return
        like = deed._replace(address=network_of(deed.address), subjects=(), sql=None)
        if deed.operation in _LOGINS:
            folded_audit(site).note(_tenants(request), like)
        else:
            tried = [deed.operation] if "route" in request.scope else []
            folded_audit(site).note(_tenants(request), like._replace(operation=TURNED_AWAY), tried=tried)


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
