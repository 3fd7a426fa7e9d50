"""An agent that is killed, or frozen past its lease, leaves the table right, and its job ends once."""

import signal

import pytest

from tests.support.agent import Agent, ended, living, log_of, new_agent, queue, staged_files
from tests.support.project import Project, node, sink
from tests.support.server import Server, serving
from tests.support.source import Database, wait_until

# They read no cursor, so a second commit would show as doubled rows.
FREE = "SELECT id, id AS ts FROM generate_series(1, 3) id"
HELD = f"{FREE}, (SELECT pg_advisory_xact_lock_shared(1)::text) AS held"
SHORT_LEASE = {"COMPORTA_LEASE_SECONDS": "4"}


@pytest.mark.parametrize("catalog", ["postgresql"], indirect=True)
def test_an_agent_killed_then_one_frozen(either):
    project, erp = either, either.erp
    id, token = new_agent(project)
    project.table(id=2)
    # The first table's file is on the server by the time the second's query is held.
    nodes = [project.query(FREE, "a"), sink("a", 1, "to_1"), project.query(HELD, "b"), sink("b", 2, "to_2")]
    project.ready(nodes, "Incremental", "TS", tokenId=id, accept_warnings=["cursor-unused"])
    runs = []

    def hold_a_run():
        erp("SELECT pg_advisory_lock(1)")
        runs.append(queue(server))
        wait_until(lambda: erp.visitors("advisory"))
        assert staged_files(project)

    def offered_again():
        wait_until(lambda: "lease ran out" in log_of(server, runs[-1]))
        wait_until(lambda: not staged_files(project))

    def ran_once():
        record = ended(server, runs[-1])
        assert (record["status"], record["rowsIn"], record["inserted"]) == ("succeeded", 6, 6), record["message"]
        for table in (1, 2):
            assert project.ids(table) == sorted([1, 2, 3] * len(runs))
            assert [each["jobId"] for each in project("table", "history", f"table:{table}")["results"]] == runs[::-1]
        assert not staged_files(project)

    with Server(project, env=SHORT_LEASE) as server, Agent(server, token) as agent:
        hold_a_run()
        family = agent.family()
        agent.stop(signal.SIGKILL)
        wait_until(lambda: not living(family))
        erp("SELECT pg_advisory_unlock(1)")
        offered_again()
        assert not project.location().exists()
        wait_until(lambda: "is offline" in log_of(server, runs[-1]))
        agent.start()
        ran_once()
        assert len(list(agent.home.glob(".comporta-agent/work/*/"))) == 1

        hold_a_run()
        agent.freeze()
        # Its rows are there for it to finish with as soon as it wakes.
        erp("SELECT pg_advisory_unlock(1)")
        offered_again()
        with Agent(server, token):
            ran_once()
            agent.wake()
            wait_until(lambda: "lease is gone" in agent.log or "not delivered" in agent.log)
            ran_once()
            wait_until(lambda: project("agent", "health", f"agent:{id}")["agents"][0]["processes"] == 2)
            assert "2 processes" in project.text("agent", "health")


def test_an_agent_outlasts_its_server_and_its_scripts_do_not_outlast_it(offline):
    id, token = new_agent(offline)
    script = "import time\nprint('began')\ntime.sleep(600)"
    offline.table(id=2)
    offline.flow(
        [offline.query("SELECT 1 AS id"), node("py", "PythonProcessor", "source", Script=script)],
        id=2,
        table=2,
        tokenId=id,
    )
    offline.ready([node("csv", "ExtractStaticCSV", Content="id\n1\n")], tokenId=id)
    with Server(offline, "--jobs", 0) as server, Agent(server, token, "--home", offline.root) as agent:
        server.stop(signal.SIGKILL)
        wait_until(lambda: "Trying again" in agent.log)
        # Frozen, it cannot have called the new server when the run is asked for.
        agent.freeze()
        server.start()
        run = queue(server)
        agent.wake()
        assert ended(server, run)["status"] == "succeeded"

        run = queue(server, 2)
        wait_until(lambda: "began" in log_of(server, run))
        family = agent.family()
        agent.stop(signal.SIGKILL)
        wait_until(lambda: not living(family))
        assert offline("flow", "cancel", "flow:2")
        assert offline("flow", "status", "flow:2")["status"] == "cancelled"


def test_an_agent_may_call_another_server_of_the_site(tmp_path, erp, postgres_port, monkeypatch):
    with Database(postgres_port) as catalog:
        project = Project(tmp_path / "work", erp, catalog.url)
        id, token = new_agent(project)
        sweep = {"sql": "SELECT 1 AS id", "credentialId": 1}
        project.ready(FREE, "Incremental", "TS", key=["ID"], tokenId=id, key_sweep=sweep)
        project.run()
        with Server(project) as other, Agent(other, token), serving(project, monkeypatch):
            # This is carried out by the server that is asked, and its keys are uploaded to the other.
            assert "remove 2 of its 3" in project.text("flow", "test-sweep", "flow:1")
