"""The recent tries at a password that failed, or are under way. Each function is a step of a transaction."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from comporta.catalog.access.tokens import token_digest
from comporta.catalog.access.users import folded
from comporta.catalog.schema.access import login_tries


class Try(NamedTuple):
    when: datetime
    same_name: bool
    same_address: bool


def tries_since(connection: sa.Connection, since: datetime, name: str, address: str) -> list[Try]:
    """The tries with this name or from this address, the oldest first."""
    same = login_tries.c.name_digest == token_digest(folded(name)), login_tries.c.address == address
    query = sa.select(login_tries.c.tried_when, *same).where(login_tries.c.tried_when > since, sa.or_(*same))
    return [Try(*row) for row in connection.execute(query.order_by(login_tries.c.tried_when))]


def insert_try(connection: sa.Connection, when: datetime, name: str, address: str, kept_since: datetime) -> None:
    connection.execute(login_tries.delete().where(login_tries.c.tried_when <= kept_since))
    row = {"name_digest": token_digest(folded(name)), "address": address, "tried_when": when}
    connection.execute(login_tries.insert().values(row))


def delete_tries(connection: sa.Connection, name: str, address: str | None = None) -> None:
    """Forgets the tries with this name, from one address or from all."""
    tries = login_tries.delete().filter_by(name_digest=token_digest(folded(name)))
    connection.execute(tries if address is None else tries.filter_by(address=address))
