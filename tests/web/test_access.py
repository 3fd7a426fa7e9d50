"""Access rules, groups, viewing as a user, and connecting a tool."""

import shlex

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.desks import publish
from tests.support.project import Project
from tests.support.server import Server

SALES = "SELECT * FROM (VALUES (1, 'SP', '11122233344'), (2, 'RJ', '55566677788')) t(id, uf, cpf)"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """table:1, vendas, has no rules yet, and table:2, folha, is closed to every viewer."""
    project = Project(tmp_path_factory.mktemp("access") / "site")
    project.duck(f"CREATE TABLE vendas AS {SALES}")
    project.save("dw-desk", 1)
    for id, body in {1: {"nome": "vendas"}, 2: {"nome": "folha", "access": []}}.items():
        project.table(id=id, **body)
        project.flow("FROM vendas", id=id, table=id)
    project("push")
    for id in (1, 2):
        publish(project, id)
        project.run(flow=id)
    with Server(project, "--jobs", 0, "--sql-port", 0) as server:
        yield server


def test_an_admin_sets_the_retentions(server, visit):
    user = visit(server, "admin", "users?tab=retention")
    expect(user.field("Days that runs stay")).to_have_value("90")
    user.field("Days that runs stay").fill("45")
    user.field("Days that the audit log stays").fill("")
    user.button("Save").click()
    expect(user.page.get_by_text("The retentions are set.")).to_be_visible()
    periods = {"runs": "45d", "logs": "30d", "versions": "365d", "audit": "forever"}
    assert server.api.get("retention").json()["periods"] == periods


def test_an_admin_writes_a_rule_and_views_the_table_as_its_reader(server, visit):
    user = visit(server, "admin", "users")
    page = user.page

    def save():
        user.button("Save").click()
        expect(page.get_by_text("You have unsaved changes.")).to_have_count(0)
        return server.api.get("resources?kind=table").json()[0]["body"].get("access")

    user.button("New user").click()
    user.field("Name").fill("bia")
    user.field("Groups").fill("Sul")
    page.get_by_role("checkbox", name="It is a program").check()
    user.button("Add").click()
    user.confirm("I have copied it")
    expect(page.get_by_role("row", name="bia")).to_contain_text("Sul")

    user.go("tables/1?tab=access")
    user.button("Add a rule").click()
    user.choose("Groups", "Sul")
    user.field("Row condition").fill("ESTADO = 'SP'")
    user.choose("Concealed columns", "CPF")
    page.keyboard.press("Escape")
    user.choose("How CPF is shown", "masked")
    user.button("Save").click()
    expect(user.card("Rule 1").get_by_role("status")).to_contain_text("ESTADO")
    user.field("Row condition").fill("UF = 'SP'")
    rules = [{"groups": ["Sul"], "rows": "UF = 'SP'", "conceal": {"CPF": "partial"}}]
    assert save() == rules
    page.get_by_role("tab", name="Columns").click()
    user.field("Label: UF").fill("Estado")
    assert save() == rules

    page.get_by_role("tab", name="Preview").click()
    expect(page.get_by_role("cell", name="55566677788")).to_be_visible()
    user.choose("View as this user", "bia")
    expect(page.get_by_text("You are viewing as bia.")).to_be_visible()
    assert page.get_by_role("cell", name="55566677788").count() == 0
    expect(page.get_by_role("cell", name="********344")).to_be_visible()
    with page.expect_download() as download:
        user.button("Export").click()
        page.get_by_role("menuitem", name="CSV", exact=True).click()
    assert download.value.path().read_text().replace('"', "").splitlines()[1:] == ["1,SP,********344"]

    page.get_by_role("link", name="Query in SQL").click()
    user.write("SQL", "SELECT 'rows: ' || count(*) FROM vendas")
    user.button("Run").click()
    expect(page.get_by_role("cell", name="rows: 1")).to_be_visible()
    user.button("Back to my own view").click()
    expect(page.get_by_text("The rows will appear here")).to_be_visible()
    user.button("Run").click()
    expect(page.get_by_role("cell", name="rows: 2")).to_be_visible()

    user.go("tables/1?tab=access")
    user.button("Remove Rule 1").click()
    assert save() == []
    user.button("Open it to every viewer").click()
    user.confirm("Open it")
    assert save() == [{"users": ["*"]}]


def test_a_viewer_is_told_what_is_withheld_and_connects_a_tool(server, visit):
    user = visit(server, "viewer", "tables")
    page = user.page
    expect(page.get_by_role("row", name="folha")).to_contain_text("Closed to you")
    page.get_by_role("link", name="folha").click()
    expect(page.get_by_text("This table is closed to you")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    user.go("runs/2")
    expect(page.get_by_role("note")).to_contain_text("not shown to you")
    expect(page.get_by_text("Rows in")).to_have_count(0)

    page.get_by_role("link", name="Connect a tool").click()
    _psql, url = shlex.split(user.field("psql").input_value())
    user.button("Make a token for a tool").click()
    user.field("Name").fill("Metabase")
    user.button("Issue a token").click()
    with psycopg.connect(url, password=user.field("Token").input_value()) as connection:
        assert connection.execute("SELECT current_user").fetchone() == (user.name,)
