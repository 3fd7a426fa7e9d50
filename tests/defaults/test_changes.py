"""After a change of the query, the key, the address or the columns, a load reconciles first."""

import pytest

from tests.defaults.support import SINCE, SWEEP, THREE_ROWS, WINDOW, stopped
from tests.support.project import counts, node, sink, warned
from tests.support.source import Database

MARCH = "Temporal:Month:3-2020"


def loaded(project, erp, sql=SINCE, key=("ID",), **body):
    erp(THREE_ROWS)
    project.ready(sql, "Incremental", "TS", key, **body)
    project.run()


def reads_all(project, *flags):
    return project.run(None, "--push", *flags)["rowsIn"] > 1


def test_only_what_decides_the_rows_counts_as_a_change(project, erp):
    sql, least = SINCE + " AND v > {LEAST}", [{"key": "LEAST", "value": 10}]
    loaded(project, erp, sql, development_variables=least)
    project.save("credential", 1, key="renamed", type="postgresql", config={**erp.config, "sslmode": "disable"})
    same = node(
        "other",
        "ExtractPostgreSQL",
        Credential="renamed",
        SQL=f"-- why\n{sql.replace('SELECT', 'select ')};",
        Timeout=9,
    )
    project.flow([same], "Incremental", "ts", development_variables=least, lookback="1m")
    assert not reads_all(project)
    project.edit("flow", "value: 10", "value: 0")
    assert (reads_all(project), reads_all(project), project.ids()) == (True, False, [1, 2, 3])


@pytest.mark.both_ways
@pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
def test_a_new_or_renamed_column_is_filled_in_older_rows_in_one_commit(project, erp, key):
    loaded(project, erp, key=key)
    erp("ALTER TABLE t RENAME v TO w; ALTER TABLE t ADD uf text DEFAULT 'SP'")
    erp("INSERT INTO t VALUES (4, 40, '2021-01-01')")
    record = project.run()
    assert (record["action"], counts(record), list(warned(record))) == ("load", (1, 3, 0), ["schema-changed"])
    assert project.rows("ID", "W", "UF") == erp("SELECT id, w, uf FROM t ORDER BY 1")
    project("flow", "undo", 1)
    assert counts(project.run()) == (1, 3, 0)


def test_a_new_column_without_a_value_arrives_too(project, erp):
    loaded(project, erp)
    erp("ALTER TABLE t ADD note text")
    assert project("flow", "verify", 1, code=1)["missingColumns"] == ["NOTE"]
    assert counts(project.run()) == (0, 0, 0)
    assert project.rows("ID", "NOTE") == [(1, None), (2, None), (3, None)]


def test_leftovers_of_a_narrowed_query_need_a_person(project, erp):
    loaded(project, erp)
    project.ready(SINCE + " AND v > 10", "Incremental", "TS", ["ID"])
    for context in (None, "Reconcile"):
        assert "ID = 1" in stopped(project, "extra-rows", context)
    project.run(None, "--accept", "extra-rows")
    assert (project.run()["status"], project.ids()) == ("succeeded", [1, 2, 3])
    project.ready(SINCE + " AND v > 20", "Incremental", "TS", ["ID"])
    project("flow", "verify", 1, "--repair")
    assert (project.run()["status"], project.ids()) == ("succeeded", [3])


def test_another_database_is_neither_mixed_in_nor_swept_against(project, erp):
    loaded(project, erp, key_sweep=SWEEP)
    with Database(erp.port) as other:
        other(THREE_ROWS + "; DELETE FROM t WHERE id = 1")
        project.save("credential", 1, key="erp", type="postgresql", config=other.config)
        assert list(warned(project.run("KeySweep", "--push"))) == ["definition-changed", "sweep-refused"]
        assert "address" in stopped(project, "extra-rows")


def test_with_reconcile_off_a_change_stops_the_run(project, erp):
    loaded(project, erp, SINCE + " AND v > 10", reconcile="off")
    project.ready(SINCE, "Incremental", "TS", ["ID"], reconcile="off")
    stopped(project, "definition-changed")
    project.run("Reconcile")
    assert (project.run()["status"], project.ids()) == ("succeeded", [1, 2, 3])


def test_what_a_configurator_computes_is_no_change(project, erp):
    script = "import uuid\nvariables['TAG'] = uuid.uuid4().hex"
    nodes = [node("vars", "PythonConfigurator", Script=script), project.query(SINCE + " AND '{TAG}' <> ''")]
    loaded(project, erp, nodes)
    assert project.run()["rowsIn"] == 1


@pytest.mark.parametrize("reconcile", ["1d", "off"])
def test_keys_that_a_sweep_missed_are_looked_for_once(project, erp, reconcile):
    loaded(project, erp, SINCE + " AND v > 0", key_sweep=SWEEP, reconcile=reconcile)
    erp("INSERT INTO t VALUES (4, 40, '2019-01-01'), (5, 0, '2019-01-01')")
    assert project.run("KeySweep")["missing"] == 2
    if reconcile == "off":
        stopped(project, "keys-missing")
    project.run("Reconcile" if reconcile == "off" else None)
    assert project.ids() == [1, 2, 3, 4]
    erp("INSERT INTO t VALUES (6, 60, '2021-01-01')")
    assert project.run("KeySweep")["missing"] == 2
    assert project.run()["rowsIn"] == 2


def test_a_windowed_flow_reads_again_only_the_days_that_it_has_loaded(project, erp):
    erp(THREE_ROWS)
    project.ready(WINDOW, "Temporal", "TS")
    project.run("Temporal:Month:1-2020")
    project.ready(WINDOW.replace("*", "id, v * 2 AS v, ts"), "Temporal", "TS")
    project.run(MARCH)
    assert project.rows("ID", "V") == [(1, 20), (3, 60)]
    project.table(id=2)
    nodes = [project.query(WINDOW.replace("*", "id, v * 2 AS v, ts")), sink("source"), sink("source", 2, "other")]
    project.flow(nodes, "Temporal", "TS")
    project.run(MARCH, "--push")
    assert project.ids(table=2) == [1, 3]


def test_a_load_that_reconciles_first_keeps_the_past(project, erp):
    erp(THREE_ROWS)
    project.ready(WINDOW, "Temporal", "TS")
    project.run("Total")
    erp("DELETE FROM t WHERE id = 2; ALTER TABLE t ADD uf text DEFAULT 'SP'")
    assert "ID = 2" in stopped(project, "past-removed", MARCH)
    project.run("Reconcile")
    assert project.rows("ID", "UF") == [(1, "SP"), (3, "SP")]


def test_rows_of_a_flow_that_still_exists_are_not_removed_unasked(offline):
    offline.table(id=2)
    offline.flow("SELECT 2 AS id", id=2)
    offline.ready("SELECT 1 AS id")
    offline.run(flow=2)
    offline.flow("SELECT 2 AS id", id=2, table=2)
    offline("push")
    assert "ID = 2" in stopped(offline, "share-adopted")
    offline("rm", "flow:2")
    assert (list(warned(offline.run())), offline.ids()) == (["share-adopted"], [1])


def test_a_script_can_tell_why_it_runs(offline):
    script = "open(LOG, 'a').write(RunMode + ' ')\nvariables['A'] = 1"
    log = offline.root / "modes.txt"
    nodes = [node("vars", "PythonConfigurator", Script=script), offline.query("SELECT {A} AS id")]
    offline.ready(nodes, development_variables=[{"key": "LOG", "value": str(log)}])
    offline.run()
    assert "nothing was changed" not in offline.run(None, "--dry-run")["message"].lower()
    offline("flow", "verify", 1)
    offline("flow", "run-node", 1, "--node", "source")
    assert log.read_text().split() == ["load", "dry-run", "verify", "preview"]


@pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
def test_a_column_that_the_source_dropped_keeps_its_past(offline, key):
    loaded(offline, offline.duck, key=key)
    offline.duck("ALTER TABLE t DROP v")
    offline.run()
    offline.run()
    assert offline.rows("ID", "V")[:2] == [(1, 10), (2, 20)]


def test_a_column_of_another_type_is_read_again(offline):
    loaded(offline, offline.duck)
    offline.duck("ALTER TABLE t ALTER v TYPE decimal(12, 2) USING v / 10")
    offline.run()
    assert offline.rows("V") == [(1,), (2,), (3,)]


def test_the_callers_variable_is_for_its_run_alone(offline):
    stamped = SINCE.replace("*", "*, '{BATCH}' AS batch")
    offline.duck(THREE_ROWS)
    offline.ready(stamped, "Incremental", "TS")
    assert [counts(offline.run(None, "--var", f"BATCH={name}")) for name in "ab"] == [(3, 0, 0), (0, 0, 0)]
    offline.ready(WINDOW.replace("*", "v * {BY} AS v, ts"), "Temporal", "TS")
    offline.run("Total", "--var", "BY=1")
    offline.run(MARCH, "--var", "BY=2")
    assert offline.rows("V") == [(10,), (20,), (60,)]


def test_the_callers_filter_does_not_move_the_cursor_past_other_rows(offline):
    loaded(offline, offline.duck, SINCE + " AND v > {LEAST}", development_variables=[{"key": "LEAST", "value": 25}])
    offline.run(None, "--var", "LEAST=0")
    assert offline.ids() == [1, 2, 3]


def test_one_truncated_table_of_two_is_filled_again(offline):
    offline.duck(THREE_ROWS)
    offline.table(id=2)
    offline.ready([offline.query(WINDOW), sink("source"), sink("source", 2, "other")], "Temporal", "TS")
    offline.run("Total")
    offline("table", "truncate", "table:2")
    offline("flow", "backfill", 1, "--from", "2020-03", "--to", "2020-03")
    offline.run(MARCH)
    assert offline.ids(table=2) == [1, 2, 3]
