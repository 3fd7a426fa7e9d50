import shutil

import pytest

from comporta.api.resources import Change
from comporta.library.connect import open_checkout
from comporta.model.refs import Ref
from tests.support.project import TENANT, invoke

SQL = "SELECT 1 AS id"


def states(project):
    return {f"{each['kind']}:{each['id']}": each["state"] for each in project("status")["results"]}


def change_in_tenant(project, ref, edit):
    """As another user's push would."""
    with open_checkout(project.root) as checkout:
        stored = checkout.stored()[ref].model_copy(deep=True)
        edit(stored.body)
        checkout.tenant.save([Change(ref=ref, body=stored.body, base_version=stored.version)])


def test_status_diff_and_push_follow_an_edit(offline):
    offline.table()
    assert states(offline) == {"agent:1": "unchanged", "credential:1": "new", "table:1": "new"}
    assert len(offline("push", "--dry-run")["pushed"]) == 2
    assert states(offline)["table:1"] == "new"
    offline("push")
    offline.edit("table", "nome: table_1", "# Only a comment.\nnome: table_1")
    assert set(states(offline).values()) == {"unchanged"}
    assert offline("diff", "table:1") == {"changed": False, "diff": ""}
    offline.edit("table", "table_1", "vendas")
    assert states(offline)["table:1"] == "modified"
    assert "-nome: table_1\n+nome: vendas\n" in offline("diff", "table:vendas", code=1)["diff"]
    assert [(each["kind"], each["version"]) for each in offline("push")["pushed"]] == [("table", 2)]
    assert offline("push")["pushed"] == []


def test_a_push_over_a_newer_version_is_refused_whole(offline):
    offline.ready(SQL)
    change_in_tenant(offline, Ref("table", 1), lambda body: body.update(description="theirs"))
    assert states(offline)["table:1"] == "behind"
    offline.run(code=9)
    assert "comporta pull" in offline.errors
    offline.table(description="mine")
    offline.flow("SELECT 2 AS id")
    offline("push", code=9)
    assert "table:1 changed in the tenant" in offline.errors
    offline("pull", code=9)
    assert states(offline) | {"table:1": "conflict", "flow:1": "modified"} == states(offline)
    offline("pull", "table:1", "--discard-local")
    assert "theirs" in offline.path("table").read_text()
    offline("pull")
    assert [each["kind"] for each in offline("push")["pushed"]] == ["flow"]


COMMENTED = """\
# About the file.
id: 1   # the id
kind: flow
lumo: v2
tenantId: 7
---
# About the name.
nome: 'Pedidos'
tags: [a]  # inline
lookback: 5m
# About the type.
load_type: Total
nodes:
  Processors:
    # About the source.
    - internalId: source
      kind: ExtractDuckDB
      options:
        Credential: erp
        SQL: |
          SELECT 1 -- one
    # About the sink.
    - {internalId: sink, kind: InsertDatawarehouse, inputs: [source], options: {TableID: 1}}
  Connections:
    - from: source
      to: sink
development_variables:
  - {key: DAY, value: 2020-01-02}
  - {key: CODE, value: 007}
  - {key: EXACT, value: 0.12345678901234567890123}
"""


def test_a_pull_keeps_comments_order_and_line_ends(offline):
    offline.table()
    offline.path("flow").write_bytes(COMMENTED.replace("\n", "\r\n").encode())
    offline("push")

    def edit(body):
        del body["lookback"]
        body["nome"] = "Vendas"

    change_in_tenant(offline, Ref("flow", 1), edit)
    offline("pull")
    lines = offline.path("flow").read_bytes().decode().split("\r\n")
    lost = [line for line in COMMENTED.splitlines() if line not in lines]
    assert [line.split()[0] for line in lost] == ["nome:", "lookback:", "-"]
    assert [line for line in lines if "# About" in line] == [
        line for line in COMMENTED.splitlines() if "# About" in line
    ]
    assert {"_state: draft", "version: 2", "      complete_id: ExtractDuckDB|source"} <= set(lines)
    assert set(states(offline).values()) == {"unchanged"}


def test_a_pull_restores_a_deleted_file_with_its_exact_values(offline):
    offline.table()
    offline.path("flow").write_text(COMMENTED.replace("1 -- one", "'{DAY:dd/MM} {CODE} {EXACT}' AS id"))
    offline("push")
    offline.path("flow").unlink()
    assert states(offline)["flow:1"] == "missing"
    assert offline("pull", "flow:pedidos")["pulled"][0]["path"] == "flows/pedidos--1.yaml"
    offline.run()
    assert offline.ids() == ["02/01 007 0.12345678901234567890123"]


def test_a_clone_runs_after_init_and_push(offline, tmp_path):
    offline.ready(SQL)
    (offline.root / "agents/local--1.yaml").write_text(
        f"id: 1\nkind: agent\nlumo: v2\ntenantId: {TENANT}\n---\nnome: srv\n"
    )
    offline.root = shutil.copytree(offline.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".lumo"))
    offline("init", TENANT + 1, code=9)
    offline("init", TENANT)
    assert len(offline("push")["pushed"]) == 4
    offline.run()
    assert offline.ids() == [1]
    assert (offline.root / ".gitignore").read_text() == ".lumo/\n"


def test_init_checks_the_time_zone_and_keeps_a_tenant(offline, tmp_path):
    code, _output, errors = invoke("init", 1, tmp_path / "new", "--timezone", "America/Sao_Paolo")
    assert (code, "America/Sao_Paulo?" in errors, (tmp_path / "new").exists()) == (2, True, False)
    offline.ready(SQL)
    offline("init", TENANT, "--timezone", "UTC", code=9)
    assert offline("init", TENANT)["timezone"] == "America/Sao_Paulo"
    assert set(states(offline).values()) == {"unchanged"}


@pytest.mark.parametrize(("old", "new"), [("id: 1", "id: 2"), ("kind: table", "kind: dw-desk")])
def test_a_header_cannot_change(offline, old, new):
    offline.ready(SQL)
    offline.edit("table", old, new)
    assert [issue["code"] for issue in offline.issues("push", code=8)] == ["header-changed"]


def test_a_file_may_be_renamed(offline):
    offline.ready(SQL)
    offline.path("flow").rename(offline.root / "flows/anything.yaml")
    assert set(states(offline).values()) == {"unchanged"}
    assert offline.run()["success"]


def test_ids_are_never_reused(offline):
    offline.ready(SQL)
    offline("rm", "flow:1")
    assert not offline.path("flow").exists()
    assert offline("new", "flow", "--name", "Next")["resource"]["id"] == 2
    offline.flow(SQL)
    assert [issue["code"] for issue in offline.issues("push", code=8)] == ["id-reused"]


def test_rm_minds_dependents_edits_and_rows(offline):
    offline.ready(SQL)
    offline.run()
    assert offline("info", "table:1", "--dependents")["dependents"] == [{"kind": "flow", "id": 1, "nome": "flow_1"}]
    for ref in ("table:1", "credential:1"):
        offline("rm", ref, code=13)
        assert "flow:1" in offline.errors
    offline.edit("flow", "flow_1", "edited")
    offline("rm", "flow:1", code=9)
    assert offline("rm", "table:1", "--force")["location"] == offline.location().as_posix()
    assert offline.ids() == [1]
    assert offline("info", "flow:1")["payload"]["_state"] == "inconsistent"
    offline("info", "table:1", code=5)


@pytest.mark.parametrize("kind", ["flow", "table", "credential"])
def test_a_run_stops_at_a_file_that_was_not_pushed(offline, kind):
    offline.ready(SQL)
    offline.edit(kind, f"{kind}_1", "edited")
    assert offline.run(code=9) is None
    assert f"{kind}s/{kind}--1.yaml" in offline.errors
    assert offline.run(None, "--push")["success"]


@pytest.mark.parametrize("name", ["workspace.json", "sync.json"])
def test_what_a_newer_release_stored_is_refused_and_left_alone(offline, name):
    path = offline.root / ".lumo" / name
    for text, words in [('{"version": 2}', "format 2, and this one knows up to 1"), ('{"version": 1}', "is damaged")]:
        path.write_text(text)
        for command in (["status"], ["init", "7"]):
            offline(*command, code=9)
            assert (words in offline.errors, path.read_text()) == (True, text)


def test_an_unknown_key_in_a_header_is_kept_with_a_warning(offline):
    offline.table()
    offline.edit("table", "lumo: v2", "lumo: v2\ntenantid: 7")
    [issue] = offline.issues("push")
    assert (issue["code"], issue["line"], "tenantId?" in issue["message"]) == ("unknown-key", 4, True)
    offline("pull")
    assert "tenantid: 7" in offline.path("table").read_text()


@pytest.mark.parametrize("version", ["v3", "v10"])
def test_a_file_of_a_newer_format_asks_for_an_upgrade_and_is_left_alone(offline, version):
    offline.ready(SQL)
    offline.edit("flow", "lumo: v2", f"lumo: {version}")
    before = offline.path("flow").read_bytes()
    [issue] = offline.issues("lint", code=8)
    assert (issue["code"], issue["line"]) == ("newer-format", 3)
    commands = {"push": 8, "status": 0, "pull": 9, "pull flow:1 --discard-local": 9, "rm flow:1": 9, "flow run 1": 8}
    for command, code in commands.items():
        offline(*command.split(), code=code)
        assert f"newer format, {version}, and this Comporta knows up to v2. Upgrade" in offline.errors
        assert ("--discard-local" in offline.errors, offline.path("flow").read_bytes()) == (False, before)


def test_list_shows_the_default_of_a_key_that_is_left_out(offline):
    offline.ready(SQL)
    expected = {
        "schedule": ("", {"ativo": True}),
        "agent": ("ativo: null\n", {"ativo": True}),
        "table": ("", {"key_type": "duplicate", "key_columns": []}),
    }
    for kind, (more, _shown) in expected.items():
        (path := offline.root / f"{kind}s/bare.yaml").parent.mkdir(exist_ok=True)
        path.write_text(f"id: 5\nkind: {kind}\nlumo: v2\ntenantId: {TENANT}\n---\nnome: bare\n{more}")
    offline("push")
    for flags in ([], ["--remote"]):
        assert offline("list", "flow", *flags)["results"][0]["tags"] == []
        for kind, (_more, shown) in expected.items():
            assert shown.items() <= offline("list", kind, *flags)["results"][-1].items()
