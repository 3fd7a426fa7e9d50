import re

import pytest

from comporta.model.resources import SHAPES, Header
from comporta.sources.registry import credential_types
from tests.support.project import node

FLOW = """\
# A flow.
id: 1
kind: flow
lumo: v2
tenantId: 7
---
nome: Pedidos
load_type: Total
nodes:
  Processors:
    - internalId: source
      kind: ExtractDuckDB
      options:
        Credential: erp
        SQL: |
          SELECT 'ação' AS id
    - internalId: sink
      kind: InsertDatawarehouse
      inputs: [source]
      options: {TableID: 1}
  Connections:
    - {from: source, to: sink}
"""


@pytest.fixture
def write(offline):
    offline.table()
    return lambda content: offline.path("flow").write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("old", "new", "code", "place", "words"),
    [
        ("load_type: Total", "load_type: Full", "schema", (8, 1), "'Total', 'Temporal', 'Incremental'"),
        ("load_type: Total", "load_type: Temporal", "schema", (7, 1), "needs load_type_column"),
        ("nome: Pedidos", "nome: 2026", "schema", (7, 1), "Put it in quotes"),
        ("nome: Pedidos", "nome: P\nlookback: soon", "schema", (8, 1), "10m"),
        ("nome: Pedidos", "nome: P\ntokenId: true", "schema", (8, 1), "whole number"),
        (
            "nome: Pedidos",
            "nome: P\nkey_sweep: {sql: select 1, credentialId: 1}",
            "sweep-not-allowed",
            (8, 1),
            "Incremental",
        ),
        ("nome: Pedidos", "nome: P\nowners: [{userId: true}]", "schema", (8, 11), "whole number"),
        ("Credential: erp", "Credential: erp\n        Timeout: -1", "schema", (15, 9), "must be at least 0."),
        ("{TableID: 1}", "{TableID: 1, Mode: Lake}", "schema", (20, 29), "sink: Mode must be one of"),
        ("inputs: [source]", "inputs: [source, sorce]", "unknown-input", (19, 24), "Did you mean source?"),
        ("    - {from: source, to: sink}", "    []", "edges-disagree", (19, 16), "Connections lacks"),
        ("      inputs: [source]\n", "", "edges-disagree", (21, 7), "inputs lack"),
        ("  Connections:", "    - {internalId: sink, kind: Join}\n  Connections:", "duplicate-id", (21, 8), "sink"),
        ("tenantId: 7", "tenantId: 8", "foreign-tenant", (5, 1), "tenant 8"),
        ("lumo: v2", "lumo: v1", "header", (4, 1), "'v2'"),
        ("id: 1\n", "", "header", (1, 1), "no id"),
        ("---\n", "", "schema", (2, 1), "---"),
        ("  Connections:", "\tConnections:", "yaml", (21, 1), "tab"),
        ("nome: Pedidos", "nome: Pedidos: 2026", "yaml", (7, 14), "quotes"),
        ("nome: Pedidos", 'nome: "Pedidos', "yaml", (7, 7), "never closed"),
        ("inputs: [source]", "inputs: [source", "yaml", (19, 15), "bracket"),
        ("      kind: ExtractDuckDB", "     kind: ExtractDuckDB", "yaml", (12, 6), "indentation"),
        ("load_type: Total", "load_type: Total\nnome: Again", "yaml", (9, 1), "nome stands twice"),
        ("nome: Pedidos", "nome: 2026-13-45", "yaml", (7, 7), "quotes"),
        ("nome: Pedidos", "nome: &a [*a]", "yaml", (7, 7), "too deep"),
        ("nome: Pedidos", "nome: P\0", "yaml", (7, 8), "control character"),
    ],
)
def test_an_error_has_its_file_line_and_column(offline, write, old, new, code, place, words):
    write(FLOW.replace(old, new))
    [issue] = [issue for issue in offline.issues("lint", code=8) if issue["severity"] == "error"]
    assert (issue["path"], issue["code"], (issue["line"], issue["column"])) == ("flows/flow--1.yaml", code, place)
    assert words in issue["message"]
    offline("push", code=8)
    assert offline.errors.startswith(f"Error: push: flows/flow--1.yaml:{place[0]}:{place[1]}: ")
    assert offline("list", "table", "--remote")["matched"] == 0


@pytest.mark.parametrize(
    "content",
    [
        FLOW,
        f"---\n{FLOW}...\n",
        f"{FLOW}---\n",
        FLOW.rstrip(),
        FLOW.replace("\n", "\r\n").encode("utf-8-sig"),
        FLOW.encode("utf-16"),
        FLOW.replace("nome: Pedidos", "nome: Pedidos\ntags:\nwrite_mode:\nversion: 3\n_state: published"),
        FLOW.replace("{TableID: 1}", "{<<: {TableID: '1'}}"),
    ],
)
def test_a_right_flow_is_clean_however_it_was_saved(offline, write, content):
    write(content)
    assert offline.issues() == []
    offline.run(None, "--push")
    assert offline.ids() == ["ação"]


def test_a_file_in_another_encoding_is_not_guessed_at(offline, write):
    write(FLOW.encode("cp1252"))
    [issue] = offline.issues("lint", code=8)
    assert (issue["line"], issue["column"]) == (16, 20)
    assert "Save it as UTF-8" in issue["message"]


def test_unknown_keys_are_kept_with_a_suggestion(offline, write):
    write(FLOW.replace("nome: Pedidos", "nome: P\nwrite_mod: upsert").replace("SQL:", "Sql:"))
    messages = [issue["message"] for issue in offline.issues() if issue["code"] == "unknown-key"]
    assert [message.rpartition(" ")[2] for message in messages] == ["write_mode?", "SQL?"]
    offline("push")
    assert offline("info", "flow:1")["payload"]["write_mod"] == "upsert"


def test_a_misspelt_name_is_told_beside_what_is_missing(offline, write):
    write(FLOW.replace("ExtractDuckDB", "ExtractDuckdb"))
    offline.save("credential", 2, key="k", type="mysql", config={"host": "h", "databse": "d", "username": "u"})
    offline.save("table", 2, nome=None, name="pedidos")
    messages = " ".join(issue["message"] for issue in offline.issues(code=8))
    assert sorted(re.findall(r"Did you mean (\w+)", messages)) == ["ExtractDuckDB", "database", "nome"]


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("schedule", {"sendmail_emails": 3}, "sendmail_emails must be text. Put it in quotes."),
        ("schedule", {"sendmail_emails": ["a@b.c", 3]}, "sendmail_emails[1] must be text. Put it in quotes."),
        ("schedule", {"triggers": [{"type": "Day"}] * 101}, "triggers may have at most 100 items."),
        (
            "credential",
            {"key": "k", "type": "bigquery", "config": {"ProjectId": "p", "ApiEndpoint": "x"}},
            r"ApiEndpoint must match the pattern ^https?://\S+$",
        ),
    ],
)
def test_a_wrong_value_is_told_once_and_in_our_words(offline, kind, body, message):
    offline.save(kind, 2, **body)
    assert [issue["message"] for issue in offline.issues(code=8)] == [message]


@pytest.mark.parametrize(("body", "codes"), [({}, ["option-unused"]), ({"key_type": "duplicate"}, [])])
def test_key_columns_alone_make_no_key(offline, body, codes):
    offline.save("table", 1, key_columns=["ID"], **body)
    assert [issue["code"] for issue in offline.issues()] == codes


@pytest.mark.parametrize("kind", ["ExtractDuckDB", "ExtractFirebird"])
def test_the_windows_column_is_told_from_another_tables_of_its_name(offline, kind):
    offline.table()
    for query, warns in [
        ("SELECT p.dia FROM p JOIN n ON n.id = p.id WHERE n.dia {}", True),
        ("SELECT p.data AS dia, n.data AS nota FROM p, n WHERE n.data {}", True),
        ("SELECT p.data AS dia, n.data AS nota FROM p, n WHERE p.data {}", False),
        ("SELECT p.dia FROM p JOIN n ON n.dia = p.dia WHERE n.dia {}", False),
        ("SELECT p.dia FROM p JOIN n USING (id, dia) WHERE n.dia {}", False),
        ("SELECT coalesce(p.dia, n.dia) AS dia FROM p, n WHERE n.dia {}", True),
        ("SELECT coalesce(p.dia, n.dia) AS dia FROM p FULL JOIN n USING (dia) WHERE n.dia {}", False),
        ("SELECT x.dia FROM (SELECT t.dia FROM t WHERE t.dia {}) x", False),
        ("SELECT p.* FROM p WHERE p.dia {}", False),
    ]:
        sql = query.format("BETWEEN '{StartDate}' AND '{EndDate}'")
        offline.flow([node("source", kind, Credential="erp", SQL=sql)], "Temporal", "DIA")
        assert ("window-column-mismatch" in [issue["code"] for issue in offline.issues()]) == warns, sql


def test_every_key_of_every_file_has_a_description():
    for shape in (Header, *SHAPES.values(), *(each.config for each in credential_types().values())):
        schema = shape.model_json_schema()
        for part in (schema, *schema.get("$defs", {}).values()):
            assert [key for key, field in part["properties"].items() if "description" not in field] == []


def test_a_cycle(offline):
    offline.table()
    offline.flow([node("a", "SQLProcessor", "b", SQL="FROM b"), node("b", "SQLProcessor", "a", SQL="FROM a")])
    [issue] = offline.issues("lint", code=8)
    assert "a -> b -> a" in issue["message"]


def test_two_files_with_one_id(offline, write):
    write(FLOW)
    (offline.root / "flows/copy.yml").write_text(FLOW, encoding="utf-8")
    assert [issue["code"] for issue in offline.issues("lint", code=8)] == ["duplicate-id"] * 2


def test_a_key_sweep_must_only_read(offline):
    offline.table("ID")
    offline.flow("SELECT {LastDataPoint}", "Incremental", "ID", key_sweep={"sql": "DELETE FROM t", "credentialId": 1})
    assert [issue["code"] for issue in offline.issues("push", code=8)] == ["sweep-not-read-only"]


def test_a_unique_table_needs_key_columns(offline):
    offline.save("table", 1, key_type="unique")
    assert [issue["code"] for issue in offline.issues("lint", code=8)] == ["no-key-columns"]


def test_lint_of_one_path_reports_only_that(offline, write):
    write("[")
    assert [result["path"] for result in offline("lint", "tables")["results"]] == ["tables/table--1.yaml"]
    assert offline("lint", offline.path("flow"), code=8)["errorCount"] == 1
    offline("lint", "nowhere", code=5)


def test_a_new_file_that_cannot_be_read_says_why_in_a_preview(offline):
    offline.flow("SELECT 1")
    offline.edit("flow", "  Processors", "\tProcessors")
    offline("flow", "preview-node", "flow:1", "--node", "source", code=8)
    assert "flows/flow--1.yaml:" in offline.errors
