"""Who holds a token."""

from dataclasses import dataclass

import sqlalchemy as sa

from comporta.api.access import Role
from comporta.catalog.site import Site
from comporta.catalog.tables.access import members, tokens, users
from comporta.catalog.tokens import new_token, token_digest


@dataclass(frozen=True)
class Caller:
    id: int
    name: str
    roles: dict[int, Role]
    """By tenant."""


def identify(site: Site, token: str) -> Caller | None:
    query = sa.select(users.c.id, users.c.name, members.c.tenant_id, members.c.role).select_from(
        tokens.join(users).join(members)
    )
    with site.database.read() as connection:
        rows = connection.execute(query.where(tokens.c.digest == token_digest(token))).all()
    return Caller(rows[0].id, rows[0].name, {row.tenant_id: row.role for row in rows}) if rows else None


def admit(site: Site, tenant: int, name: str, role: Role) -> str:
    """Make a user without a password, and give a token of theirs."""
    token = new_token("cpu")
    with site.database.write() as connection:
        id = connection.execute(users.insert().values(name=name).returning(users.c.id)).scalar_one()
        connection.execute(members.insert().values(user_id=id, tenant_id=tenant, role=role))
        connection.execute(tokens.insert().values(user_id=id, digest=token_digest(token)))
    return token
