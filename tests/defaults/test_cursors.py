"""With no option set, an Incremental run asks for all that may have changed."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

from comporta.engine.cursor_span import CursorSpan
from comporta.tenant.runs.host import EmbeddedHost
from tests.defaults.support import SINCE, THREE_ROWS, stopped
from tests.support.project import counts, node, warned
from tests.support.source import Database

NEWER = "SELECT * FROM t WHERE id > {LastDataPoint}"


@pytest.mark.both_ways
def test_a_cursor_waits_for_the_open_transactions_and_then_moves(project, erp):
    erp(THREE_ROWS)
    project.ready(NEWER, "Incremental", "ID")
    project.run()
    with erp.connect() as slow, slow.transaction():
        slow.execute("INSERT INTO t VALUES (4)")
        erp("INSERT INTO t VALUES (5000), (6000)")
        assert [project.run()["rowsIn"] for _ in range(2)] == [3, 3]
    assert [project.run()["rowsIn"] for _ in range(2)] == [4, 1]
    assert project.ids() == [1, 2, 3, 4, 5000, 6000]


def test_a_transaction_that_stays_open_for_a_day_is_told(project, erp, clock):
    erp(THREE_ROWS)
    project.ready(SINCE, "Incremental", "TS", ["ID"])
    with erp.connect() as idle, idle.transaction():
        clock.set("2021-01-01 10:00")
        assert not warned(project.run())
        clock.set("2021-01-02 11:00")
        assert list(warned(project.run())) == ["cursor-held"]
    assert not warned(project.run())


@pytest.mark.parametrize(("lookback", "ids"), [(None, [1, 3]), (0, [1])])
def test_a_source_that_cannot_tell_gets_the_default_lookback(offline, lookback, ids):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, timestamp '2020-01-01 10:00' AS ts")
    since = node("since", "SQLProcessor", "source", SQL=SINCE.replace("FROM t", "FROM input"))
    offline.ready([offline.query("FROM t"), since], "Incremental", "TS", lookback=lookback)
    for _ in range(3):
        offline.run()
    offline.duck("INSERT INTO t VALUES (2, '2020-01-01 08:59'), (3, '2020-01-01 09:01')")
    offline.run()
    assert offline.ids() == ids


def test_each_extractor_and_database_has_its_own_cursor(project, erp):
    erp("CREATE TABLE t AS SELECT 900000 AS id; CREATE TABLE u AS SELECT 50000 AS id")
    with Database(erp.port) as other:
        other("CREATE TABLE t AS SELECT 1 AS id")
        project.save("credential", 2, key="other", type="postgresql", config=other.config)
        both = node("both", "ExtractPostgreSQL", Credential="var-BASES", SQL=NEWER)
        nodes = [both, project.query(NEWER.replace("FROM t", "FROM u")), node("all", "Union", "both", "source")]
        project.ready(nodes, "Incremental", "ID", development_variables=[{"key": "BASES", "value": "erp, other"}])
        project.run()
        other("INSERT INTO t VALUES (2)")
        erp("INSERT INTO u VALUES (50001)")
        assert [project.run()["rowsIn"] for _ in range(2)] == [5, 3]
    assert project.ids() == [1, 2, 50000, 50001, 900000]


def test_sources_that_hide_their_numeric_cursor_cannot_share_one(offline):
    offline.duck("CREATE TABLE t AS SELECT 900 AS n; CREATE TABLE u AS SELECT 1 AS n")
    nodes = [offline.query(f"SELECT n AS m FROM {name} WHERE n > {{LastDataPoint}}", name) for name in "tu"]
    nodes += [node("all", "Union", "t", "u"), node("named", "SQLProcessor", "all", SQL="SELECT m AS id FROM input")]
    offline.ready(nodes, "Incremental", "ID")
    assert "cursor-shared" in warned(offline.run(code=9))


@pytest.mark.parametrize("split", [{}, {"SplitBy": "id", "Slices": 2}], ids=["whole", "split"])
def test_extractors_on_one_credential_read_one_snapshot(project, erp, split):
    erp("CREATE TABLE t AS SELECT generate_series(1, 4) AS id")
    sql = "SELECT id FROM t"
    nodes = [project.query(sql, "a"), project.query(sql, "b", **split), node("all", "Union", "a", "b")]
    project.ready(nodes)
    progress = []
    with pytest.MonkeyPatch.context() as patch:
        # Every batch that arrives is followed by a change at the source.
        patch.setattr(EmbeddedHost, "progress", lambda *_: progress.append(erp("UPDATE t SET id = id + 10")))
        project.run()
    assert progress
    assert project.ids() == [1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
def test_many_null_cursors_are_not_all_read_again(project, erp, key):
    erp(THREE_ROWS + "; INSERT INTO t SELECT generate_series(100, 10199), 0")
    project.ready(SINCE, "Incremental", "TS", key)
    project.run()
    assert project.run()["rowsIn"] == 1
    erp("INSERT INTO t VALUES (20000, 0)")
    assert (project.run()["rowsIn"], project.run()["rowsIn"]) == (2 if key else 10102, 1)
    erp("INSERT INTO t VALUES (50, 0)")
    assert (counts(project.run()), project.run()["rowsIn"]) == ((1, 0, 0), 1)
    assert project.ids() == [id for (id,) in erp("SELECT id FROM t ORDER BY 1")]


@pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
@pytest.mark.parametrize("clock", ["now() AS read_at FROM t", "seen.read_at FROM t, seen"], ids=["query", "view"])
def test_a_column_of_the_clock_neither_doubles_nor_rewrites(project, erp, key, clock):
    erp(THREE_ROWS + "; CREATE VIEW seen AS SELECT clock_timestamp() AS read_at")
    project.ready(f"SELECT t.*, {clock} WHERE ts > '{{LastDataPoint}}'", "Incremental", "TS", key)
    project.run()
    records = [project.run(), project.run("Reconcile"), project("flow", "verify", 1)]
    assert [(each["status"], counts(each)) for each in records] == [("succeeded", (0, 0, 0))] * 3


def test_a_sum_by_day_is_read_from_the_start_of_a_day(project, erp):
    erp(THREE_ROWS + "; INSERT INTO t VALUES (4, 1, '2020-02-29 08:00'), (5, 2, '2020-02-29 23:30')")
    sql = "SELECT date_trunc('day', ts) AS dia, sum(v) AS v FROM t WHERE ts >= '{LastDataPoint}' GROUP BY 1"
    project.ready(sql, "Incremental", "DIA", ["DIA"], lookback="1h")
    project.run()
    erp("INSERT INTO t VALUES (6, 5, '2020-03-01 09:00')")
    assert project.run()["status"] == "succeeded"
    assert project.rows("V") == [(3,), (10,), (20,), (35,)]


def test_a_text_cursor_that_sorts_wrongly_stops_the_first_run(offline):
    offline.duck("CREATE TABLE t AS SELECT '9' AS ts")
    offline.ready(SINCE, "Incremental", "TS")
    assert "'9'" in stopped(offline, "cursor-text")


@pytest.mark.parametrize(
    ("texts", "wrong"),
    [
        *((each, True) for each in ("31/01/2026", "1.2.2026 10:00", "01-JAN-26", "10/2026", "2026-1-15", "31012026")),
        *((each, True) for each in ("9", "9999|10000", "NF-99|NF-100", "550e8400-e29b-41d4-a716-446655440000")),
        *((each, True) for each in ("9998|9999", "NF 98", "2026/98", "998/2026", "98-A", "1.9|1.10", "99,5|100,5")),
        *((each, True) for each in ("2026-01-31 9:00", "2026-01-31 09:00 PM", "October 5, 2026")),
        *((each, False) for each in ("2026/11", "2026-W45", "100234", "1-000098", "2026-01-31T10:00:00.5Z|2026-01-31")),
        *((each, False) for each in ("2026-01-31 10:00", "20260131", "000009|000010", "001|999", "  9| 10", "a|b|")),
        *((each, False) for each in ("A0001|B0001", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "2026/01", "01012019X")),
    ],
)
def test_which_texts_sort_as_they_grow(texts, wrong):
    span = CursorSpan()
    span.add(pa.array(texts.split("|")), None, datetime.now(UTC), UTC)
    assert bool(span.misordered(read_all=True)) == wrong


def test_a_tie_that_is_read_again_does_not_put_back_an_older_state(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, 'open' AS v, 10 AS n; CREATE TABLE u AS FROM t LIMIT 0")
    nodes = [offline.query(f"SELECT * FROM {name} WHERE n > {{LastDataPoint}}", name) for name in "tu"]
    nodes += [node("all", "Union", "t", "u"), node("named", "SQLProcessor", "all", SQL="SELECT id, v, n ts FROM input")]
    offline.ready(nodes, "Incremental", "TS", ["ID"])
    for rows in ("(1, 'paid', 20)", "(2, 'paid', 30)", "(3, 'paid', 40)"):
        offline.duck(f"INSERT INTO u VALUES {rows}")
        offline.run()
    assert offline.rows("V") == [("paid",)] * 3


def test_a_new_null_cursor_is_not_hidden_by_a_row_that_gained_one(offline):
    offline.duck("CREATE TABLE t AS SELECT range::text AS id, NULL::date AS ts FROM range(10002)")
    offline.duck("UPDATE t SET ts = '2020-01-01' WHERE id = '0'")
    offline.ready(SINCE, "Incremental", "TS", ["ID"])
    offline.run()
    offline.duck("UPDATE t SET ts = '2020-01-02' WHERE id = '1'; INSERT INTO t VALUES ('new', NULL)")
    assert (counts(offline.run()), offline.run()["rowsIn"]) == ((1, 1, 0), 1)


def test_the_hour_that_comes_twice_is_read_again(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, timestamp '2019-02-16 23:50' AS ts")
    offline.ready(SINCE, "Incremental", "TS")
    offline.run()
    offline.duck("INSERT INTO t VALUES (2, '2019-02-16 23:10')")
    assert counts(offline.run()) == (1, 0, 0)


def test_a_comparison_that_cannot_be_edited_still_reads_ties(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, 5000 AS ts")
    offline.ready("SELECT * FROM t WHERE sign(ts - {LastDataPoint}) = 1", "Incremental", "TS")
    offline.run()
    offline.duck("INSERT INTO t VALUES (2, 5000)")
    assert counts(offline.run()) == (1, 0, 0)
