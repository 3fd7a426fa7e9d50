"""The format that a table carries."""

import json
import shutil

import pytest

from tests.support.desks import publish, published
from tests.support.project import invoke

MARK = "comporta.format=1"


def mark(project):
    return project.delta().metadata().description


@pytest.mark.on_disk
def test_the_mark_outlasts_every_rewrite_and_a_restore(offline, tmp_path, monkeypatch):
    monkeypatch.setattr("comporta.warehouse.commit._CHECKPOINT_EVERY", 2)
    published(offline)
    assert (mark(offline), offline.delta().version()) == (MARK, 0)
    offline.flow("SELECT 4::bigint AS id, 40 AS v, now()::timestamp AS at", "Incremental", "ID")
    offline.run(None, "--push", "--accept", "extra-rows")
    offline("table", "truncate", "table:1")
    offline("clone", "flow:1")
    offline.run(flow=2)
    publish(offline, 2, "--copy-data")
    offline("backup", tmp_path / "backup")
    shutil.rmtree(offline.root / ".lumo")
    assert invoke("restore", tmp_path / "backup", offline.root)[0] == 0
    assert (mark(offline), offline.ids(), offline.types()["ID"]) == (MARK, [4], "long")


def test_a_newer_format_is_neither_read_nor_written(offline):
    offline.ready("SELECT 1 AS id")
    offline.run()
    offline.delta().alter.set_table_description("comporta.format=3")
    for command in (
        *(["flow", verb, "flow:1"] for verb in ("run", "verify", "undo")),
        *(["table", verb, "table:1"] for verb in ("preview", "history", "truncate", "maintain")),
        ["sql", "FROM table_1"],
    ):
        offline(*command, code=9)
        assert "table:1 is in format 3" in offline.errors
        assert "Upgrade Comporta" in offline.errors
    assert (offline.delta().version(), offline.ids()) == (1, [1])


@pytest.mark.on_disk
def test_a_table_with_no_mark_is_of_the_first_format(offline):
    offline.ready("SELECT 1 AS id")
    offline.run()
    entry = offline.location() / f"_delta_log/{0:020}.json"
    entry.write_text(entry.read_text().replace(json.dumps(MARK), "null"))
    assert mark(offline) is None
    assert offline.run()["deleted"] == 1
