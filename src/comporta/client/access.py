"""The Access of a remote tenant."""

from dataclasses import dataclass

from comporta.api.access import (
    AddedUser,
    ApiToken,
    AuditEntry,
    IssuedToken,
    Me,
    Member,
    NewPassword,
    NewRole,
    NewToken,
    NewUser,
    Role,
)
from comporta.client.link import Link
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _


@dataclass(frozen=True)
class RemoteAccess:
    link: Link
    base: str
    """The tenant's path."""

    def users(self) -> list[Member]:
        return self.link.get(f"{self.base}/users", list[Member])

    def add_user(self, asked: NewUser) -> AddedUser:
        return self.link.post(f"{self.base}/users", AddedUser, asked)

    def set_role(self, user_id: int, role: Role) -> Member:
        return self.link.ask("PUT", f"{self.base}/users/{user_id}/role", Member, NewRole(role=role))

    def set_password(self, user_id: int, password: str) -> None:
        self.link.tell("PUT", f"{self.base}/users/{user_id}/password", NewPassword(password=password))

    def remove_user(self, user_id: int) -> None:
        self.link.tell("DELETE", f"{self.base}/users/{user_id}")

    def tokens(self) -> list[ApiToken]:
        return self.link.get(f"{self.base}/tokens", list[ApiToken])

    def issue_token(self, user_id: int | None, asked: NewToken) -> IssuedToken:
        if user_id and user_id != self.link.get("/auth/me", Me).id:
            raise NotAllowedError(
                _("through a server, users make only their own tokens."),
                _("Leave out --user, or run it on the server's own machine."),
            )
        return self.link.post(f"{self.base}/tokens", IssuedToken, asked)

    def revoke_token(self, token_id: int) -> list[ApiToken]:
        return self.link.ask("DELETE", f"{self.base}/tokens/{token_id}", list[ApiToken])

    def audit(self, before: int | None, limit: int) -> list[AuditEntry]:
        return self.link.pages(f"{self.base}/audit", list[AuditEntry], limit, lambda each: each.id, before=before)
