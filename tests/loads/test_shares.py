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
        offline.run(None, *flags)
    assert offline.rows("ID", "_agent_id") == [(1, 1), (5, 5)]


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
    assert offline.run()["rowsIn"] == 1
    offline.run("Total")
    assert offline.rows("ID", "_agent_id") == [(1, 508), (2, 508), (99, 1)]


def test_taking_a_key_from_another_share_warns(offline):
    offline.flow("SELECT 1 AS id, 'b' AS v", id=2)
    offline.ready("SELECT 1 AS id, 'a' AS v", key=["ID"])
    offline.run()
    record = offline.run(flow=2)
    assert counts(record) == (0, 1, 0)
    assert "ID = 1, _flow_id = 1" in warned(record)["keys-taken"]
    assert offline.rows("ID", "V", "_flow_id") == [(1, "b", 2)]
