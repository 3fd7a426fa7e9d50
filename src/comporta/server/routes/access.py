"""A tenant's users, API tokens and audit log."""

from fastapi import APIRouter, Request

from comporta.api import wire
from comporta.api.access import (
    AddedUser,
    ApiToken,
    AuditEntry,
    IssuedToken,
    Member,
    NewPassword,
    NewRole,
    NewToken,
    NewUser,
)
from comporta.server.guard import Admin, SignedIn, Viewer
from comporta.server.parameters import TENANT, Before, PageSize, PathSerial
from comporta.tenant.access.embedded import EmbeddedAccess, member_subjects

router = APIRouter(tags=["access"])
_USER = TENANT + "/users/{user_id}"


@router.get(TENANT + "/users")
def list_users(tenant: Viewer) -> list[Member]:
    return tenant.access.users()


@router.post(TENANT + "/users")
def add_user(tenant: Admin, caller: SignedIn, asked: NewUser, request: Request) -> AddedUser:
    """A new user. One of another tenant is added only on the server's own machine."""
    added = EmbeddedAccess(tenant.state, caller.api_token).add_user(asked)
    request.state.subjects = member_subjects(added.user)
    return added


@router.put(_USER + "/role")
def set_user_role(tenant: Admin, user_id: PathSerial, asked: NewRole, request: Request) -> Member:
    request.state.subjects = [f"role:{asked.role}"]
    return tenant.access.set_role(user_id, asked.role)


@router.put(_USER + "/password")
def set_user_password(tenant: Admin, caller: SignedIn, user_id: PathSerial, asked: NewPassword) -> wire.Done:
    """Of a user of this tenant alone. Ends their sessions and tokens."""
    EmbeddedAccess(tenant.state, caller.api_token).set_password(user_id, asked.password)
    return wire.Done()


@router.delete(_USER)
def remove_user(tenant: Admin, user_id: PathSerial) -> wire.Done:
    tenant.access.remove_user(user_id)
    return wire.Done()


@router.get(TENANT + "/tokens")
def list_tokens(tenant: Viewer, caller: SignedIn) -> list[ApiToken]:
    """The caller's own; for an admin, everyone's."""
    return EmbeddedAccess(tenant.state, caller.api_token).tokens()


@router.post(TENANT + "/tokens")
def issue_token(tenant: Viewer, caller: SignedIn, asked: NewToken, request: Request) -> IssuedToken:
    """For the caller. Shown only here."""
    issued = EmbeddedAccess(tenant.state, caller.api_token).issue_token(None, asked)
    request.state.subjects = [f"token:{issued.id}"]
    return issued


@router.delete(TENANT + "/tokens/{token_id}")
def revoke_token(tenant: Viewer, caller: SignedIn, token_id: PathSerial, request: Request) -> list[ApiToken]:
    """Gives it, and those made with it, which end too."""
    revoked = EmbeddedAccess(tenant.state, caller.api_token).revoke_token(token_id)
    request.state.subjects = [f"token:{each.id}" for each in revoked]
    return revoked


@router.get(TENANT + "/audit")
def list_audit(tenant: Admin, before: Before = None, limit: PageSize = 50) -> list[AuditEntry]:
    """The newest first."""
    return tenant.access.audit(before, limit)
