"""SplitBy where no snapshot is shared."""

import sqlite3
from contextlib import closing

import pytest

from tests.sources.odbc_drivers import needs
from tests.splitting.twins import log, twins
from tests.support.project import node


@pytest.fixture
def duck(offline):
    offline.duck("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t SELECT i, i % 7 FROM range(50) r(i)")
    return offline


def test_the_sources_primary_key_will_do_and_no_other_column(duck):
    duck.ready([duck.query("SELECT x.* FROM main.t x WHERE v > 0", SplitBy="{BY}", Slices=3)])
    assert "42 rows in 3 ranges of id" in log(duck, duck.run(None, "--var", "BY=id"))
    assert "SplitBy names v, which is no key column. DuckDB" in duck.run(None, "--var", "BY=v", code=9)["message"]
    assert len(duck.ids()) == 42


@pytest.mark.parametrize(
    ("sql", "key", "words"),
    [
        ("SELECT a.id FROM t a JOIN t b USING (v)", [], "no key column"),
        ("SELECT v AS id FROM t", ["V"], "no key column"),
        ("SELECT * FROM t LIMIT {N}", ["ID"], "with LIMIT"),
    ],
)
def test_lint_refuses_what_the_text_shows(duck, sql, key, words):
    duck.table(*key)
    duck.flow([duck.query(sql, SplitBy="id")])
    [issue] = [each for each in duck.issues(code=8) if each["severity"] == "error"]
    assert (issue["code"], words in issue["message"]) == ("split-refused", True)


def test_lint_leaves_the_rest_to_the_run(duck):
    duck.table("ID")
    duck.flow(
        [
            duck.query("SELECT a.id FROM t a, t b", SplitBy="Id"),
            duck.query("FROM t", "b", Slices=2),
            node("u", "Union", "source", "b"),
        ]
    )
    assert [each["code"] for each in duck.issues()] == ["option-unused"]


def test_a_key_with_nulls_and_nan_is_read_once(duck):
    sql = "SELECT CASE id WHEN 0 THEN NULL WHEN 1 THEN 'nan' WHEN 2 THEN '-inf' ELSE id / 8 END AS id FROM t"
    assert "50 rows in 4 ranges" in twins(duck, sql, key=["ID"], kind="ExtractDuckDB")[1]


@pytest.mark.parametrize("context", ["Total", "Incremental"])
@pytest.mark.parametrize(("cursor", "logged"), [("V", "could move the cursor"), ("ID", "50 rows in 4 ranges")])
def test_ranges_of_other_moments_set_no_cursor_but_their_own_column(duck, context, cursor, logged):
    sql = f"SELECT * FROM t WHERE {cursor} >= {{LastDataPoint}}"
    flow = {"load_type": "Incremental", "load_column": cursor}
    assert logged in twins(duck, sql, key=["ID"], kind="ExtractDuckDB", context=context, **flow)[1]


def test_columns_of_one_name_are_not_renamed(duck):
    duck.ready([duck.query("SELECT id, v, 2 AS V FROM t", SplitBy="id", Slices=2)], key=["ID"])
    assert "have one name" in duck.run(code=9)["message"]


def test_ranges_whose_types_differ_are_read_again_as_one(offline, tmp_path):
    needs("SQLite3")
    with closing(sqlite3.connect(path := tmp_path / "erp.db")) as connection:
        connection.executescript("CREATE TABLE t (id INT, v); INSERT INTO t VALUES (1, 1), (2, 2.5), (9, 'x')")
    offline.save("credential", 1, key="erp", type="odbc", config={"odbcconnection": f"Driver=SQLite3;Database={path}"})
    _record, lines = twins(offline, "SELECT * FROM t", key=["ID"], kind="ExtractODBC")
    assert "one piece: the ranges came with different types" in lines
    assert offline.rows("V") == [("1",), ("2.5",), ("x",)]
