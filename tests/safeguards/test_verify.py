import pytest

from tests.support.project import counts, warned

TABLE = "CREATE TABLE t AS SELECT id, 0 AS v, date '2020-01-01' + (id // 100)::int AS day FROM range(6000) AS r(id)"
DRIFT = """UPDATE t SET v = 1 WHERE id IN (5, 4000); DELETE FROM t WHERE id = 3500;
           INSERT INTO t VALUES (-1, 0, '2019-12-31')"""


def verify(project, *flags, code=0):
    record = project("flow", "verify", "flow:1", *flags, code=code)
    return (record["missing"], record["extra"], record["different"]), record


@pytest.mark.parametrize("order", ["id", "hash(id)"])
@pytest.mark.parametrize(("key", "found"), [(["ID"], (1, 1, 2)), ([], (3, 3, 0))])
def test_verify_finds_drift_and_repair_commits_just_that(offline, monkeypatch, key, found, order):
    monkeypatch.setattr("comporta.columnar.parquet.GROUP_BYTES", 4_000)
    monkeypatch.setattr("comporta.columnar.parquet.FILE_BYTES", 10_000)
    offline.duck(TABLE)
    offline.ready(f"SELECT * FROM t WHERE day > '{{LastDataPoint}}' ORDER BY {order}", "Incremental", "DAY", key)
    first = offline.run()["jobId"]
    assert verify(offline)[0] == (0, 0, 0)
    offline.duck(DRIFT)
    totals, record = verify(offline, code=1)
    assert (totals, offline.delta().version()) == (found, 0)
    assert [month["month"] for month in record["months"]] == ["2019-12", "2020-01", "2020-02"]
    assert tuple(sum(month[name] for month in record["months"]) for name in ("missing", "extra", "different")) == found
    assert -1 in [row["ID"] for row in record["samples"][0]["rows"]]
    verify(offline, "--repair")
    assert offline.rows("ID", "V") == [(id, int(id in (5, 4000))) for id in range(-1, 6000) if id != 3500]
    assert [id for id, run in offline.rows("ID", "_run_id") if run != first] == [-1, 5, 4000]
    offline("flow", "undo", "1")
    assert verify(offline, code=1)[0] == found


@pytest.mark.both_stores
def test_without_a_key_copies_count(offline):
    offline.ready("SELECT 1 AS id FROM range({N})")
    offline.run(None, "--var", "N=3")
    assert verify(offline, "--var", "N=5", code=1)[0] == (2, 0, 0)
    verify(offline, "--var", "N=2", "--repair")
    assert offline.ids() == [1, 1]


@pytest.mark.parametrize(("mode", "deleted"), [("replace_window", 1), ("upsert", 0)])
def test_one_window_of_a_flow(offline, mode, deleted):
    offline.duck(TABLE)
    sql = "SELECT * FROM t WHERE day BETWEEN '{StartDate}' AND '{EndDate}'"
    offline.ready(sql, "Temporal", "DAY", ["ID"], write_mode=mode)
    offline.run("Total")
    offline.duck(DRIFT + "; UPDATE t SET day = '2020-02-02' WHERE id = 7")
    totals, record = verify(offline, "--context", "Temporal:Month:2-2020", "--repair")
    assert (totals, counts(record)) == ((0, 1, 2), (0, 2, deleted))
    assert verify(offline, code=1)[0] == (1, 1 - deleted, 1)


def test_it_sees_null_and_ancient_cursors_and_a_clean_one_vouches_for_a_new_query(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, date '2020-01-01' AS day")
    sql = "SELECT * FROM t WHERE day > '{LastDataPoint}'"
    offline.ready(sql, "Incremental", "DAY", ["ID"])
    offline.run()
    offline.ready(sql + " AND true", "Incremental", "DAY", ["ID"], reconcile="off")
    assert "definition-changed" in warned(offline.run(code=9))
    verify(offline)
    assert offline.run()["status"] == "succeeded"
    offline.duck("INSERT INTO t VALUES (2, NULL), (3, '1899-12-30')")
    assert verify(offline, code=1)[0] == (2, 0, 0)


def test_a_repair_meets_the_brake(offline):
    offline.ready("SELECT * FROM range({N}) AS t(id)")
    offline.run(None, "--var", "N=500")
    verify(offline, "--var", "N=10", "--repair", code=9)
    verify(offline, "--var", "N=10", "--repair", "--force")
    assert len(offline.ids()) == 10


def test_it_says_so_when_a_type_has_changed_too_much_to_compare(offline):
    offline.ready("SELECT {V} AS v")
    offline.run(None, "--var", "V=1")
    message = verify(offline, "--var", "V='a'", code=9)[1]["message"]
    assert "cannot be compared: the column V is stored as integer and arrives as string" in message
    offline.run(None, "--var", "V='a'")
    assert verify(offline, "--var", "V='a'")[0] == (0, 0, 0)
