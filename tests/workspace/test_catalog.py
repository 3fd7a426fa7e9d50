import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import comporta
from comporta.catalog import presence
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
