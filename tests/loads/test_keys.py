import pytest

from tests.loads.doubts import stopped_then_accepted
from tests.support.project import counts, warned


def values(*rows):
    return f"SELECT * FROM (VALUES {', '.join(rows)}) AS t(id, v, ts)"


def about_to_load(offline, filled, load_type, rows):
    offline.duck(f"CREATE TABLE t AS {values('(1, 0, 9)')}")
    offline.ready("SELECT * FROM t", load_type, "TS", ["ID"])
    if filled:
        offline.run()
    offline.duck(f"CREATE OR REPLACE TABLE t AS {values(*rows)}")


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize(("load_type", "winner", "doubted"), [("Incremental", 20, 2), ("Total", 30, 3)])
def test_different_rows_with_one_key_stop_the_run(offline, filled, load_type, winner, doubted):
    rows = ("(1, 5, 11)", "(1, 20, 11)", "(2, 0, 1)", "(1, 10, 10)", "(1, 30, NULL)")
    about_to_load(offline, filled, load_type, rows)
    message, record = stopped_then_accepted(offline, "duplicate-keys")
    assert offline.rows("ID", "V") == [(1, winner), (2, 0)]
    assert record["duplicates"] == 3
    assert f": {doubted}, such as ID = 1" in message


@pytest.mark.parametrize("filled", [False, True])
def test_of_two_states_of_one_row_the_later_stays(offline, filled):
    about_to_load(offline, filled, "Incremental", ("(1, 20, 11)", "(1, 10, 10)"))
    assert ": 1, such as ID = 1" in warned(offline.run())["duplicate-keys"]
    assert offline.rows("ID", "V") == [(1, 20)]


def test_equal_rows_with_one_key_are_no_warning(offline):
    offline.ready(values("(1, NULL, 1)", "(1, NULL, 1)"), key=["ID"])
    record = offline.run()
    assert (record["status"], record["duplicates"], offline.ids()) == ("succeeded", 1, [1])


def test_null_equals_null_and_text_compares_exactly(offline):
    keys = ["'x'", "'X'", "'x '", "''", "NULL"]
    for v in (1, 2):
        offline.ready(values(*(f"({key}, {v}, NULL::int)" for key in keys)), "Incremental", "V", ["ID", "TS"])
        record = offline.run()
    assert counts(record) == (0, 5, 0)
    assert offline.rows("ID", "V") == [("", 2), ("X", 2), ("x", 2), ("x ", 2), (None, 2)]


def test_columns_may_have_any_name(offline):
    sql = """SELECT 1 AS "f", 2 AS "r", 3 AS "a", {V} AS "a.b", 5 AS "file_row_number", 6 AS "x ""y"",;ç\""""
    offline.ready(sql, "Incremental", "r", ["f", "a", 'x "y",;Ç'])
    offline.run(None, "--var", "V=4")
    assert counts(offline.run(None, "--var", "V=40")) == (0, 1, 0)
    expected = {"F": 1, "R": 2, "A": 3, "A.B": 40, "FILE_ROW_NUMBER": 5, 'X "Y",;Ç': 6}
    assert offline("table", "preview", "table:1")["rows"] == [expected]


@pytest.mark.both_stores
def test_an_upsert_rewrites_only_the_files_that_it_touches(offline, monkeypatch):
    monkeypatch.setattr("comporta.columnar.parquet.GROUP_BYTES", 2_000)
    monkeypatch.setattr("comporta.columnar.parquet.FILE_BYTES", 5_000)
    offline.duck("CREATE TABLE t AS SELECT id, 0 AS v, 1 AS ts FROM range(5000) AS r(id)")
    offline.ready("SELECT * FROM t WHERE ts > {LastDataPoint}", "Incremental", "TS", ["ID"])
    offline.run()
    before = set(offline.delta().file_uris())
    offline.duck("UPDATE t SET v = 1, ts = 2 WHERE id IN (3, 4990)")
    assert counts(offline.run()) == (0, 2, 0)
    assert len(before) > 5
    assert len(before - set(offline.delta().file_uris())) == 2
    assert offline.rows("ID", "V") == [(id, int(id in (3, 4990))) for id in range(5000)]
