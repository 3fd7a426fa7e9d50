"""A server answers in its caller's language, and does its own work in its own."""

import re

import pytest

from tests.support.project import TENANT, Project
from tests.support.receivers import mail_server
from tests.support.server import Server
from tests.support.source import wait_until

ENGLISH = re.compile(r"\b(the|is|not|of|and|was|must|by|has|to|rows?|failed|succeeded|many)\b", re.IGNORECASE)
OWN = f"/api/v1/tenants/{TENANT}"
REFUSALS = [
    (400, "POST", f"{OWN}/sql", {"content": b"{", "headers": {"Content-Type": "application/json"}}),
    (401, "GET", OWN, {"headers": {"Authorization": "Bearer cpu_unknown"}}),
    (403, "GET", "/api/v1/tenants/99", {}),
    (404, "GET", f"{OWN}/resources/flow/9", {}),
    (404, "GET", "/api/v1/nowhere", {}),
    (404, "GET", "/assets/nothing.js", {}),
    (405, "PUT", f"{OWN}/runs", {}),
    (413, "POST", "/api/v1/auth/login", {"content": bytes(20_000)}),
    (414, "GET", f"{OWN}?{'x' * 9000}", {}),
    (422, "GET", f"{OWN}/runs?limit=0&flowId=x&writingOnly=x", {}),
    (422, "POST", f"{OWN}/runs", {"json": {"context": 1, "variables": [], "extra": 1}}),
    (429, "POST", "/api/v1/auth/login", {"json": {"name": "x", "password": "x"}}),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """In Portuguese. Of the schedule's flows, the second fails."""
    project = Project(tmp_path_factory.mktemp("language") / "site")
    project.table(id=2)
    project.flow("SELECT 1 AS a, 2 AS A", id=2, table=2)
    flows = [{"flow_etl_id": 1}, {"flow_etl_id": 2}]
    project.save("schedule", 1, flows=flows, sendmail_error=True, sendmail_emails="dados@example.com")
    project.ready("SELECT 1 AS id")
    with mail_server() as box, Server(project, env={"COMPORTA_LANG": "pt_BR", **box.settings()}) as running:
        running.box = box
        yield running


def told(server, run):
    record = server.api.get(f"/runs/{run}").json()["record"]
    return [record["message"], *(line["text"] for line in server.api.get(f"/runs/{run}/log").json())]


def test_every_kind_of_refusal(server):
    api = server.client(server.token, "")
    wait_until(lambda: api.post("/api/v1/auth/login", json={"name": "x", "password": "x"}).status_code == 429)
    for status, method, path, options in REFUSALS:
        replies = {}
        for wish in ("en", "pt-BR"):
            api.headers["Accept-Language"] = wish
            reply = api.request(method, path, **options)
            assert reply.status_code == status
            replies[wish] = f"{reply.json()['cause']} {reply.json()['advice']}"
        assert replies["en"] != replies["pt-BR"]
        assert not ENGLISH.search(replies["pt-BR"]), replies


@pytest.mark.parametrize(
    ("accepted", "is_english"),
    [("en-US,en;q=0.9,pt;q=0.8", True), ("es,en;q=0.5,pt;q=0.8", False), ("fr,en;q=0.1", True), ("en;q=0,*", False)],
)
def test_the_best_language_that_it_has_or_else_its_own(server, accepted, is_english):
    cause = server.api.get("/resources/flow/9", headers={"Accept-Language": accepted}).json()["cause"]
    assert ("não tem" not in cause) == is_english


def test_a_run_keeps_its_callers_language(server):
    run = server.api.post("/runs", json={"flowId": 2}, headers={"Accept-Language": "en"}).json()["jobId"]
    wait_until(lambda: server.api.get(f"/runs/{run}", params={"wait": 5}).json()["record"]["finishedWhen"], 120)
    message, *lines = told(server, run)
    assert ENGLISH.search(message)
    assert any(line.startswith("Taken by") for line in lines)


def test_a_firing_its_runs_and_its_alert_are_in_the_servers(server):
    id = server.api.post("/schedules/1/firings", headers={"Accept-Language": "en"}).json()["id"]
    [mail] = wait_until(lambda: server.box.to("dados@example.com"), 120)
    firing = server.api.get(f"/firings/{id}", params={"wait": 30}).json()
    assert [step["status"] for step in firing["steps"]] == ["succeeded", "failed"]
    lines = [line for step in firing["steps"] for line in told(server, step["jobId"])]
    assert [
        each for each in (firing["message"], *lines, mail["Subject"], mail.get_content()) if ENGLISH.search(each)
    ] == []
