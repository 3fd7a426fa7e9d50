"""Users, their roles and their tokens."""

from datetime import datetime
from typing import Annotated, Literal, Protocol, get_args

from pydantic import Field

from comporta.api.requests import Asked
from comporta.model.values import Value

Role = Literal["viewer", "editor", "admin"]
_ROLES: tuple[Role, ...] = get_args(Role)
_MOST_DAYS = 3650
Password = Annotated[str, Field(repr=False)]


def weakest(*roles: Role) -> Role:
    return min(roles, key=_ROLES.index)


class Actor(Value):
    """A user, as a member of one tenant."""

    id: int
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return _ROLES.index(self.role) >= _ROLES.index(role)


class Member(Value):
    id: int
    name: str
    role: Role | None = None
    """Shown to admins."""


class NewUser(Asked):
    name: str
    role: Role
    password: str | None = Field(default=None, repr=False)
    """Without one the user is a program's, and gets an API token."""


class AddedUser(Value):
    user: Member
    token: str | None = None


class NewRole(Asked):
    role: Role


class NewPassword(Asked):
    password: Password


class PasswordChange(NewPassword):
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


class Access(Protocol):
    def users(self) -> list[Member]: ...

    def add_user(self, asked: NewUser) -> AddedUser: ...

    def set_role(self, user_id: int, role: Role) -> Member: ...

    def set_password(self, user_id: int, password: str) -> None: ...

    def remove_user(self, user_id: int) -> None: ...

    def tokens(self) -> list[ApiToken]: ...

    def issue_token(self, user_id: int | None, asked: NewToken) -> IssuedToken:
        """Through a server, for the caller. On the server's own machine, for the user that is named."""

    def revoke_token(self, token_id: int) -> list[ApiToken]:
        """Gives it, and those made with it, which end too."""

    def audit(self, before: int | None, limit: int) -> list[AuditEntry]:
        """The newest first."""
