"""Which pairs of load type and write mode are allowed, and when a change to them is."""

import pytest

from tests.loads.doubts import stopped_then_accepted
from tests.support.project import counts

SQL = "SELECT * FROM (VALUES (1, 1, date '2026-01-01'), (1, 2, date '2026-01-02')) AS t(id, line, day)"


def errors(project, *command):
    return [issue for issue in project.issues(*command, code=8) if issue["severity"] == "error"]


@pytest.mark.parametrize(
    ("load_type", "mode", "reason"),
    [
        ("Total", "replace_window", "no window"),
        ("Total", "upsert", "misses deletions"),
        ("Total", "append", "duplicates"),
        ("Temporal", "replace_all", "erases history"),
        ("Temporal", "append", "duplicates"),
        ("Incremental", "replace_all", "erases history"),
        ("Incremental", "replace_window", "no window"),
    ],
)
def test_a_refused_pair_gives_its_reason_at_its_line(offline, load_type, mode, reason):
    offline.table("ID")
    lines = offline.flow(SQL, load_type, "DAY", write_mode=mode).read_text().splitlines()
    [issue] = errors(offline, "lint")
    assert reason in issue["message"]
    assert lines[issue["line"] - 1] == f"write_mode: {mode}"
    assert errors(offline, "push") == [issue]
    assert offline("list", "flow", "--remote")["matched"] == 0


@pytest.mark.parametrize(
    ("load_type", "mode", "key", "table_type", "reason"),
    [
        ("Temporal", "upsert", [], "table", "no unique key"),
        ("Incremental", "upsert", [], "table", "no unique key"),
        ("Incremental", "append", ["ID"], "table", "has a unique key"),
        ("Incremental", None, ["ID"], "datalake", "datalake"),
    ],
)
def test_a_mode_must_suit_its_table(offline, load_type, mode, key, table_type, reason):
    offline.table(*key, table_type=table_type)
    offline.flow(SQL, load_type, "DAY", write_mode=mode)
    [issue] = errors(offline, "lint")
    assert reason in issue["message"]


@pytest.mark.parametrize("blank", [None, ""])
@pytest.mark.parametrize(("key", "second_run"), [(["id", "Line"], (0, 0, 0)), ([], (2, 0, 0))])
def test_an_incremental_flow_takes_its_mode_from_the_key(offline, blank, key, second_run):
    offline.ready(SQL, "Incremental", "day", key, write_mode=blank)
    offline.run()
    record = offline.run() if key else stopped_then_accepted(offline, "cursor-unused")[1]
    assert counts(record) == second_run


def test_a_flow_with_rows_of_another_load_type_may_not_start_appending(offline):
    offline.ready(SQL)
    offline.run()
    offline.flow(SQL, "Incremental", "DAY")
    [issue] = errors(offline, "push")
    assert "another load_type" in issue["message"]
    offline("table", "truncate", "table:1")
    offline("push")
    assert counts(offline.run()) == (2, 0, 0)


@pytest.mark.both_stores
def test_a_key_that_the_stored_rows_break_is_refused(offline):
    offline.ready(SQL)
    offline.run()
    offline.table("ID")
    assert "ID = 1" in errors(offline, "push")[0]["message"]
    offline.table("NOPE")
    assert "no column NOPE" in errors(offline, "push")[0]["message"]
    offline.table("ID", "LINE")
    offline("push")
    offline.table("ID")
    assert errors(offline, "push")[0]["code"] == "key-broken"


def test_a_table_edit_may_not_change_a_default_mode_unasked(offline):
    offline.ready(SQL, "Incremental", "DAY", ["LINE"])
    offline.table()
    [issue] = errors(offline, "push")
    assert "from upsert to append" in issue["message"]
    offline.flow(SQL, "Incremental", "DAY", write_mode="append")
    assert len(offline("push")["pushed"]) == 2


def test_a_table_edit_that_breaks_a_pushed_flow_points_at_that_flow(offline):
    offline.ready(SQL, "Temporal", "DAY", ["LINE"], write_mode="upsert")
    offline.table()
    [issue] = errors(offline, "push", "table:1")
    assert (issue["path"], issue["code"]) == ("flows/flow--1.yaml", "load-pair")
