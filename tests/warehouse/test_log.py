"""A log that was opened is used again, for just as long as it is the table's newest."""

import shutil

import pytest

from comporta.warehouse.snapshot import load_delta, open_snapshot
from comporta.warehouse.storage import Storage

pytestmark = pytest.mark.on_disk


@pytest.fixture
def loaded(offline):
    offline.ready("SELECT id, {V} AS v FROM range({V}) AS t(id)", "Incremental", "V", ["ID"])
    offline.run(None, "--var", "V=1")
    return offline


def test_a_run_opens_its_table_once(loaded, monkeypatch):
    loaded("table", "maintain", "table:1")
    opened, target = [], "comporta.warehouse.snapshot.load_delta"
    monkeypatch.setattr(target, lambda *place: opened.append(place) or load_delta(*place))
    assert loaded.run(None, "--var", "V=2")["updated"] == 1
    assert len(opened) == 1


def test_a_new_version_a_removal_and_a_table_made_anew_are_seen(loaded):
    storage = Storage.local(loaded.location().parent)

    def seen():
        snapshot = open_snapshot(storage, 1)
        return snapshot.version, len(snapshot.rows)

    assert seen() == (0, 1)
    shutil.rmtree(loaded.location())
    loaded.run(None, "--var", "V=2")
    assert seen() == (0, 2)
    loaded.run(None, "--var", "V=3")
    assert seen() == (1, 3)
    shutil.rmtree(loaded.location())
    assert seen() == (None, 0)
