"""The rules for making an API token."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.access import IssuedToken, NewToken, Role, weakest
from comporta.catalog.access.user_tokens import api_tokens, insert_token
from comporta.model.errors import NotAllowedError, RefusedError, UsageError
from comporta.model.i18n import _

_MOST_TOKENS = 100


class Parent(NamedTuple):
    """The API token with which another is made."""

    id: int
    expires: datetime | None


def issue(
    connection: sa.Connection, tenant: int, user_id: int, most: Role, asked: NewToken, parent: Parent | None
) -> IssuedToken:
    name, role = asked.name.strip(), asked.role or most
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise UsageError(_("a token's name is one line of up to 100 characters."), _("Say in it what it is for."))
    if weakest(role, most) != role:
        raise NotAllowedError(
            _("a token cannot have a role above {role}, its maker's.", role=most), _("Ask for a lower one.")
        )
    latest = parent.expires if parent else None
    expires = datetime.now(UTC) + timedelta(days=asked.days) if asked.days else latest
    if latest and expires and expires > latest:
        raise NotAllowedError(
            _("a token cannot outlast the one that it is made with."),
            _("Ask for fewer days, or log in with your password."),
        )
    known = api_tokens(connection, tenant)
    if parent and parent.id not in known:
        raise NotAllowedError(_("the token in use has just been revoked."), _("Log in with: comporta auth login"))
    if sum(each.user_id == user_id for each in known.values()) >= _MOST_TOKENS:
        raise RefusedError(
            _("a user has at most {count} tokens in a tenant.", count=_MOST_TOKENS),
            _("Revoke some with: comporta token revoke"),
        )
    values = {"tenant_id": tenant, "name": name, "role": role, "expires_when": expires}
    id, token = insert_token(connection, "cpu", user_id, parent_id=parent.id if parent else None, **values)
    return IssuedToken(**dict(api_tokens(connection, tenant)[id]), token=token)
