import pytest

from tests.loads.doubts import stopped_then_accepted
from tests.support.project import counts, warned

OF_AGENT = "SELECT {N} AS id"


def test_each_flow_replaces_its_own_rows_and_a_sole_writer_all(offline):
    offline.flow("SELECT 2 AS id", id=2)
    offline.ready("SELECT 1 AS id")
    for flow in (1, 2, 1, 2):
        assert offline.run(flow=flow)["status"] == "succeeded"
    assert offline.rows("ID", "_flow_id", "_agent_id") == [(1, 1, 1), (2, 2, 1)]
    offline("rm", "flow:2")
    assert ": 1, such as ID = 2, _flow_id = 2" in warned(offline.run())["share-adopted"]
    assert offline.ids() == [1]


def test_a_flow_on_two_agents_has_a_share_on_each(offline):
    offline.save("schedule", 1, ativo=False, tokenId=5, flows=[{"flow_etl_id": 1, "context": "Total"}])
    offline.save("variables", items=[{"key": "N", "value": 1, "agent_overrides": [{"tokenId": 5, "value": 5}]}])
    offline.ready(OF_AGENT)
    for flags in ([], ["--agent", 5], [], ["--agent", 5]):
        assert offline.run(None, *flags)["status"] == "succeeded"
    assert offline.rows("ID", "_agent_id") == [(1, 1), (5, 5)]


def on_agents(offline, *agents):
    for agent in agents:
        offline.save("schedule", agent, ativo=False, tokenId=agent, flows=[{"flow_etl_id": 1, "context": "Total"}])


@pytest.mark.parametrize(
    ("where", "load", "context"),
    [
        ("true", (), None),
        ("dia BETWEEN '{StartDate}' AND '{EndDate}'", ("Temporal", "DIA"), "Temporal:Year:2025"),
        ("id > {LastDataPoint}", ("Incremental", "ID"), None),
    ],
)
def test_one_source_loaded_on_two_agents_stops_as_its_rows_arrive(offline, where, load, context):
    rows = "SELECT range AS id, DATE '2024-01-01' + range::int AS dia, NULL::text AS obs FROM range({}, {})"
    offline.duck(f"CREATE TABLE t AS {rows.format(0, 700)}")
    on_agents(offline, 5)
    offline.ready(f"SELECT * FROM t WHERE {where}", *load)
    assert offline.run("Total")["status"] == "succeeded"
    said, _record = stopped_then_accepted(offline, "loaded-twice", context, "--agent", 5)
    assert "on agent 1, and so would stand twice: 200 of a sample of 200" in said
    offline.duck(f"INSERT INTO t {rows.format(700, 703)}")
    offline.run(context, "--agent", 5, "--accept", "loaded-twice")
    said, record = stopped_then_accepted(offline, "loaded-twice", context)
    assert "on agent 5" in said
    table = record["tables"][0]["nome"]
    assert warned(offline("flow", "verify", "flow:1"))["loaded-twice"].startswith(f"{table}: ")

    offline("rm", "schedule:5")
    offline.run("Total")
    assert offline.ids() == list(range(703))


def test_agents_whose_sources_have_a_few_rows_in_common_are_not_stopped(offline):
    on_agents(offline, 5, 6)
    starts = [{"tokenId": 5, "value": 290}, {"tokenId": 6, "value": 290}]
    offline.save("variables", items=[{"key": "N", "value": 0, "agent_overrides": starts}])
    offline.ready("SELECT range AS id FROM range({N}, {N} + 300)")
    for flags in ([], ["--agent", 5], []):
        assert offline.run(None, *flags)["status"] == "succeeded"
    assert "on agent 5" in warned(offline.run(None, "--agent", 6, code=9))["loaded-twice"]


@pytest.mark.parametrize(
    ("first", "second", "stops"),
    [
        ("range AS id FROM range(9000)", "range AS id FROM range(300, 9000)", True),
        ("range AS id FROM range(300)", "range AS id, 'x' AS v FROM range(300)", True),
        ("range AS id, 'x' AS v FROM range(300)", "range AS id FROM range(300)", True),
        ("range AS id FROM range(9000)", "if(range < 300, range, -range) AS id FROM range(9000)", False),
        ("1 AS a", "1 AS b", False),
        ("range AS id, 'A' AS st FROM range(300)", "range + 900 AS code, 'A' AS st FROM range(300)", False),
    ],
    ids=["oldest purged", "column added", "column dropped", "first rows in common", "no column in common", "renamed"],
)
def test_rows_loaded_twice_are_judged_by_the_whole_share(offline, first, second, stops):
    on_agents(offline, 5)
    offline.ready(f"SELECT {first}")
    offline.run()
    offline.ready(f"SELECT {second}")
    assert ("loaded-twice" in warned(offline.run(None, "--agent", 5, code=9 if stops else 0))) == stops


def test_each_agent_is_compared_in_the_columns_that_it_loaded(offline):
    on_agents(offline, 5, 6)
    offline.save("variables", items=[{"key": "N", "value": 0, "agent_overrides": [{"tokenId": 5, "value": 900}]}])
    offline.ready("SELECT range + {N} AS id FROM range(300)")
    offline.run()
    offline.ready("SELECT range + {N} AS id, 'x' AS v FROM range(300)")
    assert "loaded-twice" not in warned(offline.run(None, "--agent", 5))
    assert "on agent 1" in warned(offline.run(None, "--agent", 6, code=9))["loaded-twice"]


def test_many_small_increments_do_not_hide_a_first_load_that_stands_twice(offline):
    on_agents(offline, 5)
    offline.duck("CREATE TABLE t AS SELECT range AS id FROM range(9000)")
    offline.ready("SELECT * FROM t WHERE id > {LastDataPoint}", "Incremental", "ID")
    offline.run("Total")
    for id in range(9000, 9008):
        offline.duck(f"INSERT INTO t VALUES ({id})")
        offline.run()
    offline.duck("DELETE FROM t WHERE id >= 9000")
    assert "200 of a sample of 200" in warned(offline.run("Total", "--agent", 5, code=9))["loaded-twice"]


def test_another_agent_needs_a_dry_run(offline):
    offline.ready("SELECT 1 AS id")
    offline.run(None, "--agent", 9, code=9)
    assert "--dry-run" in offline.errors
    assert counts(offline.run(None, "--agent", 9, "--dry-run")) == (1, 0, 0)
    assert not offline.location().exists()


def test_moving_a_flow_duplicates_nothing(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id")
    sql = "SELECT * FROM t WHERE id > {LastDataPoint}"
    offline.flow("SELECT 99 AS id", id=2)
    offline.ready(sql, "Incremental", "ID")
    offline.run(flow=2)
    offline.run()
    offline.duck("INSERT INTO t VALUES (2)")
    offline.ready(sql, "Incremental", "ID", tokenId=508)
    assert counts(offline.run()) == (1, 0, 0)
    offline.run("Total")
    assert offline.rows("ID", "_agent_id") == [(1, 508), (2, 508), (99, 1)]


def test_taking_a_key_from_another_share_stops_the_run(offline):
    offline.flow("SELECT 1 AS id, 'b' AS v", id=2)
    offline.ready("SELECT 1 AS id, 'a' AS v", key=["ID"])
    offline.run()
    message, record = stopped_then_accepted(offline, "keys-taken", flow=2)
    assert counts(record) == (0, 1, 0)
    assert "ID = 1, _flow_id = 1" in message
    assert offline.rows("ID", "V", "_flow_id") == [(1, "b", 2)]
