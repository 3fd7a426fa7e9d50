"""Who calls, and what they may do. A route's least role is its row's, or is named by the type of its tenant."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from inspect import iscoroutinefunction
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from comporta.api.access import Role, role_name
from comporta.api.requests import PathId
from comporta.model.errors import NotAllowedError, SignedOutError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.server.turns import ROUTES, brief_step
from comporta.tenant.access.identity import Caller, identify
from comporta.tenant.embedded import EmbeddedTenant
from comporta.tenant.tenants import TenantStates

COOKIE = "comporta_session"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_Cookie = Annotated[str | None, Depends(APIKeyCookie(name=COOKIE, scheme_name="SessionCookie", auto_error=False))]


async def _tenants(request: Request) -> TenantStates:
    tenants: TenantStates = request.app.state.tenants
    return tenants


Served = Annotated[TenantStates, Depends(_tenants)]


def address_of(request: Request) -> str:
    """The caller's address. Behind a proxy on this machine, it is the one that the proxy reports."""
    return request.client.host[:64] if request.client else "-"


def bearer_of(request: Request) -> str | None:
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    return token if scheme.lower() == "bearer" else None


def require_own_page(request: Request) -> None:
    """Refuses a request from another site's page, which carries the browser's cookie but cannot set these headers."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        own = site == "same-origin"
    else:
        own = headers.get("origin") == f"{request.scope['scheme']}://{headers.get('host')}"
    if not own or headers.get("x-comporta") != "1":
        raise NotAllowedError(
            _("a cookie serves only this server's own pages."),
            _("Send the header X-Comporta: 1 from the same origin, or use a token."),
        )


def authenticate(request: Request) -> Caller:
    bearer = bearer_of(request)
    if not (token := bearer or request.cookies.get(COOKIE)):
        raise SignedOutError(
            _("you are not logged in to this server."),
            advise(_("Log in with: comporta auth login"), _("Log in again.")),
        )
    if (caller := identify(request.app.state.tenants.site, token)) is None:
        raise SignedOutError(
            _("this server does not know your login or token: it may have expired or been revoked."),
            advise(_("Log in with: comporta auth login"), _("Log in again.")),
        )
    request.state.caller = caller
    if not bearer and request.method not in SAFE_METHODS:
        require_own_page(request)
    return caller


async def _signed_in(request: Request, _bearer: Bearer, _cookie: _Cookie) -> AsyncIterator[Caller]:
    """Finds who calls, and waits for a turn if the route runs on a shared thread.

    The last two parameters only tell the OpenAPI document of the ways to log in.
    """
    caller = await brief_step(lambda: authenticate(request))
    ticket = None if iscoroutinefunction(request.scope["endpoint"]) else await ROUTES.turn(request)
    try:
        yield caller
    finally:
        if ticket:
            ticket.leave()


SignedIn = Annotated[Caller, Depends(_signed_in, scope="function")]


async def admit(least: Role, tenant_id: int, caller: Caller, tenants: TenantStates) -> EmbeddedTenant:
    """The tenant acting for the caller, who must have at least this role in it."""
    if (role := caller.roles.get(tenant_id)) is None:
        cause = _("{name} is no member of tenant {id}.", name=caller.name, id=tenant_id)
        raise NotAllowedError(
            cause if caller.is_session else _("this token is not one of tenant {id}.", id=tenant_id),
            advise(
                _("See your tenants with: comporta tenants list"),
                _("Choose one of your tenants, or ask an admin of this one."),
            ),
        )
    actor = caller.actor_in(tenant_id)
    if not actor.may(least):
        raise NotAllowedError(
            _(
                "this needs the role {needed}, and {name} has {role}.",
                needed=role_name(least),
                name=caller.name,
                role=role_name(role),
            ),
            _("Ask an admin of the tenant.")
            if caller.is_session
            else _("Use a token of that role, or ask an admin of the tenant."),
        )
    return EmbeddedTenant(replace(await brief_step(lambda: tenants.get(tenant_id)), actor=actor))


def _member(least: Role) -> Callable[..., Awaitable[EmbeddedTenant]]:
    async def tenant(tenant_id: PathId, caller: SignedIn, tenants: Served) -> EmbeddedTenant:
        return await admit(least, tenant_id, caller, tenants)

    return tenant


Viewer = Annotated[EmbeddedTenant, Depends(_member("viewer"))]
Editor = Annotated[EmbeddedTenant, Depends(_member("editor"))]
Admin = Annotated[EmbeddedTenant, Depends(_member("admin"))]
