"""Listing, adding, changing and removing a tenant's users. With no actor, the caller runs the server's machine."""

from comporta.api.access import AddedUser, Member, NewUser, Role
from comporta.catalog.access import users
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.tenant.access import members, passwords
from comporta.tenant.access.audit import audited
from comporta.tenant.access.identity import admit
from comporta.tenant.state import TenantState


def list_users(tenant: TenantState) -> list[Member]:
    with tenant.catalog.database.read() as connection:
        found = list(users.members_of(connection, tenant.catalog.tenant).values())
    return found if tenant.by_admin else [Member(id=each.id, name=each.name) for each in found]


def add_user(tenant: TenantState, asked: NewUser) -> AddedUser:
    with audited(tenant, "add_user") as subjects:
        _require_lasting(tenant)
        if asked.password is None:
            token = admit(tenant.catalog.site, tenant.catalog.tenant, asked.name, asked.role)
            user = next(each for each in list_users(tenant) if users.folded(each.name) == users.folded(asked.name))
        else:
            token, hashed = None, passwords.new_hash(asked.password, asked.name)
            sponsored = tenant.actor is not None
            with tenant.catalog.database.write() as connection:
                user = members.enrol(connection, tenant.catalog.tenant, asked.name, asked.role, hashed, sponsored)
        added = AddedUser(user=user, token=token)
        subjects += added.audit_subjects()
    return added


def add_existing_user(tenant: TenantState, name: str, role: Role) -> AddedUser:
    """No route leads here: a tenant's admin cannot tell who holds an account that another tenant made."""
    with audited(tenant, "add_user") as subjects, tenant.catalog.database.write() as connection:
        added = AddedUser(user=members.join(connection, tenant.catalog.tenant, name, role))
        subjects += added.audit_subjects()
    return added


def set_role(tenant: TenantState, user_id: int, role: Role) -> Member:
    subjects = f"user:{user_id}", f"role:{role}"
    with audited(tenant, "set_user_role", *subjects), tenant.catalog.database.write() as connection:
        user = members.member(connection, tenant.catalog.tenant, user_id)
        if tenant.actor and role != "admin":
            members.require_another_admin(connection, tenant.catalog.tenant, user)
        users.update_member(connection, tenant.catalog.tenant, user_id, role)
    return user.model_copy(update={"role": role})


def set_password(tenant: TenantState, user_id: int, password: str) -> None:
    with audited(tenant, "set_user_password", f"user:{user_id}"):
        _require_lasting(tenant)
        if (actor := tenant.actor) and actor.id == user_id:
            raise NotAllowedError(
                _("changing your own password takes the current one."), _("Use: comporta auth password")
            )
        with tenant.catalog.database.read() as connection:
            name = members.member(connection, tenant.catalog.tenant, user_id).name
        hashed = passwords.new_hash(password, name)
        with tenant.catalog.database.write() as connection:
            user = members.member(connection, tenant.catalog.tenant, user_id)
            members.reset_password(connection, user, hashed, by_admin=actor is not None)


def remove_user(tenant: TenantState, user_id: int) -> None:
    with audited(tenant, "remove_user", f"user:{user_id}"), tenant.catalog.database.write() as connection:
        user = members.member(connection, tenant.catalog.tenant, user_id)
        if tenant.actor:
            members.require_another_admin(connection, tenant.catalog.tenant, user)
        users.delete_member(connection, tenant.catalog.tenant, user_id)


def _require_lasting(tenant: TenantState) -> None:
    if tenant.actor and tenant.actor.token_expires:
        raise NotAllowedError(
            _("a token that expires cannot add users or set passwords, which would outlast it."),
            _("Log in with your password."),
        )
