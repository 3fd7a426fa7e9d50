"""Who calls, and what they may do. A route names the least role that it needs by the type of its tenant."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from comporta.api.access import Actor, Role
from comporta.model.errors import NotAllowedError, SignedOutError
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID
from comporta.tenant.access.identity import Caller, identify
from comporta.tenant.embedded import EmbeddedTenant
from comporta.tenant.estates import Estates

TENANT = "/tenants/{tenant_id}"
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
PathSerial = Annotated[int, Path(ge=1, le=2**62)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _estates(request: Request) -> Estates:
    estates: Estates = request.app.state.estates
    return estates


Served = Annotated[Estates, Depends(_estates)]


def _signed_in(estates: Served, bearer: Bearer) -> Caller:
    if bearer and (caller := identify(estates.site, bearer.credentials)):
        return caller
    raise SignedOutError(_("you are not logged in to this server."), _("Log in with: comporta auth login"))


SignedIn = Annotated[Caller, Depends(_signed_in)]


def _member(least: Role) -> Callable[..., EmbeddedTenant]:
    def tenant(tenant_id: PathId, caller: SignedIn, estates: Served) -> EmbeddedTenant:
        if (role := caller.roles.get(tenant_id)) is None:
            raise NotAllowedError(
                _("{name} is no member of tenant {id}.", name=caller.name, id=tenant_id),
                _("See your tenants with: comporta tenants list"),
            )
        actor = Actor(id=caller.id, name=caller.name, role=role)
        if not actor.may(least):
            raise NotAllowedError(
                _("this needs the role {needed}, and {name} has {role}.", needed=least, name=caller.name, role=role),
                _("Ask an admin of the tenant."),
            )
        return EmbeddedTenant(replace(estates.get(tenant_id), actor=actor))

    return tenant


Viewer = Annotated[EmbeddedTenant, Depends(_member("viewer"))]
Editor = Annotated[EmbeddedTenant, Depends(_member("editor"))]
Admin = Annotated[EmbeddedTenant, Depends(_member("admin"))]
