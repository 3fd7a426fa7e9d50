"""The rules of membership. Each function is a step of its caller's transaction."""

import re
import unicodedata
from collections.abc import Sequence

import sqlalchemy as sa

from comporta.api.access import Member, Role
from comporta.catalog.access import users
from comporta.catalog.access.login_tries import delete_tries
from comporta.catalog.access.user_tokens import delete_all_tokens
from comporta.catalog.access.users import KeptPassword
from comporta.model.errors import ConflictError, NotAllowedError, NotFoundError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences

_NAME = re.compile(r"(?!\d+$)\w[\w.@+-]{0,99}")
_LONGEST_GROUP, _MOST_GROUPS = 100, 100


def enrol(
    connection: sa.Connection, tenant: int, name: str, role: Role, password: KeptPassword | None, sponsored: bool
) -> Member:
    """A new user. One of that name is never taken to be the same person."""
    if not _NAME.fullmatch(name := unicodedata.normalize("NFKC", name)):
        raise UsageError(
            _("a user's name has up to 100 letters, digits and . _ - @ +, and not digits alone."),
            _("Choose another; an e-mail address will do."),
        )
    if users.find_user(connection, name):
        raise ConflictError(
            _("the name {name} is taken.", name=name),
            sentences(
                _("Choose another."),
                advise(
                    _("To share a user between tenants, run 'comporta user add --existing' on the server."),
                    _("Only whoever runs the server can share a user between tenants."),
                ),
            ),
        )
    id = users.insert_user(connection, name, password, sponsored)
    users.insert_member(connection, tenant, id, role)
    return Member(id=id, name=name, role=role, groups=[])


def join(connection: sa.Connection, tenant: int, name: str, role: Role) -> Member:
    """Another tenant's user. Whoever can log in as them gets this tenant too."""
    if (user := users.find_user(connection, name)) is None:
        raise NotFoundError(
            _("no tenant has a user {name}.", name=name),
            advise(_("Leave out --existing to make one."), _("Add them as a new user."), "users"),
        )
    if tenant in (roles := users.roles_of(connection, user.id)):
        raise ConflictError(
            _("{name} is a member already.", name=user.name),
            advise(_("Change their role with: comporta user role"), _("Change their role in the list of members.")),
        )
    if user.sponsored:
        raise RefusedError(
            _("an admin of tenant {id} gave {name} a password, and may log in as them.", id=min(roles), name=user.name),
            advise(
                _("Set a new one first: comporta user password {name} --tenant {id}", id=min(roles), name=user.name),
                _("Have an admin of their tenant set a new one first."),
            ),
        )
    users.insert_member(connection, tenant, user.id, role)
    return Member(id=user.id, name=user.name, role=role, groups=[])


def put_in_groups(connection: sa.Connection, tenant: int, user: Member, groups: Sequence[str]) -> Member:
    """Replaces the user's groups. Like users' names, theirs ignore letter case."""
    names = {users.folded(name): unicodedata.normalize("NFKC", name).strip() for name in groups}
    if not all(0 < len(name) <= _LONGEST_GROUP and name.isprintable() and "," not in name for name in names.values()):
        raise UsageError(
            _("a group's name is one line of 1 to {count} characters, with no comma.", count=_LONGEST_GROUP),
            _("Give each group by itself."),
        )
    if len(names) > _MOST_GROUPS:
        raise UsageError(_("a user is in at most {count} groups.", count=_MOST_GROUPS), _("Give fewer."))
    kept = [names[key] for key in sorted(names)]
    users.update_member(connection, tenant, user.id, group_names=kept)
    return user.model_copy(update={"groups": kept})


def member(connection: sa.Connection, tenant: int, user_id: int) -> Member:
    if (found := users.members_of(connection, tenant).get(user_id)) is None:
        raise NotFoundError(
            _("the tenant has no user {name}.", name=user_id),
            advise(_("See them with: comporta user list"), _("They may have been removed."), "users"),
        )
    return found


def require_another_admin(connection: sa.Connection, tenant: int, leaving: Member) -> None:
    if [each for each in users.members_of(connection, tenant).values() if each.role == "admin"] == [leaving]:
        raise RefusedError(
            _("{name} is the tenant's last admin.", name=leaving.name), _("Make another user an admin first.")
        )


def reset_password(connection: sa.Connection, user: Member, password: KeptPassword, by_admin: bool) -> None:
    """The account may have been in other hands, so every session and token of it ends."""
    if by_admin and len(users.roles_of(connection, user.id)) > 1:
        raise NotAllowedError(
            _("the password of {name} is not this tenant's to set.", name=user.name),
            advise(
                _("Have 'comporta user password' run on the server's own machine."),
                _("Only whoever runs the server can change it."),
            ),
        )
    users.replace_password(connection, user.id, password, sponsored=by_admin)
    delete_all_tokens(connection, user.id)
    delete_tries(connection, user.name)
