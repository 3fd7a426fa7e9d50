import sqlite3
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from comporta.catalog import tables
from comporta.catalog.database import Database


def test_the_migrations_build_todays_tables(tmp_path):
    with closing(Database(tmp_path / "catalog.sqlite")) as database, database.read() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_a_newer_catalog_is_refused(offline):
    with closing(sqlite3.connect(offline.root / ".lumo/catalog.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    offline("status", code=9)
    assert "newer Comporta" in offline.errors


def test_a_damaged_catalog_is_named(offline):
    (offline.root / ".lumo/catalog.sqlite").write_bytes(b"not a database" * 100)
    offline("status", code=9)
    assert "catalog.sqlite failed" in offline.errors
