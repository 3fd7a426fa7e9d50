import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from comporta.catalog import presence
from comporta.catalog.database import REVISION, Database
from comporta.catalog.schema import upgrade

_DEFINITIONS = {
    "sqlite": "SELECT name, sql FROM sqlite_master",
    "postgresql": """
        SELECT table_name, concat_ws(' ', ordinal_position, column_name, udt_name, character_maximum_length,
                                     is_nullable, column_default, is_identity, collation_name)
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION ALL SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
                  WHERE connamespace = 'public'::regnamespace
        UNION ALL SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION ALL SELECT sequencename, data_type::text FROM pg_sequences""",
}


def contents(connection):
    """As the database itself tells them, with every row."""
    found = connection.exec_driver_sql(_DEFINITIONS[connection.dialect.name])
    definitions = sorted((name, sorted(line.strip(", ") for line in str(sql).splitlines())) for name, sql in found)
    names = sa.inspect(connection).get_table_names()
    return definitions, {name: connection.exec_driver_sql(f'SELECT * FROM "{name}"').all() for name in names}


@pytest.mark.parametrize("older", ["0001", "head"])
def test_a_new_catalog_is_the_same_as_one_that_was_migrated(tmp_path, catalog, older):
    place = catalog or tmp_path / "catalog.sqlite"
    with closing(Database(place)) as database, database.write() as connection:
        new = contents(connection)
        (made := sa.MetaData()).reflect(connection)
        made.drop_all(connection)
        upgrade(connection, older)
    with closing(Database(place)) as database, database.read() as connection:
        assert contents(connection) == new
    assert new[1]["alembic_version"] == [(REVISION,)]


@pytest.mark.parametrize("shared_locks", [True, False])
def test_those_who_ask_at_once_do_not_take_each_other_for_the_holder(tmp_path, monkeypatch, shared_locks):
    if not shared_locks:
        monkeypatch.setattr(presence, "_is_held", lambda _lock: None)
    files = presence.FilePresence(tmp_path / "work")
    with files.shown("alive"), ThreadPoolExecutor(4) as pool:
        (files.folder / "dead.lock").touch()
        assert (
            list(pool.map(files.is_shown, ["alive", "dead", "dead", "never"] * 25)) == [True, False, False, False] * 25
        )


def test_a_newer_catalog_is_refused(offline):
    with closing(sqlite3.connect(offline.root / ".lumo/catalog.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    offline("status", code=9)
    assert "newer Comporta" in offline.errors


def test_a_damaged_catalog_is_named(offline):
    (offline.root / ".lumo/catalog.sqlite").write_bytes(b"not a database" * 100)
    offline("status", code=9)
    assert "catalog.sqlite failed" in offline.errors
