"""Listing, adding, changing and removing a tenant's users. With no actor, the caller runs the server's machine."""

from comporta.api.access import Actor, AddedUser, Member, NewUser, Role, group_subjects
from comporta.catalog.access import users
from comporta.model.errors import NotAllowedError, NotFoundError, suggestion
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.access import members, passwords
from comporta.tenant.access.audit import audited
from comporta.tenant.access.identity import admit
from comporta.tenant.state import TenantState


def list_users(tenant: TenantState) -> list[Member]:
    with tenant.catalog.database.read() as connection:
        found = list(users.members_of(connection, tenant.catalog.tenant).values())
    return found if tenant.by_admin else [Member(id=each.id, name=each.name) for each in found]


def actor_of(tenant: TenantState, name: str) -> Actor:
    """The member of this name, with their role and groups. The caller checks who may see as another."""
    with tenant.catalog.database.read() as connection:
        known = {users.folded(each.name): each for each in users.members_of(connection, tenant.catalog.tenant).values()}
    if (found := known.get(users.folded(name))) is None:
        raise NotFoundError(
            _("the tenant has no user {name}.", name=name) + suggestion(name, [each.name for each in known.values()]),
            advise(_("See them with: comporta user list"), _("They may have been removed."), "users"),
        )
    return Actor(**dict(found))


def add_user(tenant: TenantState, asked: NewUser) -> AddedUser:
    with audited(tenant, "add_user") as subjects:
        _require_lasting(tenant)
        if asked.password is None:
            token = admit(tenant.catalog.site, tenant.catalog.tenant, asked.name, asked.role, asked.groups)
            user = next(each for each in list_users(tenant) if users.folded(each.name) == users.folded(asked.name))
        else:
            token, kept = None, passwords.to_keep(tenant.catalog.site, asked.password, asked.name)
            sponsored = tenant.actor is not None
            with tenant.catalog.database.write() as connection:
                user = members.enrol(connection, tenant.catalog.tenant, asked.name, asked.role, kept, sponsored)
                user = members.put_in_groups(connection, tenant.catalog.tenant, user, asked.groups)
        added = AddedUser(user=user, token=token)
        subjects += added.audit_subjects()
    return added


def add_existing_user(tenant: TenantState, name: str, role: Role, groups: list[str]) -> AddedUser:
    """No route leads here: a tenant's admin cannot tell who holds an account that another tenant made."""
    with audited(tenant, "add_user") as subjects, tenant.catalog.database.write() as connection:
        user = members.join(connection, tenant.catalog.tenant, name, role)
        added = AddedUser(user=members.put_in_groups(connection, tenant.catalog.tenant, user, groups))
        subjects += added.audit_subjects()
    return added


def set_role(tenant: TenantState, user_id: int, role: Role) -> Member:
    subjects = f"user:{user_id}", f"role:{role}"
    with audited(tenant, "set_user_role", *subjects), tenant.catalog.database.write() as connection:
        user = members.member(connection, tenant.catalog.tenant, user_id)
        if tenant.actor and role != "admin":
            members.require_another_admin(connection, tenant.catalog.tenant, user)
        users.update_member(connection, tenant.catalog.tenant, user_id, role=role)
    return user.model_copy(update={"role": role})


def set_groups(tenant: TenantState, user_id: int, groups: list[str]) -> Member:
    subjects = f"user:{user_id}", *group_subjects(groups)
    with audited(tenant, "set_user_groups", *subjects), tenant.catalog.database.write() as connection:
        user = members.member(connection, tenant.catalog.tenant, user_id)
        return members.put_in_groups(connection, tenant.catalog.tenant, user, groups)


def set_password(tenant: TenantState, user_id: int, password: str) -> None:
    with audited(tenant, "set_user_password", f"user:{user_id}"):
        _require_lasting(tenant)
        if (actor := tenant.actor) and actor.id == user_id:
            raise NotAllowedError(
                _("changing your own password takes the current one."),
                advise(_("Use: comporta auth password"), _("Change it on your account's page.")),
            )
        with tenant.catalog.database.read() as connection:
            name = members.member(connection, tenant.catalog.tenant, user_id).name
        kept = passwords.to_keep(tenant.catalog.site, password, name)
        with tenant.catalog.database.write() as connection:
            user = members.member(connection, tenant.catalog.tenant, user_id)
            members.reset_password(connection, user, kept, by_admin=actor is not None)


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
