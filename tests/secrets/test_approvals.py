"""A server whose kernel has no Landlock runs only the scripts and ODBC connections that an admin saved or approved."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from comporta.api.access import Actor
from comporta.catalog.database import Database
from comporta.catalog.schema.alerts import flow_health
from comporta.catalog.schema.core import approvals, chores, copies, password_names, sizes
from comporta.catalog.schema.erasures import erasures
from comporta.catalog.schema.files import file_pins, files
from comporta.catalog.schema.retention import retentions
from comporta.catalog.site import Site
from comporta.model.refs import Ref
from comporta.tenant.tenants import TenantStates
from tests.support.agent import ended
from tests.support.project import TENANT, Project, invoke, node, sink
from tests.support.server import Server

pytest.importorskip("pyseccomp")

WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
os.execv(sys.executable, [sys.executable, "-m", "comporta", *sys.argv[1:]])
"""
IDS = count(10)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("approvals") / "site")
    project.table()
    project("push")
    with Server(project, program=("-c", WITHOUT_LANDLOCK)) as running:
        running.editor = running.client(running.user("editor", "bia"))
        yield running


def script(value, id="py", kind="PythonConfigurator", option="Script"):
    return node(id, kind, **{option: f"variables['A'] = '{value}'"})


def flow(*nodes, **body):
    nodes = [*nodes, node("rows", "SQLProcessor", SQL="SELECT 1 AS id"), sink("rows")]
    graph = {"Processors": nodes, "Connections": [{"from": "rows", "to": "sink"}]}
    return {"nome": "f", "load_type": "Total", "nodes": graph, **body}


def save(api, kind, id, body):
    """Gives the messages about approval."""
    stored = {tuple(each["ref"]): each["version"] for each in api.get("/resources").json()}
    change = {"ref": [kind, id], "body": body, "baseVersion": stored.get((kind, id))}
    reply = api.post("/changes", json={"changes": [change]})
    assert reply.is_success, reply.text
    return [each["message"] for each in reply.json()["findings"] if each["code"] == "needs-approval"]


def waiting(server, id, kind="flow"):
    return [each["name"] for each in server.api.get(f"/resources/{kind}/{id}/approval").json()["texts"]]


def approve(server, id, kind="flow"):
    path = f"/resources/{kind}/{id}/approval"
    server.api.post(path, json={"digest": server.api.get(path).json()["digest"]}).raise_for_status()


def preview(api, id, name="py", **asked):
    return api.post("/previews", json={"flowId": id, "node": name, **asked}).json()


def test_an_editors_script_runs_once_an_admin_approves_what_was_shown(server, monkeypatch):
    id, project, through = next(IDS), server.project, ("--server", server.url)
    [notice] = save(server.editor, "flow", id, flow(script("first")))
    assert notice.startswith("py: no admin saved or approved this script")
    assert notice.endswith(f"comporta approve flow:{id}")
    run = ended(server, server.editor.post("/runs", json={"flowId": id}).json()["jobId"])
    assert run["status"] == "failed"
    assert "py: no admin saved" in run["message"]
    assert f"comporta approve flow:{id}" in run["message"]

    monkeypatch.setenv("COMPORTA_TOKEN", server.token)
    assert "| variables['A'] = 'first'" in project.text("approve", f"flow:{id}", *through, code=2)
    shown = project.errors.split()[-1]
    save(
        server.editor, "flow", id, flow(script("{B}\u202e"), development_variables=[{"key": "B", "value": "'; 1/0 #"}])
    )
    project("approve", f"flow:{id}", "--digest", shown, *through, code=9)
    assert "'{B}\\u202e'" in project.text("approve", f"flow:{id}", *through, code=2)
    shown = project.errors.split()[-1]
    assert server.editor.post(f"/resources/flow/{id}/approval", json={"digest": shown}).status_code == 403
    assert "no admin saved" in preview(server.editor, id)["cause"]

    project("approve", f"flow:{id}", "--digest", shown, *through)
    # No variable enters the source.
    assert preview(server.editor, id)["rows"] == [{"NAME": "A", "VALUE": "{B}\u202e"}]
    done = [each for each in server.api.get("/audit").json() if each["operation"] == "approve_resource"]
    assert (done[0]["outcome"], done[0]["subjects"]) == ("done", [f"flow:{id}", "version:2", "script:py"])
    assert "Nothing in" in project.text("approve", f"flow:{id}")


@pytest.mark.parametrize("kind", ["PythonProcessor", "PythonConfigurator", "CSharpProcessor"])
@pytest.mark.parametrize("option", ["Script", "Code"])
def test_an_editors_unsaved_script_is_not_previewed(server, kind, option):
    save(server.editor, "flow", id := next(IDS), flow())
    assert "py: no admin saved" in preview(server.editor, id, body=flow(script(id, kind=kind, option=option)))["cause"]


def test_a_sweep_does_not_run_an_editors_configurator(server):
    body = flow(script("swept"), key_sweep={"sql": "SELECT '{A}' AS id", "credentialId": 1})
    body |= {"load_type": "Incremental", "load_type_column": "ID"}
    save(server.api, "table", 2, {"nome": "keyed", "key_type": "unique", "key_columns": ["ID"]})
    body["nodes"]["Processors"][-1]["options"]["TableID"] = 2
    save(server.editor, "flow", id := next(IDS), body)
    assert "py: no admin saved" in server.editor.post(f"/flows/{id}/test-sweep", json={}).text


def test_an_admins_preview_runs_their_own_edit_and_not_an_editors(server):
    save(server.editor, "flow", id := next(IDS), theirs := flow(script("theirs")))
    save(server.editor, "flow", id, flow(script("later")))
    assert "no admin saved" in preview(server.api, id, body=theirs)["cause"]
    assert preview(server.api, id, body=flow(script("own")))["rows"] == [{"NAME": "A", "VALUE": "own"}]


def test_an_admin_approves_only_what_their_own_save_brings(server):
    id, admin = next(IDS), server.api
    save(server.editor, "flow", id, flow(script("stood")))
    [notice] = save(admin, "flow", id, flow(script("brought", "own"), script("stood", "renamed")))
    assert notice.startswith("renamed: ")
    clone = admin.post(f"/flows/{id}/clone", json={}).json()["flow"]["target"]["ref"][1]
    assert waiting(server, clone) == ["renamed"]

    save(admin, "flow", id, flow(script("altered")))
    assert waiting(server, id) == []
    admin.post(f"/flows/{id}/restore", json={"version": 2}).raise_for_status()
    assert waiting(server, id) == ["renamed"]
    server.editor.post(f"/flows/{id}/restore", json={"version": 3}).raise_for_status()
    assert waiting(server, id) == []

    desk = admin.post("/resources/dw-desk", json={"body": {"nome": "desk"}}).json()["ref"][1]
    admin.post(f"/flows/{clone}/publish", json={"deskId": desk, "accept": ["original-changed"]}).raise_for_status()
    assert waiting(server, id) == ["renamed"]
    made = [each.post("/resources/flow", json={"body": flow(script(next(IDS)))}) for each in (server.editor, admin)]
    assert [waiting(server, each.json()["ref"][1]) for each in made] == [["py"], []]


def test_a_remote_agent_needs_no_approval(server):
    agent = server.api.post("/resources/agent", json={"body": {"nome": "far"}}).json()["ref"][1]
    server.api.post(f"/agents/{agent}/token").raise_for_status()
    assert save(server.editor, "flow", id := next(IDS) + 100, flow(script("far"), tokenId=agent)) == []
    assert "is offline" in preview(server.editor, id)["cause"]


def test_an_odbc_credential_or_url_is_used_only_as_an_admin_approved_it(server):
    if "SQLite3" not in pytest.importorskip("pyodbc").drivers():
        pytest.skip("needs SQLite's ODBC driver")
    with closing(sqlite3.connect(path := server.project.root / "erp.db")) as database:
        database.execute("CREATE TABLE t (id int)")

    def query():
        return server.editor.post("/credentials/5/query", json={"sql": "SELECT 7 AS n"}).json()

    text = f"Driver=SQLite3;Database={path}"
    body = {"nome": "old", "key": "old", "type": "odbc", "config": {"odbcconnection": text}}
    assert "approved this ODBC" in server.editor.post("/credential-trials", json={"body": body}).json()["cause"]
    assert server.api.post("/credential-trials", json={"body": body}).is_success
    assert "comporta approve credential:5" in save(server.editor, "credential", 5, body)[0]
    assert query()["advice"].endswith("comporta approve credential:old")
    assert not server.api.post("/credential-trials", json={"id": 5, "body": body}).is_success, "an editor wrote it"
    approve(server, 5, "credential")
    assert len(query()["rows"]) == 1
    assert save(server.editor, "credential", 5, body | {"password": "x;Database=elsewhere"})
    assert "no admin saved or approved this ODBC connection" in query()["cause"]

    def set_file(api, value):
        return save(api, "variables", 0, {"items": [{"key": "ERP_FILE", "value": str(value)}]})

    assert not set_file(server.api, path)
    body["config"]["odbcconnection"] = "Driver={SQLite3};Database={ERP_FILE}"
    assert not save(server.api, "credential", 5, body | {"password": ""})
    assert len(query()["rows"]) == 1
    assert set_file(server.editor, shutil.copy(path, path.with_name("other.db")))
    assert "no admin saved or approved this ODBC connection" in query()["cause"]
    assert waiting(server, 5, "credential") == ["ERP_FILE"]
    approve(server, 5, "credential")
    assert len(query()["rows"]) == 1
    server.api.delete("/resources/credential/5").raise_for_status()

    url, id = f"odbc://?odbcconnection={text};Timeout=5", next(IDS) + 100
    save(server.editor, "flow", id, flow(node("db", "ExtractODBC", Credential="var-ERP", SQL="SELECT 7 AS n")))
    assert save(server.editor, "variables", 0, {"items": [{"key": "ERP", "value": url, "is_secret": True}]})
    assert "comporta approve variables" in preview(server.editor, id, "db")["advice"]
    approve(server, 0, "variables")
    assert len(preview(server.editor, id, "db")["rows"]) == 1
    assert "no admin saved" in preview(server.editor, id, "db", variables={"ERP": url + "0"})["cause"]
    save(server.api, "variables", 0, {"items": [{"key": "ERP", "value": url.replace("://", "://:a-typed-one@")}]})
    assert len(preview(server.editor, id, "db")["rows"]) == 1


def test_what_was_stored_earlier_is_approved_by_who_brought_it_and_a_backup_keeps_that(tmp_path, catalog):
    project = Project(tmp_path / "site", catalog=catalog)
    project.table()
    project.save("credential", 1, key="erp", type="duckdb", config={"database": "erp.duckdb"}, password_env="OLD")
    project("push")
    ana, bia = (
        Actor(id=project("user", "add", name, "--role", role, "--no-password")["user"]["id"], name=name, role="editor")
        for name, role in (("ana", "admin"), ("bia", "editor"))
    )
    local, own, theirs = script("postgresql://etl:a-typed-one@erp/x", "local"), script(2, "own"), script(3, "theirs")
    history = [(None, [local]), (bia, [local, theirs]), (ana, [local, theirs, own]), (bia, [own, theirs, local])]
    with closing(Site(project.root / ".lumo")) as site:
        resources = TenantStates(site, project.root).get(TENANT).catalog.resources
        for user, nodes in history:
            resources.write({Ref("flow", 1): flow(*nodes)}, {}, user)
        with site.database.write() as connection:
            for table in (approvals, password_names, chores, sizes, file_pins, files, erasures, copies, flow_health):
                table.drop(connection)
            retentions.drop(connection)
            for column in (
                "members.group_names",
                "users.verifier",
                "tokens.verifier",
                "users.former_verifier",
                "runs.mended",
            ):
                connection.exec_driver_sql("ALTER TABLE {} DROP COLUMN {}".format(*column.split(".")))
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0002'")
    with closing(Database(catalog or project.root / ".lumo/catalog.sqlite")) as database, database.read() as connection:
        assert [row.name for row in connection.execute(password_names.select())] == ["OLD"]

    project("backup", tmp_path / "backup")
    assert invoke("restore", tmp_path / "backup", tmp_path / "new")[0] == 0
    project.root = tmp_path / "new"
    assert [each["name"] for each in project("approve", "flow:1", code=2)["texts"]] == ["theirs"]
