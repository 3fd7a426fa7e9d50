"""From an empty tenant to a scheduled warehouse that a BI tool reads, with no terminal."""

import re

import psycopg
from playwright.sync_api import expect

from tests.support.project import Project
from tests.support.receivers import Webhook, mail_server
from tests.support.server import Server
from tests.support.source import wait_until

SMALL = [f"cadastro_{number:02}" for number in range(1, 29)]
TABLES = [*SMALL, "eventos", "pedidos"]
ERP = """
    CREATE TABLE eventos AS SELECT n % 5 AS id, 'sem chave' AS texto FROM generate_series(1, 20) n;
    CREATE TABLE pedidos (id int PRIMARY KEY, valor numeric(12, 2), atualizado_em timestamp NOT NULL);
    INSERT INTO pedidos SELECT n, n / 7.0, timestamp '2024-01-01' + n * interval '1 h' FROM generate_series(1, 12000) n;
    CREATE INDEX ON pedidos (atualizado_em);
""" + "".join(
    f"""
    CREATE TABLE {name} (id int PRIMARY KEY, nome text, desde date);
    INSERT INTO {name} SELECT n, nullif('Ação ' || n, 'Ação 2'), date '2020-01-01' + n
    FROM generate_series(1, {rows}) n;
    """
    for rows, name in enumerate(SMALL, 3)
)


def test_thirty_tables_are_discovered_loaded_scheduled_and_read_and_then_the_source_grows(tmp_path, erp, visit):
    erp(f"{ERP} ANALYZE")
    with mail_server() as box, Webhook() as hook, Server(Project(tmp_path / "work"), env=box.settings()) as server:
        user = visit(server)
        add_a_credential(user, erp.config)
        discover_and_load(user, 30)
        address = get_a_connection_string(user)
        assert_equal(address, erp, TABLES)
        hourly, nightly = server.api.get("schedules").json()
        assert (len(hourly["flows"]), bool(hourly["nextWhen"] and nightly["nextWhen"])) == (30, True)
        # Lest the hour turn, and it load what the next steps expect to be new.
        for each in (hourly, nightly):
            server.api.post(f"schedules/{each['id']}/pause").raise_for_status()

        erp("CREATE TABLE metas AS SELECT 1 AS id; DROP TABLE eventos")
        erp("ALTER TABLE pedidos ADD canal text DEFAULT 'loja'")
        discover_again(user)
        run_and_tag_some(user)
        assert_equal(address, erp, ["metas", "pedidos"])

        schedule_with_alerts(user, hook)
        user.button("Run now").click()
        wait_until(lambda: len(box.to("eu@example.com")) == len(hook.at("/etl")) == 2)
        subjects = ["A test alert from Comporta", "Vigia (schedule:3) failed"]
        assert [each["Subject"] for each in box.to("eu@example.com")] == subjects
        assert [each["title"] for each in hook.at("/etl")] == subjects
        assert "eventos" in hook.at("/etl")[1]["message"]


def assert_equal(address, erp, tables):
    config = erp.config
    source = {"host": config["hostname"], "port": config["port"], "user": config["username"]}
    with psycopg.connect(address) as warehouse, psycopg.connect(dbname=config["database"], **source) as origin:
        for name in tables:
            rows = origin.execute(f"SELECT * FROM {name} ORDER BY id")
            columns = ", ".join(each.name for each in rows.description)
            assert warehouse.execute(f"SELECT {columns} FROM {name} ORDER BY id").fetchall() == rows.fetchall(), name


def link(user, name):
    return user.page.get_by_role("main").get_by_role("link", name=name, exact=True)


def open_page(user, name):
    user.page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()


def has_loaded(user, text):
    expect(user.page.get_by_role("status").filter(has_text=text)).to_be_visible(timeout=300_000)
    expect(link(user, "See the tables")).to_be_visible()


def add_a_credential(user, config):
    link(user, "Add a credential").click()
    user.field("Name").fill("ERP")
    for key, value in config.items():
        user.field(key).fill(str(value))
    user.button("Test").click()
    expect(user.page.get_by_role("alert", name="The connection works")).to_be_visible()
    user.button("Save").click()
    expect(user.button("Discover tables")).to_be_enabled()


def discover_and_load(user, count):
    user.button("Discover tables").click()
    user.field("Choose all").check()
    user.button("Create flows and tables").click()
    expect(user.page.get_by_role("dialog")).to_contain_text("erp hourly · Every hour")
    user.button("Load them now").click()
    expect(user.page.get_by_role("heading", name="Flows run together")).to_be_visible()
    # Nothing is lost with the page.
    user.go("runs")
    link(user, "Flows run together").first.click()
    has_loaded(user, f"{count} of {count} loaded")


def get_a_connection_string(user):
    open_page(user, "Home")
    link(user, "Get a connection string").click()
    user.button("Turn it on").click()
    user.button("Make a token for a tool").click()
    user.button("Issue a token").click()
    address = user.field("Connection string").input_value()
    user.button("I have copied it").click()
    return address


def discover_again(user):
    open_page(user, "Credentials")
    link(user, "ERP").click()
    user.button("Discover tables").click()
    dialog = user.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Without a flow: 1. With a flow, and left as they are: 29.")
    expect(dialog.get_by_role("row", name="public.pedidos")).to_contain_text("which its next load adds: CANAL")
    expect(dialog.get_by_role("alert").get_by_role("link")).to_have_text(["public.eventos"])
    user.field("Choose all").check()
    user.button("Create flows and tables").click()
    user.button("Later").click()
    assert len(user.server.api.get("schedules").json()[0]["flows"]) == 31


def run_and_tag_some(user):
    open_page(user, "Flows")
    for name in ("metas", "pedidos", "eventos"):
        user.page.get_by_role("searchbox").fill(name)
        expect(user.page.get_by_role("link", name=name, exact=True).first).to_be_visible()
        expect(user.page.get_by_role("row")).to_have_count(2)
        user.field("Choose all 1").check()
    user.button("Change tags").click()
    user.field("Tags to add").fill("novo")
    user.field("Tags to add").press("Enter")
    user.confirm("Save")
    expect(user.page.get_by_role("dialog")).to_have_count(0)
    user.button("Run").click()
    user.confirm("Run")
    has_loaded(user, "2 of 3 loaded")


def schedule_with_alerts(user, hook):
    user.go("flows?tag=novo")
    user.field("Choose all 3").check()
    user.button("Add to a schedule").click()
    user.confirm("Choose its times")
    user.field("Name").fill("Vigia")
    for label, recipient in (("E-mails", "eu@example.com"), ("Slack, Teams, Telegram or webhooks", f"{hook.url}/etl")):
        user.field(label).fill(recipient)
        user.field(label).press("Enter")
    user.button("Save").click()
    user.button("Send a test alert").click()
    expect(user.page.get_by_role("alert", name=re.compile("^Sent to"))).to_have_count(2)
    user.page.get_by_role("switch", name="Active").press("Space")
    expect(user.page.get_by_role("region", name="Next firings")).to_contain_text("Until you save, it fires as before.")
    user.page.get_by_role("switch", name="Active").press("Space")
