import pytest

from comporta.model import i18n
from tests.support.project import counts, warned

SINCE = "SELECT * FROM t WHERE ts > {LastDataPoint}"


def loaded(project, keys="SELECT id FROM t", id="n", rows=300, key=("ID",), **body):
    project.erp(f"CREATE TABLE t AS SELECT {id} AS id, n AS ts FROM generate_series(1, {rows}) n")
    project.ready(SINCE, "Incremental", "TS", key, key_sweep={"sql": keys, "credentialId": 1}, **body)
    project.run()


@pytest.mark.parametrize(
    ("id", "keys"),
    [
        ("n", "SELECT id FROM t"),
        ("n", 'SELECT id::text AS "Id" FROM t UNION ALL SELECT id::text FROM t'),
        ("n", "SELECT id::numeric AS id FROM t"),
        ("n::text::char(5)", "SELECT id FROM t"),
        ("md5(n::text)::uuid", "SELECT id FROM t"),
        ("nullif(n, 5)", "SELECT id FROM t"),
    ],
)
def test_a_sweep_removes_what_the_source_lost_and_a_load_brings_it_back(project, erp, id, keys):
    loaded(project, keys, id)
    erp(f"DELETE FROM t WHERE ts <= 2; INSERT INTO t SELECT {id}, n FROM (SELECT 301 AS n) new")
    record = project.run("KeySweep")
    assert (record["status"], record["rowsOut"], record["missing"], counts(record)) == ("succeeded", 0, 1, (0, 0, 2))
    assert project("flow", "logs", "1", "--job", record["jobId"])["lines"][-1] == "2 of 300 rows marked as deleted."
    erp(f"INSERT INTO t SELECT {id}, 302 FROM (SELECT 1 AS n) again")
    project.run()
    assert project.rows("TS") == [(ts,) for ts in range(3, 303)]


def test_many_keys_in_any_order(project, erp):
    loaded(project, "SELECT id FROM t ORDER BY md5(id::text)", id="n * 3 - 50000", rows=30000)
    erp("DELETE FROM t WHERE ts IN (1, 777, 30000)")
    assert project.run("KeySweep")["rowsIn"] == 29997
    assert project.rows("ID") == erp("SELECT id FROM t ORDER BY id")


def test_composite_keys_match_by_name_and_text_exactly(project, erp):
    loaded(project, "SELECT ts, id FROM t", "(ARRAY['x', 'X', 'x '])[n]", 3, ("ID", "TS"))
    erp("DELETE FROM t WHERE id = 'X'")
    project.run("KeySweep")
    assert project.ids() == ["x", "x "]


@pytest.mark.parametrize(
    ("id", "keys", "words", "forced"),
    [
        ("n", "SELECT id FROM t WHERE false", "gave no key", 300),
        ("n", "SELECT ts FROM t", "Add: ID. Take out: TS.", 300),
        ("n", "SELECT 'P-' || id AS id FROM t", "holds P-1", 300),
        ("n", "SELECT id + 0.5 AS id FROM t", "holds 1.5", 300),
        ("n", "SELECT -id AS id FROM t", "none of the 300 keys", 300),
        ("date '2020-01-01' + n", "SELECT id + time '10:00' AS id FROM t", "10:00", 300),
        ("n::text", "SELECT id::char(3) AS id FROM t", "by spaces or zeros: 99", 300),
        ("lpad(n::text, 3, '0')", "SELECT id::int AS id FROM t", "by spaces or zeros: 99", 300),
        ("n", "SELECT id FROM t WHERE id <= 20", "280 of 300 rows (93%)", 20),
    ],
)
def test_a_doubtful_sweep_is_refused_and_only_the_brake_can_be_forced(project, id, keys, words, forced):
    loaded(project, keys, id, accept_warnings=["sweep-filtered"])
    assert project("flow", "test-sweep", "flow:1", code=9)["ok"] is False
    assert project.run("KeySweep", "--dry-run")["status"] == "warning"
    record = project.run("KeySweep")
    assert (record["success"], record["status"], record["deleted"]) == (True, "warning", 0)
    assert words in warned(record)["sweep-refused"]
    assert "Nothing was changed." in record["message"]
    assert project.delta().version() == 0
    project.run("KeySweep", "--force")
    assert len(project.ids()) == forced


def test_a_narrower_key_query_refuses_the_sweep_until_it_is_accepted(project):
    loaded(project, "SELECT id FROM t WHERE id <= 290")
    assert "--accept sweep-filtered" in warned(project.run("KeySweep", "--force"))["sweep-refused"]
    assert project.delta().version() == 0
    project.run("KeySweep", "--accept", "sweep-filtered")
    assert len(project.ids()) == 290


@pytest.mark.both_stores
def test_a_sweep_keeps_to_its_share(project, erp):
    project.flow("SELECT 1000 AS id, 0 AS ts", id=2)
    loaded(project, rows=3)
    project.run(flow=2)
    erp("DELETE FROM t WHERE id = 1")
    assert project.run("KeySweep")["message"] == "1 of 3 rows marked as deleted."
    assert project.ids() == [2, 3, 1000]


def test_a_row_that_broke_a_check_before_does_not_stop_a_sweep(project, erp):
    loaded(project, rows=3)
    project.table("ID", checks=[{"sql": "ID < 3"}])
    erp("DELETE FROM t WHERE id = 1")
    assert "check-failed" in warned(project.run("KeySweep", "--push"))
    assert project.ids() == [2, 3]


def test_a_source_error_fails_a_sweep(project, erp):
    erp("CREATE SEQUENCE s")
    loaded(project, "SELECT nextval('s') AS id")
    assert "read-only transaction" in project.run("KeySweep", code=9)["message"]


def test_the_test_sets_the_counts_side_by_side_and_changes_nothing(project, erp):
    loaded(project)
    erp("DELETE FROM t WHERE id <= 12")
    [table] = project("flow", "test-sweep", "flow:1")["tables"]
    assert (table["keys"], table["rows"], table["deleted"]) == (288, 300, 12)
    project.edit("flow", "SELECT id FROM", "SELECT ts FROM")
    [table] = project("flow", "test-sweep", "flow:1", code=9)["tables"]
    assert (table["missingColumns"], table["surplusColumns"], len(project.ids())) == (["ID"], ["TS"], 300)


def test_the_portuguese_forms_that_scripts_match(project, erp, monkeypatch):
    loaded(project, rows=48320)
    monkeypatch.setattr(i18n, "_chosen", "pt_BR")
    erp("DELETE FROM t WHERE id <= 12")
    assert project.run("KeySweep")["message"] == "12 de 48320 linhas marcadas como excluidas."
    erp("DELETE FROM t")
    assert project.run("KeySweep")["message"].startswith("Varredura recusada: ")


@pytest.mark.parametrize("gone", [(), (1,), (15000, 30000)])
def test_consecutive_keys_over_many_files(project, erp, monkeypatch, gone):
    monkeypatch.setattr("comporta.columnar.parquet.GROUP_BYTES", 20_000)
    monkeypatch.setattr("comporta.columnar.parquet.FILE_BYTES", 30_000)
    loaded(project, rows=30000)
    erp("DELETE FROM t WHERE id = ANY(%s::int[])", [list(gone)])
    assert project.run("KeySweep")["deleted"] == len(gone)
    assert project.rows("ID") == erp("SELECT id FROM t ORDER BY id")


def test_the_keys_may_come_by_another_credential_and_may_repeat(project):
    loaded(project, rows=3)
    project.duck("CREATE TABLE k AS SELECT unnest([1, 1, 3, 9]) AS id")
    project.save("credential", 2, key="copy", type="duckdb", config={"database": "erp.duckdb"})
    project.ready(SINCE, "Incremental", "TS", ["ID"], key_sweep={"sql": "SELECT id FROM k", "credentialId": 2})
    record = project.run("KeySweep")
    assert (record["rowsIn"], record["missing"], project.ids()) == (4, 1, [1, 3])
    assert project.run("KeySweep")["message"] == "0 of 2 rows marked as deleted."


def test_the_test_says_when_there_is_no_sweep(offline):
    offline.ready("SELECT 1 AS id")
    offline("flow", "test-sweep", "flow:1", code=9)
    assert "has no key_sweep" in offline.errors


def schedule_a_sweep(project, **body):
    nightly = [{"type": "Day", "start_when": "03:00"}]
    project.save("schedule", 1, triggers=nightly, flows=[{"flow_etl_id": 1, "context": "KeySweep"}], **body)
    project("push")


def test_a_sweep_on_an_agent_that_loaded_nothing_is_refused(project, erp):
    loaded(project, rows=3)
    erp("DELETE FROM t WHERE id = 1")
    schedule_a_sweep(project, tokenId=2)
    [step] = project("schedule", "run", "schedule:1")["steps"]
    assert "loaded by this flow on agent 2" in warned(step)["sweep-refused"]
    assert project.ids() == [1, 2, 3]


@pytest.mark.both_ways
def test_the_fixed_messages_follow_their_reader_and_not_the_run(project, erp, monkeypatch):
    def read_in_portuguese():
        with monkeypatch.context() as patch:
            patch.setattr(i18n, "_chosen", "pt_BR")
            record = project("flow", "status", "flow:1")
            last_line = project("flow", "logs", "flow:1", "--job", record["jobId"])["lines"][-1]
            return {record["message"], last_line, project("schedule", "logs", 1)["lista"][0]["steps"][0]["message"]}

    loaded(project, rows=3)
    schedule_a_sweep(project)
    erp("DELETE FROM t WHERE id = 1")
    assert project("schedule", "run", "schedule:1")["steps"][0]["message"] == "1 of 3 rows marked as deleted."
    assert read_in_portuguese() == {"1 de 3 linhas marcadas como excluidas."}
    erp("DELETE FROM t")
    project("schedule", "run", "schedule:1")
    assert {text.partition(":")[0] for text in read_in_portuguese()} == {"Varredura recusada"}
