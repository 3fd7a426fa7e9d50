"""A newcomer's whole day, with no terminal."""

import re

from playwright.sync_api import expect

from tests.support.project import Project
from tests.support.server import Server
from tests.web.browsing import PASSWORD
from tests.web.test_newcomer import add_a_credential

ERP = """
    CREATE TABLE clientes AS SELECT n AS id, 'Cliente ' || n AS nome FROM generate_series(1, 3) n;
    CREATE TABLE pedidos AS SELECT n AS id, n % 3 + 1 AS cliente_id, timestamp '2026-01-01' + n * interval '1 h' AS ts
    FROM generate_series(1, 300) n
"""


def test_from_an_empty_tenant_to_a_scheduled_flow_and_past_the_brake(tmp_path, erp, visit):
    erp(ERP)
    project = Project(tmp_path / "work")
    with Server(project) as server:
        server.api.post("users", json={"name": "newcomer", "role": "editor", "password": PASSWORD}).raise_for_status()
        user = visit(server, None)
        log_in(user)
        add_a_credential(user, erp.config)
        draw_a_join(user)
        create_its_table(user)
        choose_a_load_pair(user)
        editor = user.page.url

        run(user, "Incremental")
        says(user, "300 inserted")
        assert project.rows("ID", "NOME") == [(id, f"Cliente {id % 3 + 1}") for id in range(1, 301)]

        user.page.goto(editor)
        set_up_the_sweep(user)
        publish(user)
        erp("DELETE FROM pedidos WHERE id > 50")
        schedule_the_sweep_and_fire_it(user)
        says(user, "Sweep refused")
        assert len(project.ids()) == 300

        user.button("Run anyway").click()
        user.confirm("Run anyway")
        says(user, "250 of 300 rows marked as deleted.")
        assert len(project.ids()) == 50

        user.button("Undo").click()
        user.confirm("Undo this run")
        says(user, "taken back")
        assert len(project.ids()) == 300
    project.path("credential").unlink()
    project("pull", "--discard-local")
    assert (project.issues(), project("info", "flow:1")["payload"]["_state"]) == ([], "published")


def says(user, text):
    expect(user.page.get_by_role("alert").filter(has_text=text, has_not_text="was a dry").first).to_be_visible()


def pick(user, field, option):
    user.choose(field, re.compile(f"^{option}"))
    user.field(field).blur()
    expect(user.page.get_by_role("listbox")).to_have_count(0)


def save(user):
    user.button("Save").click()
    expect(user.page.get_by_text("All saved")).to_be_visible()


def log_in(user):
    user.field("User").fill("newcomer")
    user.field("Password").fill(PASSWORD)
    user.button("Log in").click()


def draw_a_join(user):
    user.page.get_by_role("link", name="Flows", exact=True).click()
    user.button("New flow").first.click()
    user.field("Name").fill("Pedidos")
    user.confirm("Create")
    queries = ["SELECT * FROM pedidos WHERE ts > '{LastDataPoint}' ", "SELECT id AS cliente_id, nome FROM clientes "]
    for number, sql in enumerate(queries, 1):
        user.button("Add PostgreSQL").click()
        expect(user.field("Node name")).to_have_value(f"postgresql_{number}")
        user.write("SQL", sql)
        user.button("Close the panel").click()
    for kind in ("Join", "Data warehouse"):
        user.button(f"Add {kind}").click()
        sink = user.field("Node name").input_value()
        user.button("Close the panel").click()
    user.button("Fit to the screen").click()
    for source, target in (("postgresql_1", "join_1"), ("postgresql_2", "join_1"), ("join_1", sink)):
        user.connect(source, target)
        expect(user.card(f"From {source} to {target}")).to_be_attached()
    user.card("join_1").press("Enter")
    for option, column in (
        ("ChavesPrimario", "CLIENTE_ID"),
        ("ChavesSecundario", "CLIENTE_ID"),
        ("ColunasATrazer", "NOME"),
    ):
        pick(user, option, column)
    user.page.get_by_role("tab", name="Preview").click()
    user.button("Preview").click()
    expect(user.page.get_by_role("cell", name="Cliente 2").first).to_be_visible()
    user.card(sink).press("Enter")


def create_its_table(user):
    user.button("Create table").click()
    pick(user, "Unique key", "ID")
    user.confirm("Create")
    expect(user.field("TableID")).to_have_value("pedidos")


def choose_a_load_pair(user):
    user.page.get_by_role("tab", name="Load").click()
    user.page.get_by_role("radio", name="Incremental", exact=True).check()
    pick(user, "Cursor column", "TS")
    user.field("Lookback").fill("10m")
    expect(user.page.get_by_role("radio", name="Update by key", exact=True)).to_be_checked()
    expect(user.page.get_by_role("radio", name="Replace all", exact=True)).to_be_disabled()
    save(user)


def run(user, context):
    user.button("Run").click()
    expect(user.field("Context")).to_have_value(context)
    user.confirm("Run")


def set_up_the_sweep(user):
    user.page.get_by_role("checkbox", name="Sync deletions").check()
    user.button("Configure query").click()
    user.write("Key query", "SELECT id FROM pedidos ")
    user.button("Test query").click()
    expect(user.page.get_by_text("A sweep would remove 0 of its 300 rows.")).to_be_visible()
    user.button("Apply").click()
    save(user)


def publish(user):
    user.button("Publish").click()
    user.field("Name of the new desk").fill("Comercial")
    user.confirm("Publish")
    expect(user.page.get_by_role("dialog")).to_have_count(0)


def schedule_the_sweep_and_fire_it(user):
    user.page.get_by_role("link", name="Schedule it").click()
    user.field("Name").fill("Exclusões")
    user.button("Save").click()
    user.button("Run now").click()
    user.page.get_by_role("region", name="Past firings").get_by_role("link").click()
