"""Saving access rules: what is checked, who may, and what clones and later loads do to them."""

from contextlib import closing

import pytest

from comporta.catalog.site import Site
from comporta.columnar.stream import quote_text
from comporta.model.sql.row_conditions import with_user
from comporta.tenant.tables.access import may_read
from comporta.tenant.tables.rules import acting_as
from comporta.tenant.tenants import TenantStates
from tests.support.desks import body_of, change, publish, published
from tests.support.project import TENANT, node, sink
from tests.support.server import serving

LOOKS = "ID IN (SELECT ID FROM donos WHERE DONO = current_user)"


def seen(project, table="table_1", code=0):
    found = project("sql", f"SELECT id FROM {table} ORDER BY 1", "--as-user", "bi", code=code)
    return project.errors if code else [row["ID"] for row in found["rows"]]


def with_rules(project):
    """table:1 has the ids 1 to 3, of which table:2 gives 2 to bi. Gives bi's token."""
    published(project, "FROM t", "Total", None)
    token = project("user", "add", "bi", "--no-password")["token"]
    project.table(id=2, nome="donos")
    project.flow("SELECT 2 AS id, 'bi' AS dono", id=2, table=2)
    change(project, "table:1", access=[{"users": ["bi"], "rows": LOOKS}])
    project("push")
    project.run(flow=2)
    return token


def test_faults_in_rules_are_told_when_they_are_saved(offline):
    with_rules(offline)
    for command, rule, expected in [
        ("lint", {"row": "ID = 1"}, "has the unknown key row. Did you mean rows?"),
        ("lint", {"rows": None}, "has nothing in rows"),
        ("lint", {"users": []}, "names no one"),
        ("lint", {"conceal": {"V": "hide"}}, "must be one of"),
        ("lint", {"rows": "ID = 1) OR (true"}, "brackets or quotes do not match"),
        ("lint", {"rows": "V::TEXT <> user"}, "write current_user, and not user"),
        ("lint", {"rows": "ID IN (FROM dono)"}, "no table is called dono. Did you mean donos?"),
        ("lint", {"rows": "ID = = 1"}, "syntax error"),
        ("push", {"rows": "UF = 'SP'"}, '"UF" not found'),
        ("push", {"rows": "V"}, "not true or false"),
        ("push", {"rows": "current_setting('threads') > 0"}, "current_setting is disabled"),
        ("push", {"rows": "EXISTS (FROM donos WHERE donos.ID = V)"}, "write table_1.V"),
        ("push", {"conceal": {"CPF": "hash"}}, "the table has no column CPF"),
    ]:
        change(offline, "table:1", access=[{"users": ["bi"], **rule}])
        assert any(expected in each["message"] for each in offline.issues(command, code=8)), rule
    change(offline, "table:1", access=[{"users": ["bia"], "groups": ["rh"]}])
    offline.table(id=3)
    offline.flow([node("read", "ExtractDatalake", TableID=1)], id=3, table=3)
    codes = sorted(each["code"] for each in offline.issues("push"))
    assert codes == ["rules-not-kept", "rules-not-kept", "unknown-reader", "unknown-reader"]


@pytest.mark.both_stores
def test_rules_refuse_once_what_they_name_has_gone(offline):
    with_rules(offline)
    assert seen(offline) == [2]
    offline.flow("SELECT 3 AS id, 'bi' AS dono", id=2, table=2)
    offline("push")
    offline.run(flow=2)
    assert offline("table", "preview", "table:1", "--as-of", 1, "--as-user", "bi")["rows"] == [{"ID": 3, "V": 30}]

    # The subquery's ID would now be the row's own, which is always there.
    offline.flow("SELECT 'bi' AS dono", id=2, table=2)
    offline("push")
    assert "ruled-column-gone" in offline.run(flow=2, code=9)["message"]
    offline("table", "truncate", "table:2")
    offline.run(flow=2)
    assert "cannot be applied" in seen(offline, code=9)
    offline("rm", "table:2", "--force")
    assert "donos, which is missing" in seen(offline, code=9)

    change(offline, "table:1", access=[{"users": ["bi"], "conceal": {"V": "blank"}}])
    offline.flow("SELECT id, v AS w FROM t")
    offline("push", "flow:1", "table:1")
    assert "access rules name V" in offline.run(code=9)["message"]
    offline("table", "truncate", "table:1")
    offline.run()
    assert "It has no column V" in seen(offline, code=9)


def test_a_table_that_may_hold_ruled_rows_is_closed_until_it_has_rules(either):
    project = either

    def closed():
        ids = [int(each.stem.rpartition("-")[2]) for each in sorted((project.root / "tables").glob("*.yaml"))]
        with closing(Site(project.root / ".lumo")) as site:
            bi = acting_as(TenantStates(site, project.root).get(TENANT), "bi")
            return {id for id in ids if not may_read(bi, id)}

    published(project, "SELECT 1 AS id, 10 AS v", "Total", None)
    project("user", "add", "bi", "--no-password")
    project("flow", "clone", "flow:1")
    publish(project, 2, "--new")
    for id, source in ((3, 1), (4, 3), (5, "{ID}")):
        project.table(id=id)
        variables = [{"key": "ID", "value": 1}]
        project.flow(
            [node("read", "ExtractDatalake", TableID=source)], id=id, table=id, development_variables=variables
        )
    project.table(id=6)
    project("push")
    project.run(flow=3)
    assert closed() == set()

    change(project, "table:1", access=[{"users": ["bi"], "conceal": {"V": "blank"}}])
    # Its table keeps the rows that it read before.
    project.flow("SELECT 2 AS id, 0 AS v", id=3, table=3)
    project("push")
    assert closed() == {2, 3, 4, 5}
    assert "table_3 may hold rows of table:1" in seen(project, "table_3", code=6)
    assert project("info", "table:4")["payload"]["_stored"]["closedBy"] == [1]

    change(project, "table:3", access=[{"users": ["*"]}])
    project("push")
    project("rm", "table:1", "--force")
    project.table(id=7, nome="TABLE_1")
    project("push", "table:7")
    assert (closed(), seen(project, "table_3")) == ({2, 5, 7}, [1])


def test_a_name_stays_text_in_a_condition():
    condition = "a = current_user() OR b = Current_User OR c = 'current_user' -- current_user"
    expected = "a = ('d''x') OR b = ('d''x') OR c = 'current_user' -- current_user"
    assert with_user(condition, quote_text("d'x")) == expected


def test_only_an_admin_changes_who_sees_what(offline, monkeypatch):
    token = with_rules(offline)
    with serving(offline, monkeypatch, "--jobs", 0) as server:
        editor = server.client(server.user("editor"))

        def save(kind, id, api=editor, **keys):
            old = {tuple(each["ref"]): each for each in api.get("/resources").json()}.get((kind, id), {})
            changed = {"ref": [kind, id], "body": old.get("body", {}) | keys, "baseVersion": old.get("version")}
            reply = api.post("/changes", json={"changes": [changed]})
            return "saved" if reply.is_success else reply.json()["findings"][0]["code"]

        def graph(*nodes):
            edges = [{"from": name, "to": each["internalId"]} for each in nodes for name in each["inputs"]]
            return {"Processors": list(nodes), "Connections": edges}

        assert save("table", 1, description="x") == save("table", 9, nome="nova") == "saved"
        assert save("table", 8, server.api, nome="de todos", access=[{"users": ["*"]}]) == "saved"
        reading = node("read", "ExtractDatalake", TableID=1)
        assert {
            save("table", 1, access=None),
            save("table", 1, access=[{"users": ["bi"]}]),
            save("table", 9, access=[]),
            save("table", 1, nome="outra"),
            save("table", 2, nome="outra"),
            save("flow", 1, nodes=graph(offline.query("FROM t"), sink("source", 9))),
            save("flow", 8, nome="copia", load_type="Total", nodes=graph(reading, sink("read", 8))),
        } == {"admins-only"}
        assert save("flow", 9, nome="copia", load_type="Total", nodes=graph(reading, sink("read", 9))) == "saved"
        assert [editor.delete(f"/resources/table/{id}?force=true").status_code for id in (1, 2)] == [403, 403]

        # A clone follows rules that came after it, and keeps them however it ends.
        clones = [editor.post("/flows/1/clone", json={}).json() for _each in range(3)]
        flows = [each["flow"]["target"]["ref"][1] for each in clones]
        tables = [each["tables"][0]["target"]["ref"][1] for each in clones]
        assert clones[0]["tables"][0]["target"]["body"]["access"] == body_of(offline, "table:1")["access"]
        assert save("table", 1, server.api, access=[]) == "saved"
        bi = server.client(token)
        assert bi.get(f"/tables/{tables[0]}/preview").status_code == 403
        editor.post(f"/flows/{flows[0]}/publish", json={"deskId": 1, "accept": ["original-changed"]}).raise_for_status()
        editor.post(f"/flows/{flows[1]}/publish", json={"deskId": 1, "new": True}).raise_for_status()
        editor.delete(f"/resources/flow/{flows[2]}").raise_for_status()
        assert {bi.get(f"/tables/{id}/preview").status_code for id in (1, *tables[1:])} == {403}
        assert [editor.delete(f"/resources/table/{id}?force=true").status_code for id in tables[1:]] == [403, 200]

        assert save("table", 1, server.api, access=[{"users": ["bi"], "rows": LOOKS}]) == "saved"
        server.api.delete("/resources/table/2?force=true").raise_for_status()
        assert save("table", 20, nome="donos") == "admins-only"
