"""What is told of a run beyond its status: that it was undone or forced, and which rows its doubts are about."""

import pytest

SINCE = "SELECT id FROM t WHERE id > {LastDataPoint}"


def last_load(project):
    [table] = project("health")["tenants"][0]["tables"]
    return table["loadedWhen"], table["freshness"]


def undo(project, *flags, flow=1):
    return project("flow", "undo", f"flow:{flow}", *flags)


def test_an_undo_gives_the_last_load_back_to_one_that_stands(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id")
    offline.flow("SELECT 100 AS id", id=2)
    offline.ready(SINCE, "Incremental", "ID")
    first, other = offline.run(), offline.run(flow=2)
    offline.duck("INSERT INTO t VALUES (2)")
    offline.run()
    # It changes nothing, and so vouches for the same rows.
    idle = offline.run()
    undo(offline, "--dry-run")
    assert last_load(offline)[0] == idle["finishedWhen"]
    undo(offline)
    assert last_load(offline)[0] == other["finishedWhen"]
    undo(offline, flow=2)
    assert last_load(offline)[0] == first["finishedWhen"]
    undo(offline)
    assert last_load(offline) == (None, "not-loaded")


@pytest.mark.both_ways
def test_runs_are_marked_wherever_they_are_listed(project, erp):
    erp("CREATE TABLE t (id, v) AS VALUES (1, 10), (2, 20), (2, 21), (3, 30)")
    project.save("schedule", 1, flows=[{"flow_etl_id": 1}])
    project.ready("SELECT * FROM t", key=["ID"])
    [sample] = project.run(code=9)["samples"]
    assert (sample["doubt"], sorted(row["V"] for row in sample["rows"])) == ("duplicate-keys", [20, 21])
    assert "Some rows of the doubt duplicate-keys" in project.text("flow", "run", "flow:1", "--dry-run", code=9)
    told = project.text("flow", "run", "flow:1", "--force", "--accept", "duplicate-keys")
    assert "succeeded (forced, doubt accepted)" in told

    erp("DELETE FROM t WHERE id = 2")
    project("schedule", "run", "schedule:1")
    taken = undo(project)
    runs = project("flow", "logs", "flow:1")["lista"]
    assert [each["caveats"] for each in runs] == [[], ["undone"], ["forced", "accepted"], [], []]
    assert runs[1]["undoneBy"] == taken["jobId"]
    assert "succeeded (undone)" in project.text("flow", "logs", "flow:1")
    assert "succeeded (undone)" in project.text("schedule", "logs", "schedule:1")
    commits = project("table", "history", "table:1")["results"]
    assert [each["caveats"] for each in commits] == [[], ["undone"], ["forced", "accepted"]]
    assert "load (undone)" in project.text("table", "history", "table:1")
