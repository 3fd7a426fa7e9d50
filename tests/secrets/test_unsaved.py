"""A credential is tested without being saved, and its secrets go only where a save would let them."""

import sqlite3
import uuid
from contextlib import closing

import pytest

from tests.support.agent import Agent, new_agent
from tests.support.project import Project
from tests.support.server import Server
from tests.support.source import Database

PASSWORD = "the right s3cret"


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgres_port):
    with Database(postgres_port) as erp:
        project, user = Project(tmp_path_factory.mktemp("unsaved") / "site", erp), f"etl_{uuid.uuid4().hex}"
        erp(f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'")
        body = {"type": "postgresql", "config": erp.config | {"username": user}}
        project.save("variables", items=[{"key": "SENHA", "is_secret": True, "value": PASSWORD}])
        project.save("credential", 2, key="stored", password=PASSWORD, **body)
        project.save("credential", 3, key="named", password="{SENHA}", **body)
        project("push")
        with Server(project) as running:
            running.editor, running.body = running.client(running.user("editor")), body
            yield running


def tried(server, id=None, api=None, check=False, config=None, **keys):
    """The reply, as text."""
    body = server.body | {"config": server.body["config"] | (config or {})} | keys
    before = server.api.get("resources").json()
    reply = (api or server.editor).post("credential-trials", json={"id": id, "body": body, "check": check})
    assert server.api.get("resources").json() == before
    return reply.text


def works(text):
    return '"server":"PostgreSQL' in text


def test_a_mistyped_password_does_not_replace_the_stored_one(server):
    assert "password authentication failed" in tried(server, 2, password="mistyped")
    assert works(tried(server, 2))
    assert works(server.editor.post("credentials/2/inspect", json={}).text)


def test_a_new_one_needs_no_name_and_borrows_no_password(server):
    assert '"outcome":"passed"' in tried(server, password=PASSWORD, check=True)
    assert not works(tried(server))
    assert not works(tried(server, key="stored"))
    assert "config" in tried(server, config={"port": "none"})


def test_a_stored_password_goes_to_no_other_destination(server):
    moved = {"sslmode": "disable"}
    assert "goes only where it was given for" in tried(server, 2, config=moved)
    assert works(tried(server, 2, config=moved, password=PASSWORD))
    assert works(tried(server, 3, password="{SENHA}"))
    assert "SENHA" in (refusal := tried(server, 3, config=moved, password="{SENHA}"))
    assert not works(refusal)
    assert "only an admin shares it" in tried(server, password="{SENHA}")
    assert "only an admin sets password_env" in tried(server, password_env="ERP_PASSWORD")


def test_a_remote_agent_gets_a_typed_password_and_no_trace_of_it_stays(server):
    id, token = new_agent(server.project)
    with Agent(server, token, "--jobs", 1, env={"ERP_PASSWORD": PASSWORD}) as agent:
        assert works(tried(server, agentId=id, password=PASSWORD))
        assert works(tried(server, api=server.api, agentId=id, password_env="ERP_PASSWORD"))
        assert "goes only where it was given for" in tried(server, 2, agentId=id)
        said = tried(server, agentId=id, password="a typ0 of it")
        assert "password authentication failed" in said
    audit, site = server.api.get("audit").text, server.project.root / ".lumo"
    assert "try_credential" in audit
    assert "typ0" not in said + audit + agent.log + server.log
    assert [path for path in site.rglob("*") if path.is_file() and b"a typ0" in path.read_bytes()] == []
    with closing(sqlite3.connect(site / "catalog.sqlite")) as catalog:
        assert catalog.execute("SELECT count(*) FROM jobs").fetchone() == (0,)


@pytest.mark.both_ways
def test_a_file_is_tested_without_a_push(project, erp):
    project("push")
    project.save("credential", 7, key="new", type="postgresql", config=erp.config)
    assert project("credential", "test", "credential:7", "--unpushed")["ok"]
    assert "credential:7" not in project.text("list", "credential")
    project.save("credential", 7, key="new", type="postgresql", config=erp.config | {"port": "none"})
    project.text("credential", "check", "credential:7", "--unpushed", code=8)
    assert "--7.yaml" in project.errors
