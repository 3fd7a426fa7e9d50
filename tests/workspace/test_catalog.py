import pkgutil
import sqlite3
from contextlib import closing
from importlib import import_module

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from comporta.catalog import tables
from comporta.catalog.database import REVISION, Database
from comporta.catalog.tables.base import metadata


def test_the_migrations_build_todays_tables(tmp_path, catalog):
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    with closing(Database(catalog or tmp_path / "catalog.sqlite")) as database, database.read() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


def test_a_newer_catalog_is_refused(offline):
    with closing(sqlite3.connect(offline.root / ".lumo/catalog.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    offline("status", code=9)
    assert "newer Comporta" in offline.errors


def test_a_damaged_catalog_is_named(offline):
    (offline.root / ".lumo/catalog.sqlite").write_bytes(b"not a database" * 100)
    offline("status", code=9)
    assert "catalog.sqlite failed" in offline.errors
