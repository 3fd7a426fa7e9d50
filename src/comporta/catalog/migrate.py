"""Makes a new catalog's tables, and brings an older one's up to date."""

import pkgutil
from importlib import import_module

import sqlalchemy as sa

from comporta.catalog import schema
from comporta.catalog.schema.base import metadata

_STAMP = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def all_tables() -> list[sa.Table]:
    """Every table, each after those that it refers to."""
    for module in pkgutil.iter_modules(schema.__path__):
        import_module(f"{schema.__name__}.{module.name}")
    return metadata.sorted_tables


def create(connection: sa.Connection, revision: str) -> None:
    """Makes the tables without Alembic, which is slow to import. A test compares them with migrated catalogs."""
    metadata.create_all(connection, all_tables(), checkfirst=False)
    _STAMP.create(connection, checkfirst=True)
    connection.execute(_STAMP.insert().values(version_num=revision))


def upgrade(connection: sa.Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "comporta.catalog:migrations")
    command.upgrade(config, revision)
