"""Logging in and out, and issuing an API token, which through a server is always for the caller."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response

from comporta.api import wire
from comporta.api.access import IssuedToken, Login, Me, NewToken, PasswordChange, Session, Setup
from comporta.catalog.site import Site
from comporta.model.errors import SignedOutError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.server.audit import only_looks
from comporta.server.guard import COOKIE, Served, SignedIn, address_of, authenticate, require_own_page
from comporta.server.routes.operations import Admitted, route
from comporta.tenant.access import sessions
from comporta.tenant.access.identity import describe, identify

router = APIRouter()


@router.post("/auth/login", tags=["access"])
def log_in(asked: Login, tenants: Served, request: Request, response: Response) -> Session:
    """A session opens all of the user's tenants."""
    # A name that is nobody's stays out of the audit log: it is often a password.
    request.state.claimed, request.state.claimed_tenants = sessions.claimed(tenants.site, asked.name)
    if asked.cookie:
        require_own_page(request)
    token = sessions.log_in(tenants.site, asked, address_of(request))
    return _session(tenants.site, token, asked.cookie, request, response)


@router.post("/auth/setup", tags=["access"])
def set_up(asked: Setup, tenants: Served, request: Request, response: Response) -> Session:
    """Makes a tenant's first admin, with the code that `comporta serve` printed, and logs them in."""
    if asked.cookie:
        require_own_page(request)
    token = sessions.set_up(tenants.site, asked, address_of(request))
    return _session(tenants.site, token, asked.cookie, request, response)


@router.get("/auth/me", tags=["access"])
def show_me(caller: SignedIn, tenants: Served) -> Me:
    """With an API token, only its own tenant is listed."""
    return describe(tenants.site, caller)


@router.post("/auth/password", tags=["access"])
def change_password(asked: PasswordChange, caller: SignedIn, tenants: Served, request: Request) -> wire.Done:
    """Ends the user's other sessions."""
    sessions.change_password(tenants.site, caller, asked, address_of(request))
    return wire.Done()


@router.post("/auth/logout", tags=["access"])
def log_out(tenants: Served, request: Request, response: Response) -> wire.Done:
    """Ends the session, unless it has ended already. An API token lasts until it is revoked."""
    try:
        sessions.log_out(tenants.site, authenticate(request))
    except SignedOutError:
        only_looks(request)
    if COOKIE in request.cookies:
        _set_cookie(request, response, "", 0)
    return wire.Done()


@route(router, "issue_token")
def issue_token(tenant: Admitted, asked: NewToken, request: Request) -> IssuedToken:
    issued = tenant.access.issue_token(None, asked)
    request.state.subjects = issued.audit_subjects()
    return issued


def _session(site: Site, token: str, as_cookie: bool, request: Request, response: Response) -> Session:
    if (caller := identify(site, token)) is None or caller.expires is None:
        raise SignedOutError(
            _("you are not logged in to this server."),
            advise(_("Log in with: comporta auth login"), _("Log in again.")),
        )
    request.state.caller = caller
    if as_cookie:
        _set_cookie(request, response, token, int((caller.expires - datetime.now(UTC)).total_seconds()))
    return Session(user=describe(site, caller), token=None if as_cookie else token)


def _set_cookie(request: Request, response: Response, token: str, seconds: int) -> None:
    # A proxy on another machine is not believed about the scheme, but the browser's origin tells it.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, seconds, secure=secure, httponly=True, samesite="strict")
