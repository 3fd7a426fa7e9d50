"""Changes that would break or move flows, and tables that would share a name."""

import re

import pytest

from comporta.library.connect import open_checkout
from comporta.model.refs import Ref
from tests.support.project import node

DUCK = {"type": "duckdb", "config": {"database": "erp.duckdb"}}
OWN_VALUE = [{"tokenId": 2, "value": "RJ"}]
VARIABLES = {
    "UF": {"value": "SP", "agent_overrides": OWN_VALUE},
    "BASES": {"value": "erp, filial"},
    "BASE": {"value": "matriz", "is_secret": True},
    "TAXA": {"value": 2},
    "HOOK": {"value": "x"},
    "IDLE": {"value": 1},
}


def variables(project, **changes):
    project.save("variables", items=[{"key": key, **item} for key, item in (VARIABLES | changes).items() if item])


def named(project):
    return sorted(set(re.findall(r"\b((?:flow|schedule):\d+) \(", project.errors)))


@pytest.fixture
def tenant(offline):
    def read(credential):
        return [node("source", "ExtractDuckDB", Credential=credential, SQL="SELECT 1 AS id")]

    offline.save("credential", 2, key="filial", **DUCK)
    offline.save("credential", 3, key="matriz", **DUCK)
    for id in (2, 3):
        offline.save("agent", id)
    offline.table()
    variables(offline)
    offline.flow("SELECT '{UF}' AS uf -- {IDLE}")
    offline.flow("SELECT '{UF}' AS uf", id=2, tokenId=2)
    offline.flow("SELECT '{UF}' AS uf", id=3, tokenId=2, development_variables=[{"key": "UF", "value": "MG"}])
    offline.flow(read("var-BASES"), id=4, tokenId=3)
    offline.flow(read("var-BASE"), id=5, tokenId=3)
    offline.flow([*read("filial"), node("code", "PythonProcessor", "source", Script="df *= TAXA")], id=6, tokenId=3)
    offline.save("schedule", 1, tokenId=2, flows=[{"flow_etl_id": 6}], notify=["json://{HOOK}"])
    offline("push")
    return offline


def test_a_change_names_the_flows_that_it_would_break_or_move(tenant):
    def agent(id, **body):
        for path in (tenant.root / "agents").glob(f"*--{id}.yaml"):
            path.unlink()
        tenant.save("agent", id, **body)

    def swap():
        tenant.save("credential", 2, key="matriz", **DUCK)
        tenant.save("credential", 3, key="filial", **DUCK)

    def rename_all_over():
        variables(tenant, UF=None, ESTADO=VARIABLES["UF"])
        for id in (1, 2):
            tenant.edit("flow", "{UF}", "{ESTADO}", id)

    def rename_beside_an_edit():
        variables(tenant, UF=None, ESTADO=VARIABLES["UF"])
        tenant.edit("flow", "{UF}", "{ESTADO}")
        tenant.edit("flow", "flow_2", "edited", 2)

    def pin_and_deactivate():
        agent(1, ativo=False)
        tenant.flow("SELECT 1 AS id", tokenId=3)

    breaks, moves = "breaks-flows", "moves-flows"
    cases = [
        (lambda: variables(tenant, UF=None), breaks, [1, 2]),
        (rename_beside_an_edit, breaks, [2]),
        (lambda: variables(tenant, UF={"value": "SP"}), breaks, [2]),
        (lambda: variables(tenant, UF={"is_secret": True, "agent_overrides": OWN_VALUE}), breaks, [1]),
        (lambda: variables(tenant, TAXA=None), breaks, [6]),
        (lambda: variables(tenant, HOOK=None), breaks, ["schedule:1"]),
        (lambda: variables(tenant, BASES={"value": "erp, filail"}), breaks, [4]),
        (lambda: tenant.save("credential", 2, key="sul", **DUCK), breaks, [4, 6]),
        (lambda: tenant.save("credential", 3, key="norte", **DUCK), breaks, [5]),
        (lambda: tenant.save("credential", 1, key="erp", type="postgresql"), breaks, [1, 2, 3]),
        (lambda: agent(2, ativo=False), breaks, [2, 3, 6, "schedule:1"]),
        (lambda: agent(1, ativo=False), moves, [1]),
        (swap, moves, [4, 5, 6]),
        (rename_all_over, None, []),
        (pin_and_deactivate, None, []),
        (lambda: variables(tenant, IDLE=None, BASES={"value": "filial"}, TAXA={"value": 3}), None, []),
    ]
    files = {path: path.read_bytes() for path in tenant.root.glob("[!.]*/*.yaml")}
    for change, code, refs in cases:
        change()
        tenant("push", "--dry-run", code=9 if code else 0)
        assert named(tenant) == [ref if isinstance(ref, str) else f"flow:{ref}" for ref in refs], tenant.errors
        assert "matriz" not in tenant.errors
        if code:
            assert f"--accept {code}." in tenant.errors
            tenant("push", "--dry-run", "--accept", code)
        for path in tenant.root.glob("[!.]*/*.yaml"):
            path.unlink()
        for path, content in files.items():
            path.write_bytes(content)


@pytest.mark.both_ways
def test_each_refusal_has_its_own_answer(project):
    project.save("variables", items=[{"key": "BASE", "value": "erp"}])
    project.ready([node("source", "ExtractPostgreSQL", Credential="var-BASE", SQL="SELECT 1 AS id")])
    for ref in ("credential:1", "variables", "agent:1"):
        if ref == "agent:1":
            project("new", "agent", "--name", "other")
        project("rm", ref, code=13)
        assert named(project) == ["flow:1"]
    project("rm", "agent:1", "--force")
    project("rm", "agent:2", "--force")
    project("new", "agent", "--name", "third", code=9)
    assert "flow:1 (flow_1): would move from agent:1 to agent:3" in project.errors
    project("new", "agent", "--name", "third", "--accept", "moves-flows")

    project.save("variables", items=[])
    for flags in ([], ["--accept", "moves-flows"]):
        project("push", *flags, code=9)
        assert "flow:1 (flow_1): the variable BASE would be gone." in project.errors
    assert project("info", "variables")["payload"]["items"]
    project("push", "--accept", "breaks-flows")
    assert project("info", "variables")["payload"]["items"] == []

    project.edit("table", "table_1", "edited")
    project("rm", "table:1", "--force", code=9)
    project("rm", "table:1", "--discard-local", code=13)
    project("rm", "table:1", "--discard-local", "--force")


def test_a_table_may_not_take_another_s_name_but_may_keep_one_that_it_shares(offline):
    offline.table(nome="vendas")
    offline.table(id=2, nome="Vendas")
    assert [each["code"] for each in offline.issues("push", code=8)] == ["name-taken"] * 2
    offline.table(id=2, nome="outra")
    offline("push")
    offline.table(id=2, nome="VENDAS")
    offline("push", code=8)
    offline.flow("SELECT 1 AS id", table=0, nome="Vendas")
    made = offline("new", "table", "--from-flow", "flow:1", "--node", "source")["resource"]["id"]
    assert offline("info", f"table:{made}")["payload"]["nome"] == "vendas_2"

    with open_checkout(offline.root) as checkout:
        # As an earlier release let it be saved.
        checkout.tenant.state.catalog.resources.write({Ref("table", 2): {"nome": "VENDAS"}}, {})
    offline("pull", "table:2", "--discard-local")
    offline.table(id=2, nome="Vendas", description="edited")
    offline.flow("SELECT 1 AS id", table=2)
    assert [(each["code"], each["severity"]) for each in offline.issues("push")] == [("name-taken", "warning")]
    offline.run()
    assert offline.ids(2) == [1]
