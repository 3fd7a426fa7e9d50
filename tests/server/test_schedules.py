"""Schedules through their commands, and on real servers."""

import signal
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.project import Project, finish
from tests.support.server import Server, serving
from tests.support.source import Database, wait_until

GATED = "SELECT id FROM gate"


def entries(*ids):
    return [{"flow_etl_id": id} for id in ids]


def logs(project, id=1):
    return project("schedule", "logs", f"schedule:{id}")["lista"]


def statuses(firing):
    return [step["status"] for step in firing["steps"]]


def three_flows(project):
    """The second waits while the gate is shut."""
    project.erp("CREATE TABLE gate AS SELECT 1 AS id")
    for id, sql in enumerate(["SELECT 1 AS id", GATED, "SELECT 3 AS id"], 1):
        project.table(id=id)
        project.flow(sql, id=id, table=id)


@contextmanager
def shut(erp):
    with erp.connect() as connection, connection.transaction():
        connection.execute("LOCK TABLE gate")
        yield lambda: wait_until(lambda: erp.visitors("relation"))


@pytest.fixture(params=["embedded", "served"])
def both_ways(request):
    return request.getfixturevalue("project" if request.param == "embedded" else "served")


def test_the_commands(both_ways):
    project = both_ways
    three_flows(project)
    made = project("new", "schedule", "--name", "Noite", "--agent", 1)["resource"]
    path = project.root / made["path"]
    project("schedule", "run", "schedule:noite", code=9)
    assert "has no flows" in project.errors
    assert project("schedule", "status")["results"][0]["nextWhen"] is None

    path.write_text(path.read_text().replace("flows:\n", "flows:\n  - flow_etl_id: 1\n  - flow_etl_id: 2\n"))
    project("schedule", "run", "schedule:1", code=9)
    assert "differs from what was pushed" in project.errors
    firing = project("schedule", "run", "schedule:1", "--push")
    assert (firing["cause"], statuses(firing), project.ids(2)) == ("manual", ["succeeded"] * 2, [1])
    project.edit("flow", GATED, "SELECT id FROM absent", id=2)
    project("schedule", "run", "schedule:1", code=9)
    assert "flow--2.yaml" in project.errors
    assert statuses(project("schedule", "run", "schedule:1", "--push", code=9)) == ["succeeded", "failed"]
    assert "Failed: flow:2." in project.errors
    assert [each["status"] for each in logs(project)] == ["failed", "succeeded"]
    assert '"absent" does not exist' in project.text("schedule", "logs", "schedule:1", "--tail", 1)

    coming = project("schedule", "next", "schedule:1", "--count", 2)
    assert [each[10:] for each in coming["times"]] == ["T03:00:00-03:00"] * 2
    [state] = project("schedule", "status")["results"]
    assert (state["nextWhen"][10:], state["last"]["status"]) == ("T06:00:00Z", "failed")

    text = path.read_text()
    project("schedule", "pause", "schedule:1")
    assert path.read_text() == text.replace("ativo: true", "ativo: false")
    assert project("status")["results"][-1]["state"] == "unchanged"
    path.write_text(path.read_text().replace('Day, start_when: "03:00"', 'Day, start_when: "25:00"'))
    assert [each["code"] for each in project.issues("schedule", "next", "schedule:1", code=8)] == ["bad-trigger"]
    path.write_text(path.read_text().replace("25:00", "04:30"))
    project("schedule", "resume", "schedule:1")
    assert path.read_text() == text.replace('Day, start_when: "03:00"', 'Day, start_when: "04:30"')
    assert "04:30:00" in project.text("schedule", "next", "schedule:1")
    assert project("schedule", "status")["results"][0]["nextWhen"][10:] == "T06:00:00Z"
    project("push")
    assert project("schedule", "status")["results"][0]["nextWhen"][10:] == "T07:30:00Z"
    for verb in ("run", "pause", "resume", "logs", "next"):
        project("schedule", verb, "schedule:9", code=5)

    project.edit("flow", "SELECT id FROM absent", GATED, id=2)
    project.save("schedule", 2, ativo=False, flows=entries(2, 3))
    project("push")
    with shut(project.erp) as reached:
        command = project.start("schedule", "run", "schedule:2")
        reached()
        command.send_signal(signal.SIGINT)
        assert statuses(finish(command, 9)) == ["cancelled", "skipped"]


def test_a_command_that_is_killed_leaves_a_true_record(project):
    three_flows(project)
    project.save("schedule", 1, flows=entries(1, 2, 3))
    project("push")
    with shut(project.erp) as reached:
        command = project.start("schedule", "run", "schedule:1")
        reached()
        assert statuses(logs(project)[0]) == ["succeeded", "running", "pending"]
        command.kill()
        command.communicate()
    [firing] = logs(project)
    assert (firing["status"], statuses(firing)) == ("failed", ["succeeded", "failed", "skipped"])


def test_a_killed_server_goes_on_where_its_firing_was(project, monkeypatch):
    three_flows(project)
    project.save("schedule", 1, flows=entries(1, 2, 3))
    project("push")
    with serving(project, monkeypatch) as server:
        viewer = server.client(server.user("viewer"))
        refused = [viewer.post(f"/schedules/1/{verb}").status_code for verb in ("firings", "pause", "resume")]
        assert refused == [403] * 3
        body = {"timezone": "Asia/Tokyo", "triggers": [{"type": "Cron", "expression": "5 4 * * *"}]}
        assert viewer.post("/schedules/next", json={"body": body}).json()["times"][0].endswith("T04:05:00+09:00")
        with shut(project.erp) as reached:
            id = server.api.post("/schedules/1/firings").json()["id"]
            reached()
            server.stop(signal.SIGKILL)
        server.start()
        wait_until(lambda: viewer.get(f"/firings/{id}", params={"wait": 5}).json()["finishedWhen"], 120)
        assert statuses(logs(project)[0]) == ["succeeded"] * 3
        assert [run["flowId"] for run in viewer.get("/runs").json()] == [3, 2, 1]


def test_two_servers_on_one_catalog_fire_each_schedule_once(tmp_path, erp, postgres_port):
    with ExitStack() as stack:
        project = Project(tmp_path / "work", erp, stack.enter_context(Database(postgres_port)).url)
        three_flows(project)
        one, _other = (stack.enter_context(Server(project)) for _each in range(2))
        soon = (datetime.now(UTC) + timedelta(seconds=3)).replace(microsecond=0)
        # An interval of a year: each falls due once, however slow the machine.
        once = {"type": "Hour", "period": 8760, "start_when": f"{soon:%Y-%m-%dT%H:%M:%SZ}"}
        polled = {"type": "CDC", "period": 1, "config": {"credential": "erp", "sql": GATED, "timeout_seconds": 600}}
        for id in range(1, 5):
            project.save("schedule", id, triggers=[once], flows=entries(1, 3))
        project.save("schedule", 5, triggers=[polled], flows=entries(2))
        with pytest.MonkeyPatch.context() as patch:
            before = soon - timedelta(seconds=3)
            patch.setattr(
                "comporta.catalog.resources.bodies.datetime", type("Stopped", (), {"now": lambda _zone: before})
            )
            project("push")
        wait_until(lambda: all(each["last"] for each in one.api.get("/schedules").json()), 180)
        erp("UPDATE gate SET id = 2")
        wait_until(lambda: [each["status"] for each in logs(project, 5)] == ["succeeded"] * 2, 120)
        assert [[statuses(each) for each in logs(project, id)] for id in range(1, 5)] == [[["succeeded"] * 2]] * 4
        assert sorted(run["flowId"] for run in one.api.get("/runs").json()) == [1] * 4 + [2] * 2 + [3] * 4
        assert project.ids(2) == [2]
