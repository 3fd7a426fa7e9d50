"""The brake, checks and dry runs."""

import pytest

from tests.support.project import counts, warned

FIRST = "SELECT id, date '2026-10-01' AS day FROM range({N}) AS t(id)"


def run(project, rows, *flags, context=None, code=0):
    return project.run(context, "--var", f"N={rows}", *flags, code=code)


@pytest.mark.parametrize(
    ("before", "after", "max_loss", "stopped"),
    [
        (200, 100, None, False),
        (201, 100, None, True),
        (100, 1, None, False),
        (100, 0, None, True),
        (2000, 1899, "5%", True),
        (500, 0, "100%", False),
    ],
)
@pytest.mark.parametrize("context", ["Total", "Temporal:Month:10-2026"])
def test_the_brake_takes_both_a_part_and_a_floor(offline, before, after, max_loss, stopped, context):
    offline.ready(FIRST, "Temporal", "DAY", max_loss=max_loss)
    run(offline, before, context=context)
    record = run(offline, after, context=context, code=9 * stopped)
    assert len(offline.ids()) == (before if stopped else after)
    if stopped:
        assert f"remove {before - after} of {before:,} rows" in record["message"]
        run(offline, after, "--force", context=context)
        assert len(offline.ids()) == after


def test_an_empty_source_clears_a_small_share_with_a_warning_but_no_incremental_table(offline):
    offline.duck("CREATE TABLE t AS FROM range(5) AS t(id)")
    offline.ready("SELECT * FROM t", "Incremental", "ID", ["ID"])
    offline.run()
    offline.duck("DELETE FROM t")
    assert counts(offline.run()) == (0, 0, 0)
    assert ": 5, such as ID = 0" in warned(offline.run("Total"))["emptied"]
    assert offline.ids() == []


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"not_null": ["id", "v"]}, "not_null(id, v): 1, such as ID = 3, V = null"),
        ({"unique": ["V"]}, "unique(V): 2"),
        ({"sql": "v >= 0 -- no debts"}, ": 2, such as ID = "),
    ],
)
def test_a_check_sees_the_whole_result(offline, check, words):
    offline.table("ID", checks=[check])
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, 5 AS v")
    offline.flow("SELECT * FROM t", "Incremental", "ID")
    offline.run(None, "--push")
    offline.duck("DELETE FROM t; INSERT INTO t VALUES (2, -1), (3, NULL), (4, -1)")
    assert words in offline.run(None, "--force", code=9)["message"]
    assert offline.ids() == [1]
    offline.table("ID", checks=[check | {"severity": "warning"}])
    assert words in warned(offline.run(None, "--push"))["check-failed"]
    offline.duck("DELETE FROM t; INSERT INTO t VALUES (5, 6)")
    assert "check-failed" in warned(offline.run())


@pytest.mark.parametrize("check", [{"sql": "nope > 0"}, {"not_null": ["nope"]}])
def test_a_check_that_cannot_run_does_not_pass(offline, check):
    offline.table(checks=[check])
    offline.flow("SELECT 1 AS id")
    assert "nope" in offline.run(None, "--push", code=9)["message"]


def test_a_dry_run_shows_what_really_changes(offline):
    offline.ready("SELECT * FROM (VALUES {ROWS}) AS t(id, v)", key=["ID"])
    real = offline.run(None, "--var", "ROWS=(1, 'same'), (2, 'old'), (3, 'gone')")
    flags = ["--dry-run", "--var", "ROWS=(1, 'same'), (2, 'new'), (4, 'come')"]
    samples = {each["change"]: (each["rows"], each["before"]) for each in offline.run(None, *flags)["samples"]}
    assert samples == {
        "inserted": ([{"ID": 4, "V": "come"}], []),
        "updated": ([{"ID": 2, "V": "new"}], [{"ID": 2, "V": "old"}]),
        "deleted": ([{"ID": 3, "V": "gone"}], []),
    }
    assert "old → new" in offline.text("flow", "run", "1", *flags)
    assert (offline.delta().version(), offline("flow", "status", "1")) == (0, real)
    assert offline("flow", "logs", "1")["lista"][0]["samples"] == []


def test_a_dry_run_shows_the_rows_that_the_brake_guards(offline):
    offline.ready(FIRST)
    run(offline, 500)
    record = run(offline, 10, "--dry-run", code=9)
    [sample] = record["samples"]
    assert (record["deleted"], sample["change"], sample["rows"][0]["ID"]) == (500, "deleted", 10)
