"""The home page and the list of flows."""

import re

from playwright.sync_api import expect

from tests.support.project import TENANT

SWEEP = {"sql": "SELECT id FROM pedidos", "credentialId": 1}


def test_home_leads_a_newcomer_on_and_keeps_each_trouble_until_it_is_mended(served, visit):
    user = visit(served.server)
    page = user.page
    steps = page.get_by_role("region", name="First steps")
    expect(steps.get_by_role("link", name="Add a credential")).to_be_visible()

    served.erp("CREATE TABLE pedidos AS SELECT id FROM generate_series(1, 300) id")
    served.table("ID", nome="pedidos")
    served.flow(
        "SELECT id FROM pedidos WHERE id > {LastDataPoint}", "Incremental", "ID", key_sweep=SWEEP, nome="Vendas"
    )
    served.table(id=2, nome="metas")
    served.flow("SELECT * FROM metas", id=2, table=2, nome="Metas")
    served.flow("SELECT 1", id=3, table=0, nome="Rascunho")
    served.save("schedule", 1, triggers=[{"type": "Day", "start_when": "03:00"}], flows=[{"flow_etl_id": 3}])
    served("push")
    served.run()
    served.erp("DELETE FROM pedidos WHERE id > 10")
    sweep = served.run("KeySweep")
    assert served.run()["status"] == "succeeded"
    served.run(flow=2, code=9)
    served("schedule", "run", "schedule:1", code=9)

    page.reload()
    concerns = page.get_by_role("region", name="Needs attention").get_by_role("listitem")
    expect(concerns).to_have_text(
        [
            re.compile("^MetasLoad failed.*metas"),
            re.compile("^RascunhoDid not start"),
            re.compile("^VendasSweep refused.*290"),
        ]
    )
    expect(concerns.get_by_role("link", name="Vendas")).to_have_attribute("href", f"/t/{TENANT}/runs/{sweep['jobId']}")
    tables = page.get_by_role("region", name="Tables, stalest first").get_by_role("listitem")
    expect(tables).to_have_text(["metasNever loaded", re.compile("^pedidos300 rows.*(now|ago)")])
    expect(page.get_by_role("region", name="Next firings")).to_contain_text("schedule_1")
    expect(page.get_by_role("region", name="Recent runs").get_by_role("row")).to_have_count(5)

    # Neither a green sweep nor a green dry run hides a failed load. The page learns of it by itself.
    served.erp("ALTER TABLE pedidos RENAME TO guardados")
    served.run(code=9)
    served.erp("ALTER TABLE guardados RENAME TO pedidos; CREATE TABLE metas AS SELECT 1 AS id")
    assert served.run("KeySweep", "--force")["status"] == "succeeded"
    served.run(None, "--dry-run")
    served.run(flow=2)
    expect(concerns).to_have_text([re.compile("^VendasLoad failed"), re.compile("^RascunhoDid not start")])

    # A remedy opens its run, and what it has mended leaves the page.
    served.erp("INSERT INTO metas VALUES (2)")
    served("flow", "verify", "flow:2", code=1)
    served.save("schedule", 1, flows=[{"flow_etl_id": 1}])
    served("push")
    served("schedule", "run", "schedule:1")
    page.reload()
    expect(concerns).to_have_text([re.compile("^MetasRows differ from the source.*missing: 1")])
    served.erp("ALTER TABLE metas RENAME TO guardadas")
    served("flow", "verify", "flow:2", "--repair", code=9)
    served.erp("ALTER TABLE guardadas RENAME TO metas")
    page.reload()
    expect(concerns).to_have_text([re.compile("^MetasRows differ"), re.compile("^MetasRepair failed")])
    concerns.get_by_role("link", name="Repair").last.click()
    page.get_by_role("dialog").get_by_role("button", name="Repair").click()
    page.wait_for_url("**/runs/*")
    page.get_by_role("link", name="Home").click()
    expect(concerns).to_have_text(["Nothing has failed, warned or fallen behind."])


def test_flows_are_found_by_desk_words_and_tags_and_drafts_stay_private(served, visit):
    served.table(nome="dim_regiao")
    served.flow("SELECT 1 AS id", nome="Regiões <b>&</b>", tags=["cadastro"])
    served.flow("SELECT 1 AS id", id=2, nome="Segredo")
    served.save("dw-desk", 1, nome="Comercial")
    served("push")
    served("flow", "publish", "flow:1", "--desk", 1)
    user = visit(served.server, "editor", "flows")
    page = user.page
    names = page.get_by_role("table", name="Flows").locator("td:first-child a")
    desks = page.get_by_role("navigation", name="Desks")
    expect(names).to_have_text(["Regiões <b>&</b>"])
    expect(page.get_by_role("row", name="Regiões")).to_contain_text("TotalReplace alldim_regiaoPublishedComercial")
    other = served.server.client(served.server.user("editor"))
    assert [each["flowId"] for each in other.get("flow-states").json()] == [1]
    assert "Segredo" not in other.get("tables/1/lineage").text + other.get("tables/1/writers").text

    user.button("New flow").click()
    user.field("Name").fill("Títulos")
    page.get_by_role("radio", name="Window").check()
    expect(user.button("Create")).to_be_disabled()
    user.field("Window column").fill("EMISSAO")
    user.button("Create").click()
    page.wait_for_url("**/flows/3")
    made = served("info", "flow:3")["payload"]
    assert (made["load_type"], made["load_type_column"], made["nodes"]["Processors"]) == ("Temporal", "EMISSAO", [])

    user.go("flows")
    user.field("Search").press_sequentially("REGIOES")
    expect(names).to_have_text(["Regiões <b>&</b>"])
    desks.get_by_role("button", name="My desk").click()
    expect(page.get_by_text("No flow matches")).to_be_visible()
    user.field("Search").fill("titu")
    expect(names).to_have_text(["Títulos"])
    page.reload()
    expect(user.field("Search")).to_have_value("titu")
    expect(user.button("Run Títulos")).to_be_disabled()
    user.go("flows?tag=cadastro")
    expect(names).to_have_text(["Regiões <b>&</b>"])

    user.button("New desk").click()
    user.field("Name").fill("Fiscl")
    user.button("Save").click()
    desks.get_by_role("button", name="Fiscl").click()
    user.button("Desk actions").click()
    page.get_by_role("menuitem", name="Rename").click()
    user.field("Name").fill("Fiscal")
    user.button("Save").click()
    expect(desks).to_contain_text("Fiscal")
    for desk, outcome in (("Comercial", "It is used by Regiões"), ("Fiscal", "Fiscal was removed.")):
        desks.get_by_role("button", name=desk).click()
        user.button("Desk actions").click()
        page.get_by_role("menuitem", name="Remove").click()
        user.button("Remove").click()
        expect(page.get_by_text(outcome)).to_be_visible()
    assert [each["nome"] for each in served("list", "dw-desk", "--remote")["results"]] == ["Comercial"]
