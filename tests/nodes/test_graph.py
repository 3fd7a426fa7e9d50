"""SQLProcessor, variables in a run, and how rows move between nodes."""

import gc
import json
from contextlib import contextmanager

import pyarrow as pa
import pytest

import comporta
from comporta.api.jobs import LoadJob, LoadResult
from comporta.engine.jobs import run_load
from comporta.nodes import registry
from tests.support.project import TENANT, ZONE, node, sink, warned


def test_sql_reads_each_input_by_name_as_often_as_it_likes(offline):
    sql = 'SELECT sum(a.N * b.N) AS total, (SELECT X FROM "the other") AS x FROM input a, numbers b'
    inputs = [
        offline.query("SELECT unnest([1, 2, 9007199254740990]) AS n", "numbers"),
        offline.query("SELECT 'é' AS x", "the other"),
    ]
    offline.ready(
        [*inputs, node("sql", "SQLProcessor", "numbers", "the other", SQL=sql.replace("a.N *", "a.N::hugeint *"))]
    )
    offline.run()
    assert offline.rows("total", "x") == [(9007199254740993**2, "é")]


def test_bad_sql_names_its_node(offline):
    offline.ready(
        [offline.query("SELECT 1 AS id"), node("sums", "SQLProcessor", "source", SQL="SELECT nope FROM input")]
    )
    message = offline.run(code=9)["message"]
    assert message.startswith("node sums: ")
    assert "nope" in message


def test_a_node_that_feeds_two_is_read_once(project):
    project.table(id=2)
    project.ready([project.query("SELECT random() AS id"), sink("source"), sink("source", 2, id="other")])
    record = project.run()
    assert project.ids(1) == project.ids(2)
    assert [(each["id"], each["rows"]) for each in record["nodes"]] == [("source", 1), ("sink", 1), ("other", 1)]
    assert record["rowsIn"] == 2


def test_system_variables(offline):
    names = ["StartDate", "EndDate", "LoadType", "LoadTypeField", "LoadContext", "FlowId", "TenantId", "Nothing"]
    columns = ", ".join(f"'{{{name}}}' AS {name}" for name in [*names, "FlowHash"])
    offline.ready(f"SELECT date '2026-02-03' AS day, {columns}", "Temporal", "day")
    assert (
        "{Nothing}" in warned(offline.run("Temporal:Month:2-2026", "--accept", "unknown-variable"))["unknown-variable"]
    )
    [(*values, flow_hash)] = offline.rows(*map(str.upper, names), "FLOWHASH")
    assert values == [
        "2026-02-01",
        "2026-02-28",
        "Temporal",
        "day",
        "Temporal:Month:2-2026",
        "1",
        str(TENANT),
        "{Nothing}",
    ]
    assert int(flow_hash, 16)


def test_a_later_source_of_variables_wins(offline, monkeypatch):
    for name in "ABCD":
        monkeypatch.setenv(name, "environment")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "hidden")
    offline.save("variables", items=[{"key": f"ENV_{name}", "value": "tenant"} for name in "BCD"])
    own = [{"key": f"ENV_{name}", "value": "flow's"} for name in "CD"]
    sql = "SELECT '{ENV_A}' AS a, '{ENV_B}' AS b, '{ENV_C}' AS c, '{ENV_D}' AS d"
    hidden = "{ENV_COMPORTA_LANG} {ENV_RAY_AUTH_TOKEN}"
    offline.ready(f"{sql}, '{hidden}' AS own", development_variables=own)
    offline.run(None, "--var", "ENV_D=a=b", "--accept", "unknown-variable")
    assert offline.rows("A", "B", "C", "D", "OWN") == [("environment", "tenant", "flow's", "a=b", hidden)]


def test_a_job_and_its_result_lose_nothing_as_json(project, monkeypatch):
    def through_json(job, host):
        result = run_load(LoadJob.model_validate(json.loads(job.model_dump_json())), host)
        copy = LoadResult.model_validate(json.loads(result.model_dump_json()))
        assert copy == result
        return copy

    monkeypatch.setattr("comporta.tenant.runs.read.run_job", through_json)
    sql = (
        "SELECT * FROM (SELECT 1 AS id, timestamptz '2020-01-01 10:00:00.000001' AS ts) t WHERE ts > '{LastDataPoint}'"
    )
    project.ready(sql, "Incremental", "TS", ["ID"])
    assert [project.run()["rowsIn"] for _run in range(2)] == [1, 1]


class CountOptions(comporta.Shape):
    To: int


@contextmanager
def count(options, _inputs, context):
    context.check_cancelled()
    context.hide("s3cret")
    (context.scratch / "counted").write_text("")
    context.warn("counted", f"s3cret in {context.zone.key} from {context.home.name}, limit {context.limit}")
    batch = pa.record_batch({"id": pa.array(range(options.To), pa.uint8()).dictionary_encode()})
    yield comporta.Stream(batch.schema, iter([batch]))


COUNT = comporta.NodeKind("Count", "Counts.", CountOptions, count)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    info = tmp_path / "site" / "counting-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: counting\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[comporta.nodes]\ncount = {__name__}:COUNT\n")
    monkeypatch.syspath_prepend(info.parent)
    registry.node_kinds.cache_clear()
    yield
    registry.node_kinds.cache_clear()


def test_another_package_can_add_a_node_kind(offline, plugin):
    offline.ready([node("count", "Count", To="{N}")])
    said = warned(offline.run(None, "--var", "N=3"))["counted"]
    assert said.endswith(f" in {ZONE} from {offline.root.name}, limit None")
    assert "s3cret" not in said
    assert (offline.ids(), offline.types()) == ([0, 1, 2], {"ID": "short"})


def test_a_sink_that_fails_before_its_first_row_lets_go_of_the_source(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS _run_id")
    offline.ready("SELECT * FROM t")
    gc.disable()
    try:
        assert "keeps for itself" in offline.run(code=9)["message"]
        offline.duck("ALTER TABLE t RENAME _run_id TO id")
    finally:
        gc.enable()
    assert offline.run()["rowsIn"] == 1


def test_a_system_variable_wins_over_var_and_the_command_says_so(offline):
    offline.ready("SELECT {FlowId} AS id")
    assert offline.run(None, "--var", "FlowId=3")["status"] == "succeeded"
    assert "--var FlowId is ignored" in offline.errors
    assert offline.ids() == [1]
