import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

import comporta
from comporta.catalog import presence
from comporta.catalog.database import Database
from comporta.catalog.site import Site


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
    assert "newer Comporta: it has format 9999" in offline.errors


def test_a_damaged_catalog_is_named(offline):
    (offline.root / ".lumo/catalog.sqlite").write_bytes(b"not a database" * 100)
    offline("status", code=9)
    assert "catalog.sqlite failed" in offline.errors


def test_a_catalog_that_becomes_newer_while_it_is_open_is_not_written(either):
    either.ready("SELECT 1 AS id")
    with comporta.open_workspace(either.root) as workspace, closing(Site(either.root / ".lumo")) as site:
        workspace.run(1)
        with site.database.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        version = either.delta().version()
        with pytest.raises(comporta.ComportaError, match="newer Comporta"):
            workspace.run(1)
    assert either.delta().version() == version


def test_a_connection_that_is_used_again_keeps_nothing_of_its_last_use(tmp_path):
    with closing(Database(tmp_path / "catalog.sqlite")) as database:
        database.change(sa.text("CREATE TABLE t (id)"))

        def cut_short():
            with database.write() as connection:
                connection.exec_driver_sql("INSERT INTO t VALUES (1)")
                raise KeyError

        with pytest.raises(KeyError):
            cut_short()
        with database.read() as connection:
            connection.exec_driver_sql("BEGIN")
            connection.exec_driver_sql("INSERT INTO t VALUES (2)")
        with database.read() as connection:
            connection.execution_options(yield_per=1)
        with database.write() as connection:
            assert "yield_per" not in connection.get_execution_options()
        with database.read() as again:
            assert again is connection
        with closing(sqlite3.connect(tmp_path / "catalog.sqlite", timeout=0)) as other, other:
            other.execute("INSERT INTO t VALUES (3)")
        assert database.column(sa.text("SELECT id FROM t")) == [3]
    assert [path.name for path in tmp_path.iterdir()] == ["catalog.sqlite"]


def test_a_query_that_outlives_its_catalog_leaves_no_connection_to_the_old_file(tmp_path):
    old = Database(tmp_path / "catalog.sqlite")
    with old.read():
        old.close()
    assert [path.name for path in tmp_path.iterdir()] == ["catalog.sqlite"]


def test_closing_a_catalog_closes_every_idle_connection_to_its_file(tmp_path):
    with closing(Database(tmp_path / "catalog.sqlite")):
        Database(tmp_path / "catalog.sqlite").close()
        assert [path.name for path in tmp_path.iterdir()] == ["catalog.sqlite"]
