"""What lint knows of Python and DuckDB SQL before they run."""

import psutil
import pytest

from comporta.columnar.parser_process import UNPARSED, parser
from comporta.lint.rules import lint, obstacles, run_findings
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from tests.support.project import node, sink

FLOW = Ref("flow", 1)
STORED = {"FILTER": "AND id > 0", "COLUMNS": "id, v", "BLANK": "", "LATER": "("}


def resources(kind, inputs=("src",), **options):
    nodes = [
        node("src", "ExtractStaticCSV", Content="id\n1"),
        node("vars", "PythonConfigurator", Script='variables["LATER"] = "AND true"'),
        {"internalId": "n", "kind": kind, "inputs": list(inputs), "options": options},
        sink("n", 1),
    ]
    edges = [{"from": name, "to": each["internalId"]} for each in nodes for name in each["inputs"]]
    flow = {"nome": "f", "load_type": "Total", "nodes": {"Processors": nodes, "Connections": edges}}
    items = [{"key": key, "value": value} for key, value in STORED.items()]
    return ResourceSet({FLOW: flow, Ref("table", 1): {"nome": "t"}, VARIABLES: {"items": items}})


def found(*arguments, **options):
    findings = lint(resources(*arguments, **options), [FLOW])
    assert "schema" not in [each.code for each in findings]
    return [(each.code, each.within) for each in findings if each.code in ("syntax", "unknown-table")]


@pytest.mark.parametrize(
    "sql",
    [
        "WITH a AS (FROM src), b(x) AS (VALUES (1)) SELECT * EXCLUDE (x) FROM a, b QUALIFY row_number() OVER () = 1;",
        "SELECT {COLUMNS} FROM input WHERE true {FILTER} {BLANK} {LATER} {UNKNOWN}",
        "SELECT {a:1}, {'b': 2}, '\\p{L}' FROM input -- {X} it's",
        "SELECT * FROM input WHERE d >= '{StartDate:yyyy-MM-dd'T'HH}' AND id > {LastDataPoint} AND v IN ({SET})",
        "SELECT v_{StartDate:yyyyMM}, i.{LoadTypeField}, INTERVAL {N} DAY FROM input i",
        "SELECT * FROM input WHERE NOT {UNKNOWN} ORDER {ALSO}",
        "SELECT 'a{QUOTE:raw} FROM input",
        "{QUERY}",
        "CREATE TEMP TABLE a AS FROM src; SET VARIABLE x = 1; PIVOT a ON id USING count(*)\n/",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda sql: sql[:30],
)
def test_sql_that_may_run_is_no_finding(sql):
    assert found("SQLProcessor", SQL=sql) == []


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 'ação', id\nFROM input\nWHERE 'é' = = 1", ("syntax", (2, 12))),
        ("SELECT {COLUMNS} FROM input\nWHERE true {FILTER} AND AND 1", ("syntax", (1, 24))),
        ("SELECT id FROM input WHERE id > {LastDataPoint} AND v = {V} AND AND 1", ("syntax", (0, 64))),
        ("SELECT id,, v FROM input {UNKNOWN}", ("syntax", (0, 10))),
        ("SELECT id FROM input WHERE\n", ("syntax", (0, 21))),
        ("SELECT 'open FROM input", ("syntax", (0, 7))),
        ("CREATE TABLE a AS FROM src;\nSELECT id,, v FROM a", ("syntax", (1, 10))),
        ("SELECT id\nFROM old_name", ("unknown-table", (1, 5))),
    ],
)
def test_a_fault_in_sql_has_its_place(sql, expected):
    assert found("SQLProcessor", SQL=sql) == [expected]


def test_a_server_parses_in_another_process_which_ends_if_the_parse_explodes(monkeypatch):
    # Each WHEN gets a copy of its CASE's operand, so this makes three million of x.
    explosive = "x"
    for _level in range(6):
        explosive = f"CASE {explosive} {'WHEN 1 THEN 1 ' * 12}END"
    monkeypatch.setattr("comporta.columnar.parser_process._parsed_here", pytest.fail)
    others = set(psutil.Process().children())
    with parser.apart():
        assert parser.parse(f"SELECT {explosive}") == UNPARSED
        assert set(psutil.Process().children()) <= others
        assert found("SQLProcessor", SQL="SELECT (('é')), (1) FROM input\nWHERE = 1") == [("syntax", (1, 6))]
    assert set(psutil.Process().children()) <= others


def test_input_is_only_what_the_node_has():
    assert found("SQLProcessor", (), SQL="FROM input") == [("unknown-table", (0, 5))]
    assert found("ExtractDatalake", (), TableID=1, SQL="FROM t") == [("unknown-table", (0, 5))]
    assert found("ExtractDatalake", (), TableID=1, SQL="WITH t AS (FROM input) FROM t") == []
    assert found("ExtractDuckDB", (), Credential="erp", SQL="SELECT 1,, 2") == [("syntax", (0, 9))]
    assert found("ExtractPostgreSQL", (), Credential="erp", SQL="SELECT 1,, 2") == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("x = 1\ndf = df[[1)", [("syntax", (1, 10))]),
        ("if df:\n  return df", [("syntax", (1, 2))]),
        ("x = 'é' + inputs['old']", [("unknown-table", (0, 17))]),
        ("df = inputs['src'][StartDate is 1].filter('\\d')", []),
        ("if 'old' in inputs: df = inputs['old']", []),
        ("inputs['own'] = df\ndf = inputs['own']", []),
        ("x = " + "-" * 100_000 + "1", []),
        ("x = 1\n" * 20_000 + "(", []),
    ],
    ids=lambda each: str(each)[:30],
)
def test_python_is_compiled_and_its_inputs_are_looked_up(script, expected):
    assert found("PythonProcessor", Script=script) == found("PythonProcessor", Code=script) == expected


def test_a_run_does_not_wait_for_a_parse(monkeypatch):
    monkeypatch.setattr("comporta.lint.syntax.mistake_in", pytest.fail)
    broken = resources("SQLProcessor", SQL="SELECT ,")
    assert [each for each in obstacles(broken, FLOW) if each.where[2] == 2] + run_findings(broken, FLOW) == []


def test_a_push_names_the_schedules_that_would_fail_and_a_publish_is_refused(offline):
    offline.ready("SELECT 1 AS id")
    offline.save("dw-desk", 1)
    for id, active in ((1, True), (2, False)):
        offline.save("schedule", id, ativo=active, flows=[{"flow_etl_id": 1}])
    offline("push")
    offline.flow("SELECT 1,, 2")
    told = {each["code"]: each["message"] for each in offline.issues("push")}
    assert told["stops-schedule"].endswith("run it: schedule_1.")
    assert told["syntax"].startswith("source: line 1 of the SQL")
    offline("flow", "publish", "flow:1", "--desk", "dw-desk:1", code=9)
    assert "line 1 of the SQL" in offline.errors
