"""Users, their roles and their tokens."""

# mypy: disable-error-code="empty-body"

from datetime import date, datetime
from typing import Annotated, get_args

from pydantic import Field

from comporta.api.operations import Area, operation
from comporta.api.operations import Role as Role
from comporta.api.requests import Asked, Before, PageSize, Serial
from comporta.model.i18n import _
from comporta.model.values import Value

_ROLES: tuple[Role, ...] = get_args(Role)
_MOST_DAYS = 3650
Password = Annotated[str, Field(repr=False)]


def weakest(*roles: Role) -> Role:
    return min(roles, key=_ROLES.index)


def role_name(role: Role) -> str:
    """For a sentence, in the reader's language."""
    return {"viewer": _("viewer"), "editor": _("editor"), "admin": _("admin")}[role]


def group_subjects(groups: list[str]) -> list[str]:
    return [f"group:{name}" for name in groups]


class Actor(Value):
    """A user, as a member of one tenant."""

    id: int
    name: str
    role: Role
    groups: list[str] = Field(default_factory=list)
    token_id: int | None = None
    """The API token that they came with, if any."""
    token_expires: datetime | None = None

    def may(self, role: Role) -> bool:
        return _ROLES.index(self.role) >= _ROLES.index(role)


class Member(Value):
    id: int
    name: str
    role: Role | None = None
    """Shown to admins."""
    groups: list[str] | None = None
    """Shown to admins."""


class NewUser(Asked):
    name: str
    role: Role
    password: str | None = Field(default=None, repr=False)
    """Without one the user is a program's, and gets an API token."""
    groups: list[str] = Field(default_factory=list)


class AddedUser(Value):
    user: Member
    token: str | None = None

    def audit_subjects(self) -> list[str]:
        # With the name, which the id no longer tells once the user is removed.
        named = [f"user:{self.user.id}", f"name:{self.user.name}", f"role:{self.user.role}"]
        return named + group_subjects(self.user.groups or [])


class PasswordChange(Asked):
    password: Password
    current: Password


class NewToken(Asked):
    name: str
    role: Role | None = None
    """By default, the caller's own."""
    days: int | None = Field(default=None, ge=1, le=_MOST_DAYS)
    """By default it lasts until it is revoked, or as long as the API token that asks."""


class ApiToken(Value):
    id: int
    name: str
    user_id: int
    user: str
    role: Role
    created_when: datetime
    expires_when: datetime | None
    last_used_when: datetime | None

    def audit_subjects(self) -> list[str]:
        return [f"token:{self.id}"]


class IssuedToken(ApiToken):
    token: str
    """It cannot be seen again."""


class Login(Asked):
    name: str
    password: Password
    cookie: bool = False
    """For a browser: the session goes in a cookie, and not in the reply."""


class Setup(Login):
    code: str


class Membership(Value):
    id: int
    nome: str
    timezone: str
    role: Role
    groups: list[str] = Field(default_factory=list)


class Me(Value):
    id: int
    name: str
    tenants: list[Membership]
    expires_when: datetime | None
    """Of the session or token in use."""


class Session(Value):
    user: Me
    token: str | None = None


class AuditEntry(Value):
    id: int
    at: datetime
    user_id: int | None
    user: str | None
    token_id: int | None
    """The API token, if one was used."""
    address: str
    operation: str
    subjects: list[str]
    sql: str | None
    outcome: str
    """`done`, the kind of problem, or `started` for a long call that has not ended."""


class Access(Area):
    # fmt: off
    @operation("access.list_users", "GET /users", "viewer", "access.users:list_users")
    def users(self) -> list[Member]: ...

    @operation("access.add_user", "POST /users", "admin", "access.users:add_user")
    def add_user(self, asked: NewUser) -> AddedUser:
        """A new user. One of another tenant is added only on the server's own machine."""

    @operation("access.set_user_role", "PUT /users/{user_id}/role", "admin", "access.users:set_role", body="NewRole")
    def set_role(self, user_id: Serial, role: Role) -> Member: ...

    @operation("access.set_user_groups", "PUT /users/{user_id}/groups", "admin",
               "access.users:set_groups", body="NewGroups")
    def set_groups(self, user_id: Serial, groups: list[str]) -> Member:
        """Replaces the user's groups, which tables' access rules name."""

    @operation("access.set_user_password", "PUT /users/{user_id}/password", "admin",
               "access.users:set_password", body="NewPassword")
    def set_password(self, user_id: Serial, password: str) -> None:
        """Of a user of this tenant alone. Ends their sessions and tokens."""

    @operation("access.remove_user", "DELETE /users/{user_id}", "admin", "access.users:remove_user")
    def remove_user(self, user_id: Serial) -> None: ...

    @operation("access.list_tokens", "GET /tokens", "viewer", "access.tokens:list_tokens")
    def tokens(self) -> list[ApiToken]:
        """The caller's own; for an admin, everyone's."""

    # On the server's own machine there is no caller, so `user_id` names the token's user.
    @operation("access.issue_token", "POST /tokens", "viewer", "access.tokens:issue_token")
    def issue_token(self, user_id: int | None, asked: NewToken) -> IssuedToken:
        """For the caller. Shown only here."""

    @operation("access.revoke_token", "DELETE /tokens/{token_id}", "viewer", "access.tokens:revoke_token")
    def revoke_token(self, token_id: Serial) -> list[ApiToken]:
        """Gives it, and those made with it, which end too."""

    @operation("access.list_audit", "GET /audit", "admin", "access.audit:list_audit")
    def audit(self, before: Before = None, limit: PageSize = 50, user: str | None = None,
              operation: str | None = None, subject: str | None = None, outcome: str | None = None,
              since: date | None = None, until: date | None = None) -> list[AuditEntry]:
        """The newest first, of those that fit every filter.

        `subject` is one such as `flow:21`, or a kind such as `flow`. The `outcome` `error` stands for any kind of
        problem. `since` and `until` are days in the tenant's time zone, both included.
        """
