"""A workspace, a folder and a catalog are never paired with the wrong one."""

import json
import shutil

import comporta
from tests.support.project import TENANT, Project, invoke
from tests.support.server import Server
from tests.support.source import Database


def test_a_catalog_belongs_with_one_folder(tmp_path, offline, postgres_port, monkeypatch):
    with Database(postgres_port) as catalog, Database(postgres_port) as empty:
        url = catalog.url.replace("postgres@", "postgres:hunter2@")
        project = Project(tmp_path / "first", None, url)
        assert project("list", "agent")["matched"] == 1
        code, _output, errors = invoke("init", TENANT, tmp_path / "second", "--catalog", url)
        assert (code, "does not belong" in errors, "hunter2" in errors) == (9, True, False)
        monkeypatch.setenv("COMPORTA_CATALOG", empty.url)
        project("status", code=9)
        assert "does not belong" in project.errors
        offline("status", code=9)
        assert "in SQLite" in offline.errors
    monkeypatch.setenv("COMPORTA_CATALOG", "mysql://root:hunter2@localhost/x")
    project("status", code=2)
    assert "hunter2" not in project.errors


def test_a_workspace_on_a_server(tmp_path, offline, monkeypatch):
    offline.ready("SELECT 1.50 AS id")
    laptop = tmp_path / "laptop"

    def command(*arguments):
        code, output, errors = invoke(*arguments, "--workspace", laptop, "--format", "json")
        return json.loads(output)["data"] if code == 0 else (code, errors)

    with Server(offline) as server:
        assert command("init", TENANT, "--server", server.url)[0] == 6
        monkeypatch.setenv("COMPORTA_TOKEN", server.token)
        assert command("init", TENANT + 1, "--server", server.url)[0] == 6
        assert not laptop.exists()
        assert command("init", TENANT, "--server", server.url)["timezone"] == "America/Sao_Paulo"
        assert len(command("pull")["pulled"]) == 4
        assert command("flow", "run", "flow:1")["inserted"] == 1
        assert command("serve")[0] == 2
        with comporta.open_workspace(laptop) as workspace:
            assert [str(row["ID"]) for row in workspace.read("table:1").read_all().to_pylist()] == ["1.50"]
        offline("init", TENANT, "--server", server.url, code=9)
        offline("serve", "--port", server.port, code=9)
        assert "cannot listen" in offline.errors
    assert command("status")[0] == 7


def test_files_are_held_against_each_tenant_apart(tmp_path, offline, monkeypatch):
    """As when a workspace is tried embedded, and then pushed to the team's server."""
    offline.ready("SELECT 1 AS id")
    production = Project(tmp_path / "production")
    shutil.rmtree(production.root / "credentials")
    with Server(production) as server:
        monkeypatch.setenv("COMPORTA_TOKEN", server.token)
        assert len(offline("push", "--server", server.url)["pushed"]) == 3
        offline.edit("flow", "SELECT 1", "SELECT 2")
        offline("push")
        states = [each["state"] for each in offline("status", "--server", server.url)["results"]]
        assert states == ["unchanged", "unchanged", "unchanged", "modified"]


def test_a_pull_after_a_restore_undoes_no_later_work(tmp_path, offline, monkeypatch):
    offline.ready("SELECT 1 AS id")
    laptop = Project(tmp_path / "laptop")
    shutil.rmtree(laptop.root / "credentials")
    with Server(offline, "--jobs", 0) as server:
        monkeypatch.setenv("COMPORTA_TOKEN", server.token)
        laptop.server = server
        laptop("pull")
        offline("backup", tmp_path / "backup")
        [file] = laptop.root.glob("flows/*")
        file.write_text(file.read_text().replace("SELECT 1", "SELECT 2"))
        laptop.table(id=2)
        laptop("push")
    assert invoke("restore", tmp_path / "backup", tmp_path / "restored")[0] == 0
    offline.root = tmp_path / "restored"
    with Server(offline, "--jobs", 0) as laptop.server:
        states = {(each["kind"], each["id"]): each["state"] for each in laptop("status")["results"]}
        assert (states["flow", 1], states["table", 2]) == ("conflict", "new")
        laptop("pull", code=9)
    assert "SELECT 2" in file.read_text()
