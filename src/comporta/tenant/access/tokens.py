"""Listing, issuing and revoking users' API tokens."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from comporta.api.access import Actor, ApiToken, IssuedToken, NewToken, Role, role_name, weakest
from comporta.catalog.access import user_tokens, users
from comporta.catalog.site import Site
from comporta.model.errors import NotAllowedError, NotFoundError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.access import members
from comporta.tenant.access.audit import audited
from comporta.tenant.access.verifiers import new_verifier
from comporta.tenant.state import TenantState

_MOST_TOKENS = 100


def list_tokens(tenant: TenantState) -> list[ApiToken]:
    with tenant.catalog.database.read() as connection:
        known = user_tokens.api_tokens(connection, tenant.catalog.tenant)
    return [each for each in known.values() if _sees(tenant, each)]


def issue_token(tenant: TenantState, user_id: int | None, asked: NewToken) -> IssuedToken:
    actor, site = tenant.actor, tenant.catalog.site
    with audited(tenant, "issue_token") as subjects, tenant.catalog.database.write() as connection:
        if (user_id := actor.id if actor else user_id) is None:
            raise UsageError(_("a token belongs to a user."), advise(_("Name one with --user."), _("Log in as one.")))
        most = members.member(connection, tenant.catalog.tenant, user_id).role or "viewer"
        issued = issue(site, connection, tenant.catalog.tenant, user_id, actor.role if actor else most, asked, actor)
        subjects += [f"user:{user_id}", f"token:{issued.id}"]
    return issued


def revoke_token(tenant: TenantState, token_id: int) -> list[ApiToken]:
    with audited(tenant, "revoke_token", f"token:{token_id}"), tenant.catalog.database.write() as connection:
        known = user_tokens.api_tokens(connection, tenant.catalog.tenant)
        if token_id not in known or not _sees(tenant, known[token_id]):
            raise NotFoundError(
                _("there is no token {id} for you to revoke.", id=token_id),
                advise(_("See them with: comporta token list"), _("It may have been revoked already."), "tokens"),
            )
        return [known[id] for id in user_tokens.delete_token(connection, token_id)]


def _sees(tenant: TenantState, token: ApiToken) -> bool:
    """An API token has no hold on its user's stronger ones."""
    if (actor := tenant.actor) is None or actor.may("admin"):
        return True
    return token.user_id == actor.id and (actor.token_id in (None, token.id) or actor.may(token.role))


def issue(
    site: Site, connection: sa.Connection, tenant: int, user_id: int, most: Role, asked: NewToken, actor: Actor | None
) -> IssuedToken:
    """Makes a token of at most this role. One that the `actor` makes with an API token ends with that one."""
    name, role = asked.name.strip(), asked.role or most
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise UsageError(_("a token's name is one line of up to 100 characters."), _("Say in it what it is for."))
    if weakest(role, most) != role:
        raise NotAllowedError(
            _("a token cannot have a role above {role}, its maker's.", role=role_name(most)), _("Ask for a lower one.")
        )
    parent, latest = (actor.token_id, actor.token_expires) if actor else (None, None)
    expires = datetime.now(UTC) + timedelta(days=asked.days) if asked.days else latest
    if latest and expires and expires > latest:
        raise NotAllowedError(
            _("a token cannot outlast the one that it is made with."),
            _("Ask for fewer days, or log in with your password."),
        )
    known = user_tokens.api_tokens(connection, tenant)
    if parent is not None and parent not in known:
        raise NotAllowedError(
            _("the token in use has just been revoked."),
            advise(_("Log in with: comporta auth login"), _("Log in again.")),
        )
    if sum(each.user_id == user_id for each in known.values()) >= _MOST_TOKENS:
        raise RefusedError(
            _("a user has at most {count} tokens in a tenant.", count=_MOST_TOKENS),
            advise(_("Revoke some with: comporta token revoke"), _("Revoke some first."), "tokens"),
        )
    values = {"tenant_id": tenant, "name": name, "role": role, "expires_when": expires}
    id, token = user_tokens.insert_token(connection, "cpu", user_id, parent_id=parent, **values)
    made = user_tokens.api_tokens(connection, tenant)[id]
    has_password = bool((user := users.find_user(connection, made.user)) and user.password_hash)
    user_tokens.update_token(connection, id, verifier=new_verifier(site, made.user, has_password, token))
    return IssuedToken(**dict(made), token=token)
