"""The environment variables that a site's credentials name, or named, as their passwords."""

from collections.abc import Collection

import sqlalchemy as sa

from comporta.catalog.database import Database
from comporta.catalog.schema.core import password_names as table

_ALL = table.select().order_by(table.c.id)


def named(database: Database) -> list[tuple[int, str]]:
    """Each tenant and variable name, in the order in which they were first named."""
    return [(row.tenant_id, row.name) for row in database.rows(_ALL)]


def change(database: Database, tenant: int, added: Collection[str], freed: Collection[str]) -> None:
    own = table.c.tenant_id == tenant
    with database.write() as connection:
        connection.execute(table.delete().where(own, table.c.name.in_(freed)))
        for name in sorted(set(added) - set(connection.scalars(sa.select(table.c.name).where(own)))):
            connection.execute(table.insert().values(tenant_id=tenant, name=name))
