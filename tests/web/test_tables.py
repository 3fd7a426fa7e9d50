"""A table's page, and the SQL console."""

import io
import re

import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from tests.support.project import node
from tests.support.server import serving

NAME = """<img src=x> "D'Ávila"/../vendas"""
HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def loaded(project, monkeypatch, scratch):
    """table:1 after two loads, and table:2, which a flow would load from it."""
    project.erp(f"""CREATE TABLE vendas AS SELECT 1 AS id, '{HOSTILE}' AS "a ""b", 10.50::numeric(8, 2) AS valor""")
    project.table(nome=NAME, mine="kept")
    project.flow("SELECT * FROM vendas WHERE id > {LastDataPoint}", "Incremental", "ID", nome="Vendas")
    project.table(id=2, nome="resumo")
    project.flow([node("lago", "ExtractLakehouse", TableID=1)], id=2, table=2, nome="Resumir")
    project("push")
    project.run()
    project.erp("INSERT INTO vendas VALUES (2, '=1+1', 10.50)")
    project.run()
    with serving(project, monkeypatch, env={"TMPDIR": str(scratch)}):
        yield project


def test_a_table_is_read_exported_traced_and_given_a_key(loaded, visit, scratch):
    user = visit(loaded.server, "admin", "tables")
    page = user.page

    def tab(name):
        page.get_by_role("tab", name=name).click()

    def export(kind):
        user.button("Export").click()
        page.get_by_role("menuitem", name=kind, exact=True).click()

    def exported(kind):
        with page.expect_download() as download:
            export(kind)
        return download.value.suggested_filename, download.value.path().read_bytes()

    page.get_by_role("link", name=NAME).click()
    expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    expect(page.get_by_role("cell", name=HOSTILE)).to_be_visible()
    name, content = exported("CSV for Brazilian Excel")
    assert name == "img_src_x_D_Ávila_vendas.csv"
    assert content.startswith('\ufeff"ID";"A ""B";"VALOR"\r\n'.encode())
    assert sorted(content.decode().splitlines()[1:]) == [f'1;"{HOSTILE}";"10,50"', '2;"\'=1+1";"10,50"']

    tab("History")
    expect(page.get_by_role("region", name="Rows over time").locator(".recharts-area-curve")).to_be_visible()
    page.get_by_role("row", name="Load #1").get_by_role("link", name="See the rows").click()
    expect(page.get_by_role("status").filter(has_text="1 row").first).to_be_visible()
    assert pq.read_table(io.BytesIO(exported("Parquet")[1]))["ID"].to_pylist() == [1]

    tab("Columns")
    user.field("Label: VALOR").fill("Valor líquido")
    tab("Key and checks")
    page.get_by_role("radio", name="Unique key", exact=True).check()
    user.choose("Key columns", "VALOR")
    page.keyboard.press("Escape")
    user.button("Save").click()
    expect(page.get_by_role("alert").filter(has_text="Nothing was saved")).to_contain_text("share this key")
    expect(page.get_by_role("link", name="See the repeated keys")).to_be_visible()
    user.field("Key columns").press("Backspace")
    user.choose("Key columns", "ID")
    page.keyboard.press("Escape")
    loaded.table(nome=NAME, mine="kept", description="Theirs")
    loaded("push")
    user.button("Save").click()
    expect(page.get_by_text("Vendas would go from Insert only to Update by key.")).to_be_visible()
    user.button("Change the write mode and save").click()
    expect(page.get_by_text("The table was saved.")).to_be_visible()
    assert loaded.server.api.get("resources?kind=table").json()[0]["body"] == {
        "nome": NAME,
        "mine": "kept",
        "description": "Theirs",
        "key_type": "unique",
        "key_columns": ["ID"],
        "columns": {"VALOR (decimal(8,2))": {"label": "Valor líquido"}},
    }
    assert loaded("info", "flow:1")["payload"]["write_mode"] == "upsert"

    tab("Lineage")
    stops = page.get_by_role("region", name="Lineage").get_by_role("link")
    expect(stops).to_have_text(["Credentialcredential_1", "FlowVendas", "FlowResumir", "Tableresumo"])
    stops.last.press("Enter")
    expect(page.get_by_role("heading", name="resumo")).to_be_visible()
    export("CSV")
    expect(page.get_by_text("resumo has not been loaded yet.")).to_be_visible()
    assert list(scratch.glob("comporta-*")) == []

    user.button("More actions").click()
    page.get_by_role("menuitem", name="Remove").click()
    user.button("Remove").click()
    user.button("Remove anyway").click()
    expect(page.get_by_role("table", name="Tables").locator("td:first-child a")).to_have_text([NAME])


def test_a_viewer_queries_tables_whatever_their_names(loaded, visit):
    user = visit(loaded.server, "viewer", "tables/1?tab=settings")
    page, editor = user.page, user.field("SQL")
    expect(user.field("Retention")).not_to_be_editable()
    expect(user.button("More actions")).to_have_count(0)
    page.get_by_role("link", name="Query in SQL").click()
    editor.press("Control+Enter")
    result = page.get_by_role("region", name="Result")
    expect(result.get_by_role("cell", name=HOSTILE)).to_be_visible()
    expect(result.get_by_role("columnheader", name="VALOR")).to_contain_text("decimal(8,2)")

    editor.fill("SELECT  FROM ")
    page.get_by_role("complementary").get_by_role("button", name=NAME, exact=True).click()
    for key in ["Control+Home", *["ArrowRight"] * len("SELECT "), '"', "a"]:
        page.keyboard.press(key)
    page.get_by_role("option", name='A "B').click()
    page.reload()
    expect(editor).to_contain_text('SELECT "A ""B" FROM "<img')
    user.button("Run").click()
    expect(result.get_by_role("columnheader")).to_have_text([re.compile('^A "B')])

    for sql, said in (("SELECT * FROM range(6000)", "Only the first 5,000 rows"), ("FROM resumo", "not been loaded")):
        editor.fill(sql)
        user.button("Run").click()
        expect(page.get_by_role("alert").filter(has_text=said)).to_be_visible()
    editor.fill("SELECT sum(hash(range)) FROM range(1000000000000)")
    user.button("Run").click()
    user.button("Stop").click()
    expect(page.get_by_text("The query was stopped.")).to_be_visible()
