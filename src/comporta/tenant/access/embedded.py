"""The Access of an embedded tenant."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from comporta.api.access import AddedUser, ApiToken, AuditEntry, IssuedToken, Member, NewToken, NewUser, Role
from comporta.api.problems import Problem
from comporta.catalog.access import audit, user_tokens, users
from comporta.catalog.database import CatalogError, Database
from comporta.model.errors import ComportaError, NotAllowedError, NotFoundError, UsageError
from comporta.model.i18n import _
from comporta.tenant.access import members, passwords
from comporta.tenant.access.api_tokens import Parent, issue
from comporta.tenant.access.identity import admit
from comporta.tenant.state import TenantState


@dataclass(frozen=True)
class EmbeddedAccess:
    """The routes see to the least role. Without an actor, it is whoever runs the server's machine."""

    tenant: TenantState
    token: Parent | None = None
    """The API token that the actor came with."""

    @property
    def _database(self) -> Database:
        return self.tenant.catalog.database

    @property
    def _tenant(self) -> int:
        return self.tenant.catalog.tenant

    def users(self) -> list[Member]:
        with self._database.read() as connection:
            found = list(users.members_of(connection, self._tenant).values())
        actor = self.tenant.actor
        return [Member(id=each.id, name=each.name) for each in found] if actor and not actor.may("admin") else found

    def add_user(self, asked: NewUser) -> AddedUser:
        with self.audited("add_user") as subjects:
            self._require_lasting()
            if asked.password is None:
                token = admit(self.tenant.catalog.site, self._tenant, asked.name, asked.role)
                user = next(each for each in self.users() if users.folded(each.name) == users.folded(asked.name))
            else:
                token, hashed = None, passwords.new_hash(asked.password, asked.name)
                sponsored = self.tenant.actor is not None
                with self._database.write() as connection:
                    user = members.enrol(connection, self._tenant, asked.name, asked.role, hashed, sponsored)
            subjects += member_subjects(user)
        return AddedUser(user=user, token=token)

    def add_existing_user(self, name: str, role: Role) -> AddedUser:
        """No route leads here: a tenant's admin cannot tell who holds an account that another tenant made."""
        with self.audited("add_user") as subjects, self._database.write() as connection:
            subjects += member_subjects(user := members.join(connection, self._tenant, name, role))
        return AddedUser(user=user)

    def set_role(self, user_id: int, role: Role) -> Member:
        with self.audited("set_user_role", f"user:{user_id}", f"role:{role}"), self._database.write() as connection:
            user = members.member(connection, self._tenant, user_id)
            if self.tenant.actor and role != "admin":
                members.require_another_admin(connection, self._tenant, user)
            users.update_member(connection, self._tenant, user_id, role)
        return user.model_copy(update={"role": role})

    def set_password(self, user_id: int, password: str) -> None:
        with self.audited("set_user_password", f"user:{user_id}"):
            self._require_lasting()
            if (actor := self.tenant.actor) and actor.id == user_id:
                raise NotAllowedError(
                    _("changing your own password takes the current one."), _("Use: comporta auth password")
                )
            with self._database.read() as connection:
                name = members.member(connection, self._tenant, user_id).name
            hashed = passwords.new_hash(password, name)
            with self._database.write() as connection:
                user = members.member(connection, self._tenant, user_id)
                members.reset_password(connection, user, hashed, by_admin=actor is not None)

    def remove_user(self, user_id: int) -> None:
        with self.audited("remove_user", f"user:{user_id}"), self._database.write() as connection:
            user = members.member(connection, self._tenant, user_id)
            if self.tenant.actor:
                members.require_another_admin(connection, self._tenant, user)
            users.delete_member(connection, self._tenant, user_id)

    def tokens(self) -> list[ApiToken]:
        with self._database.read() as connection:
            return list(filter(self._sees, user_tokens.api_tokens(connection, self._tenant).values()))

    def issue_token(self, user_id: int | None, asked: NewToken) -> IssuedToken:
        actor = self.tenant.actor
        with self.audited("issue_token") as subjects, self._database.write() as connection:
            if (user_id := actor.id if actor else user_id) is None:
                raise UsageError(_("a token belongs to a user."), _("Name one with --user."))
            most = members.member(connection, self._tenant, user_id).role or "viewer"
            issued = issue(connection, self._tenant, user_id, actor.role if actor else most, asked, self.token)
            subjects += [f"user:{user_id}", f"token:{issued.id}"]
        return issued

    def revoke_token(self, token_id: int) -> list[ApiToken]:
        with self.audited("revoke_token", f"token:{token_id}"), self._database.write() as connection:
            known = user_tokens.api_tokens(connection, self._tenant)
            if token_id not in known or not self._sees(known[token_id]):
                raise NotFoundError(
                    _("there is no token {id} for you to revoke.", id=token_id), _("See them with: comporta token list")
                )
            return [known[id] for id in user_tokens.delete_token(connection, token_id)]

    def audit(self, before: int | None, limit: int) -> list[AuditEntry]:
        tenants = [self._tenant] if self.tenant.actor else [self._tenant, audit.NO_TENANT]
        return audit.latest(self._database, tenants, before, limit)

    @contextmanager
    def audited(self, operation: str, *named: str) -> Iterator[list[str]]:
        """Gives the subjects, to be added to. A server audits its requests itself."""
        subjects = list(named)

        def record(outcome: str) -> None:
            if self.tenant.actor is None:
                deed = audit.Deed(operation, "local", outcome, subjects, user_name=_system_user())
                audit.record(self._database, [self._tenant], deed)

        try:
            yield subjects
        except ComportaError as error:
            with suppress(CatalogError):
                record(Problem.of(error).error)
            raise
        record(audit.DONE)

    def _sees(self, token: ApiToken) -> bool:
        """An API token has no hold on its user's stronger ones."""
        if (actor := self.tenant.actor) is None or actor.may("admin"):
            return True
        return token.user_id == actor.id and (not self.token or self.token.id == token.id or actor.may(token.role))

    def _require_lasting(self) -> None:
        if self.token and self.token.expires:
            raise NotAllowedError(
                _("a token that expires cannot add users or set passwords, which would outlast it."),
                _("Log in with your password."),
            )


def member_subjects(user: Member) -> list[str]:
    """With the name, which the id no longer tells once the user is removed."""
    return [f"user:{user.id}", f"name:{user.name}", f"role:{user.role}"]


def _system_user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return None
