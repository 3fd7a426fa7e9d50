import pytest

from tests.scripts.running import EVERY_TYPE, content, failed, logged, ready, straight
from tests.support.project import node

KIND = "PythonConfigurator"


def test_its_variables_reach_a_query_and_it_loads_no_pandas(offline):
    script = 'import sys\nassert not {"pandas", "pyarrow"} & set(sys.modules)\nvariables["Filiais"] = "1,2,7"'
    query = offline.query("SELECT i AS id FROM range(9) t(i) WHERE i IN ({Filiais})")
    offline.ready([node("cfg", KIND, Code=script), query])
    assert offline.issues() == []
    offline.run()
    assert offline.ids() == [1, 2, 7]


def test_values_of_pandas_and_numpy_reach_the_next_script_as_plain_ones(offline):
    script = """
import datetime, numpy as np
variables = dict(
    most=df["ID"].max(), total=df["VALOR"].sum(), ids=df["ID"], day=df["DIA"].min(), unique=df["VALOR"].unique(),
    none=df["DIA"][:0].max(), nan=float("nan"), flag=np.True_, single=np.float32(0.1), array=np.array([[1, 2]]),
    group={10, 9}, nested={"a": (datetime.date(2026, 1, 2), pd.NA)}, tagged={"$date": "x"},
)"""
    rows = "SELECT i AS id, 1.10 AS valor, DATE '2026-08-11' AS dia FROM range(1, 3) t(i)"
    shown = "print([most, total, ids, day, unique, none, nan, flag, single, array, group, nested, tagged])"
    show = node("show", "PythonProcessor", "cfg", Script=shown)
    offline.ready([offline.query(rows), node("cfg", KIND, "source", Script=script), show])
    assert (
        "[2, Decimal('2.20'), [1, 2], datetime.datetime(2026, 8, 11, 0, 0), [Decimal('1.10')], None, None, True, 0.1, "
        "[[1, 2]], [9, 10], {'a': [datetime.datetime(2026, 1, 2, 0, 0), None]}, {'$date': 'x'}]"
    ) in logged(offline, offline.run())


def test_it_passes_its_first_input_on_whatever_the_script_does_to_it(offline):
    expected = straight(offline, EVERY_TYPE)
    script = 'df.loc[:, "ID"] = 0\nvariables["n"] = len(inputs["other"])'
    ready(offline, KIND, script, {"first": EVERY_TYPE, "other": "SELECT 1"})
    offline.run()
    assert content(offline) == expected


def test_a_cursor_finer_than_a_microsecond_is_cut_downward(offline):
    script = 'variables["LastDataPoint"] = pd.Timestamp("2026-08-11 10:00:00.000001999")'
    query = offline.query("SELECT '{LastDataPoint}' AS seen, now() AS ts")
    offline.ready([node("cfg", KIND, Script=script), query], "Incremental", "TS")
    offline.run()
    assert offline.rows("SEEN") == [("2026-08-11 10:00:00.000001",)]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("x = 1", "no variable was configured by the script."),
        ("variables = ['a']", "variables is a list, not a dictionary."),
        ("variables['data corte'] = 1", "'data corte' cannot be a variable's name."),
        ("variables['a'] = [b'x']", "the variable a cannot hold that bytes."),
        ("variables['a'] = float('inf')", "the variable a cannot hold that float."),
        ("variables['a'] = variables", "nested more than 32 deep, or holds itself"),
        ("variables['a'] = 10 ** 5000", "the variable a cannot hold that int."),
        ("variables['a'] = pd.Timestamp(1)", "finer than a microsecond"),
    ],
)
def test_what_cannot_be_a_variable_is_refused(offline, script, words):
    offline.ready([node("code", KIND, Script=script), offline.query("SELECT 1 AS id")])
    assert words in failed(offline)


def test_script_and_code_together_are_an_error_and_neither_is_incomplete(offline):
    offline.table()
    offline.flow([node("cfg", KIND, Script="a = 1", Code="b = 1"), offline.query("SELECT 1")])
    [issue] = offline.issues(code=8)
    assert "has both Script and Code" in issue["message"]
    offline.flow([node("cfg", KIND), offline.query("SELECT 1")])
    assert [issue["code"] for issue in offline.issues()] == ["incomplete"]
