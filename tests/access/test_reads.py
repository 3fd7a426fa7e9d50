"""What each viewer gets from a table with access rules, by every way out."""

import io
import itertools
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.project import TENANT


def sql(api, query, **more):
    reply = api.post("/sql", json={"sql": query, **more})
    return [tuple(row.values()) for row in reply.json()["rows"]] if reply.is_success else reply.json()["cause"]


def test_every_read_gives_the_same_rows(ruled):
    bi, expected = ruled.viewers["bi"], [(id, "SP", None) for id in (1, 2, 3)]
    for as_of in ({}, {"asOf": 1}):
        preview = bi.get("/tables/1/preview", params={"limit": 2, **as_of}).json()
        assert (preview["rowCount"], [row["ID"] for row in preview["rows"]]) == (3, [1, 2])
        assert sql(bi, "SELECT id, uf, cpf FROM vendas", **as_of) == expected
        streamed = pa.ipc.open_stream(bi.get("/tables/1/rows", params=as_of).content).read_all()
        exported = pq.read_table(io.BytesIO(bi.get("/tables/1/export", params={"type": "parquet", **as_of}).content))
        queried = pa.ipc.open_stream(bi.post("/sql/rows", json={"sql": "FROM vendas", **as_of}).content).read_all()
        for table in (streamed, exported, queried):
            assert [(row["ID"], row["UF"], row["CPF"]) for row in table.to_pylist()] == expected
            assert table.schema.types == pa.ipc.open_stream(ruled.api.get("/tables/1/rows").content).schema.types


def test_a_check_is_tried_only_on_what_the_viewer_sees(ruled):
    checks = [{"sql": "ID < 3"}, {"not_null": ["CPF"]}, {"sql": "CAST(COD AS INT) > 0"}]
    tried = ruled.viewers["bi"].post("/tables/1/try-checks", json={"checks": checks}).json()
    assert [(each["broken"], each["rows"]) for each in tried] == [(1, 3), (3, 3), (0, 3)]
    assert tried[0]["examples"]["rows"] == [{"CPF": None, "ID": 3}]
    assert ruled.viewers["fora"].post("/tables/1/try-checks", json={}).status_code == 403
    assert ruled.editor.post("/tables/1/try-checks", json={}).json()[0]["broken"] == 7328


def test_who_is_bound(ruled):
    weak = ruled.client(ruled.api.post("/tokens", json={"name": "weak", "role": "viewer"}).json()["token"])
    for api in (ruled.api, ruled.editor, ruled.viewers["chefe"]):
        assert sql(api, "SELECT count(cpf) FROM vendas") == [(7331,)]
    for api in (weak, ruled.viewers["fora"]):
        assert sql(api, "FROM vendas") == "no access rule of vendas names you or a group of yours."
        assert sql(api, "SELECT id AS vendas FROM aberta") == [(1,)]
        assert {api.get(f"/tables/1/{way}").status_code for way in ("preview", "rows", "export", "history")} == {403}


def test_a_cell_is_shown_only_by_a_rule_that_admits_its_row(ruled):
    assert sql(ruled.viewers["mix"], "SELECT id, cpf, valor::TEXT FROM vendas ORDER BY id") == [
        (1, "********901", "1.50"),
        (2, "SEGREDO2901", "3.00"),
        (3, "SEGREDO3901", None),
        (4, None, None),
    ]


def test_a_rule_looks_into_a_table_that_its_viewer_cannot(ruled):
    assert sql(ruled.viewers["gil"], "SELECT id FROM vendas") == [(2,)]
    assert sql(ruled.viewers["eva"], "SELECT id FROM vendas") == []
    assert "no access rule of carteira" in sql(ruled.viewers["gil"], "FROM vendas, carteira")


def test_hashes_join_across_tables_and_types(ruled):
    cego = ruled.viewers["cego"]
    for column, ids in (("id", ["2", "3"]), ("valor", ["2"])):
        assert sql(cego, f"SELECT cod FROM vendas JOIN carteira ON {column} = venda ORDER BY 1") == [*map(tuple, ids)]
    [(hashed,)] = sql(cego, "SELECT id FROM vendas WHERE cod = '1'")
    assert re.fullmatch("[0-9a-f]{32}", hashed)
    assert cego.get("/resources/table/1").json()["payload"]["_stored"]["columns"][0] == {"name": "ID", "type": "string"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT count(*) FROM vendas WHERE cod::INT > 0", [(3,)]),
        ("SELECT count(*) FROM vendas WHERE CASE WHEN id > 3 THEN error(uf) ELSE true END", [(3,)]),
        ("SELECT count(*) FROM vendas WHERE cpf::INT = 1 OR cpf = 'SEGREDO1901'", [(0,)]),
        ("SELECT count(*) FROM vendas a JOIN vendas b ON a.cod::INT = b.id WHERE b.id > 1", [(2,)]),
        ("SELECT max(_run_id), max(id) FROM query_table('vendas') vendas", [(1, 3)]),
        ("SELECT max, count FROM (SUMMARIZE vendas) WHERE column_name = 'ID'", [("3", 3)]),
        ("SELECT table_name FROM information_schema.tables ORDER BY 1", [("aberta",), ("vendas",)]),
        ("SELECT count(*) FROM duckdb_views WHERE sql ILIKE '%SP%'", [(0,)]),
        ("SELECT count(*) FROM vendas WHERE stats(id)::TEXT LIKE '%7331%'", [(0,)]),
        ("FROM vendas, stored", "no table is called stored."),
    ],
)
def test_the_rules_come_before_the_query(ruled, query, expected):
    assert sql(ruled.viewers["bi"], query) == expected


def test_a_rule_that_fails_tells_only_an_admin_why(ruled):
    refusal = "the access rules of vendas cannot be applied, so none of its rows is shown."
    assert sql(ruled.viewers["azar"], "FROM vendas") == refusal
    assert ruled.viewers["azar"].get("/tables/1/export").json()["cause"] == refusal
    assert "'SEGREDO'" in sql(ruled.api, "FROM vendas", asUser="azar")


def test_an_admin_views_as_a_user_and_reads_are_audited(ruled, monkeypatch, tmp_path):
    project = ruled.project
    monkeypatch.setenv("COMPORTA_TOKEN", ruled.token)
    for way in ((), ("--server", ruled.url)):
        assert project.text("sql", "SELECT id FROM vendas", "--as-user=gil", "-o", "-", *way) == '"ID"\n2\n'
        assert project("sql", "SELECT id FROM vendas", "--as-user", "gil", *way)["rows"] == [{"ID": 2}]
        assert project("table", "preview", "table:1", "--as-user", "gil", *way)["rowCount"] == 1
        assert (
            project("table", "export", "table:1", "--as-user=gil", "-o", tmp_path / f"{len(way)}.csv", *way)["rows"]
            == 1
        )
    assert ruled.viewers["eva"].get("/tables/1/export").is_success
    entries = [(each["operation"], each["subjects"]) for each in ruled.api.get("/audit?limit=5").json()]
    assert entries == [
        ("export_table", ["table:1"]),
        ("read_table", ["table:1", "as:gil"]),
        ("preview_table", ["table:1", "as:gil"]),
        ("query_tables", ["as:gil"]),
        ("read_query", ["as:gil"]),
    ]
    for api in (ruled.editor, ruled.viewers["bi"]):
        assert api.get("/tables/1/preview?asUser=chefe").status_code == 403
        assert "only an admin" in sql(api, "SELECT 1", asUser="chefe")
    assert "no user nobody" in sql(ruled.api, "SELECT 1", asUser="nobody")


_FLOW = {"nome": "x", "load_type": "Total", "nodes": {"Processors": [], "Connections": []}}
_BODIES = {
    "query_tables": [{"sql": f"FROM {name}"} for name in ("vendas", "carteira", "falha")],
    "read_query": [{"sql": f"FROM {name}"} for name in ("vendas", "carteira", "falha")],
    "lint_flow": [{"body": _FLOW}],
    "write_flow_yaml": [{"body": _FLOW}],
    "read_flow_yaml": [{"text": "nome: x"}],
    "compare_flows": [{"before": _FLOW, "after": _FLOW}],
    "preview_firings": [{"body": {"triggers": []}, "count": 1}],
    "node_reach": [{"nodes": [], "variables": []}],
    "issue_token": [{"name": "x"}],
}
_QUERIES = {"simulate_load": {"loadType": "Total", "mode": "replace_all"}}
_PLACES = {"tenant_id": [TENANT], "kind": ["flow", "table"], "version": [1], "schedule_id": [1], "firing_id": [1]}
_OF_ACCOUNTS = {"log_in", "log_out", "set_up", "change_password", "revoke_token"}


def replies(api, name, method, path):
    names = re.findall(r"\{(\w+)\}", path)
    for values in itertools.product(*(_PLACES.get(each, (1, 2, 4)) for each in names)):
        url = path.format(**dict(zip(names, values, strict=True)))
        for body in _BODIES.get(name, [None if method == "get" else {}]):
            yield api.request(method, url, json=body, params=_QUERIES.get(name))


def test_no_route_tells_a_viewer_a_hidden_value_or_the_count_of_rows(ruled):
    """A route that viewers may call must answer here, so a new one may need its body or its query above."""
    paths = ruled.client(None, "/api/v1").get("/openapi.json").json()["paths"]
    bi, admin = (ruled.client(api.headers["Authorization"].split()[1], "") for api in (ruled.viewers["bi"], ruled.api))
    hidden, mute, leaking, telling = re.compile(r"SEGREDO|(?<![\w.])7,?33[18]\b"), set(), set(), set()
    for path, method in [(each, verb) for each in paths for verb in paths[each]]:
        if (name := paths[path][method]["operationId"]) in _OF_ACCOUNTS:
            continue
        found = replies(bi, name, method, path)
        first = next(found)
        if first.status_code == 401 or "needs the role" in first.text:
            continue
        found = [first, *found]
        mute |= set() if any(each.is_success for each in found) else {name}
        leaking |= {name for each in found if hidden.search(each.text)}
        if method == "get" and any(hidden.search(each.text) for each in replies(admin, name, method, path)):
            telling.add(name)
    assert (leaking, mute) == (set(), set())
    # The values are there to be found.
    assert telling >= {
        *("list_resources", "show_resource", "list_versions", "show_version", "list_runs", "show_run"),
        *("list_log_lines", "preview_table", "read_table", "export_table", "list_commits", "list_freshness"),
        *("list_flow_states", "list_firings", "show_firing", "metrics", "show_health"),
    }


def test_what_a_viewer_was_shown_cannot_be_saved_over_the_real_rules(ruled):
    [shown] = (each for each in ruled.viewers["cego"].get("/resources").json() if each["ref"] == ["table", 1])
    assert shown["body"]["access"] == [{"users": ["cego"], "conceal": {"ID": "hash", "VALOR": "hash"}}]
    change = {"ref": shown["ref"], "body": shown["body"], "baseVersion": shown["version"]}
    assert ruled.api.post("/changes", json={"changes": [change]}).json()["error"] == "conflict"


def test_a_viewer_still_learns_how_runs_went(ruled):
    runs = {each["flowId"]: each for each in ruled.viewers["bi"].get("/runs").json()}
    assert [runs[id]["status"] for id in (1, 3, 4)] == ["warning", "succeeded", "failed"]
    assert [each["code"] for each in runs[1]["warnings"]] == ["check-failed"]
    assert [runs[id].get("withheld") for id in (1, 3, 4)] == [True, None, True]
    assert runs[3]["inserted"] == 1
    assert [each["inserted"] for each in ruled.viewers["chefe"].get("/runs?flowId=1").json()] == [7331]


def test_a_size_is_told_only_to_one_who_sees_every_row(ruled):
    for user, told in (("chefe", True), ("bi", False)):
        api = ruled.viewers[user]
        [fresh] = (each for each in api.get("/freshness").json() if each["tableId"] == 1)
        stored = api.get("/resources/table/1").json()["payload"]["_stored"]
        assert [bool(each.get(key)) for each in (fresh, stored) for key in ("liveBytes", "retainedBytes")] == [told] * 4
        assert (1 in [each["tableId"] for each in api.get("/sizes").json()]) == told
