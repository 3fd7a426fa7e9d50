"""Listing, issuing and revoking users' API tokens."""

from comporta.api.access import ApiToken, IssuedToken, NewToken
from comporta.catalog.access import user_tokens
from comporta.model.errors import NotFoundError, UsageError
from comporta.model.i18n import _
from comporta.tenant.access import members
from comporta.tenant.access.api_tokens import Parent, issue
from comporta.tenant.access.audit import audited
from comporta.tenant.state import TenantState


def list_tokens(tenant: TenantState) -> list[ApiToken]:
    with tenant.catalog.database.read() as connection:
        known = user_tokens.api_tokens(connection, tenant.catalog.tenant)
    return [each for each in known.values() if _sees(tenant, each)]


def issue_token(tenant: TenantState, user_id: int | None, asked: NewToken) -> IssuedToken:
    actor = tenant.actor
    parent = Parent(actor.token_id, actor.token_expires) if actor and actor.token_id is not None else None
    with audited(tenant, "issue_token") as subjects, tenant.catalog.database.write() as connection:
        if (user_id := actor.id if actor else user_id) is None:
            raise UsageError(_("a token belongs to a user."), _("Name one with --user."))
        most = members.member(connection, tenant.catalog.tenant, user_id).role or "viewer"
        issued = issue(connection, tenant.catalog.tenant, user_id, actor.role if actor else most, asked, parent)
        subjects += [f"user:{user_id}", f"token:{issued.id}"]
    return issued


def revoke_token(tenant: TenantState, token_id: int) -> list[ApiToken]:
    with audited(tenant, "revoke_token", f"token:{token_id}"), tenant.catalog.database.write() as connection:
        known = user_tokens.api_tokens(connection, tenant.catalog.tenant)
        if token_id not in known or not _sees(tenant, known[token_id]):
            raise NotFoundError(
                _("there is no token {id} for you to revoke.", id=token_id), _("See them with: comporta token list")
            )
        return [known[id] for id in user_tokens.delete_token(connection, token_id)]


def _sees(tenant: TenantState, token: ApiToken) -> bool:
    """An API token has no hold on its user's stronger ones."""
    if (actor := tenant.actor) is None or actor.may("admin"):
        return True
    return token.user_id == actor.id and (actor.token_id in (None, token.id) or actor.may(token.role))
