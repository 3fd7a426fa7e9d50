"""A schedule, from its form to its runs."""

import re

from playwright.sync_api import expect


def test_a_schedule_is_made_fired_paused_and_edited_by_two(served, visit):
    served.ready("SELECT 1 AS id")
    api, user = served.server.api, visit(served.server, "admin", "schedules/new?flow=1&context=Total")
    page = user.page

    def stored():
        return api.get("resources?kind=schedule").json()[0]

    user.field("Name").fill("Nightly")
    user.field("Time of day").fill("25:00")
    expect(page.get_by_role("group", name="Trigger 1")).to_contain_text("must be a time of day")
    user.field("Time of day").fill("04:30")
    user.choose("Repeats", "Weekly")
    expect(page.get_by_role("region", name="Next firings").get_by_text(re.compile("Mon.*04:30"))).to_have_count(6)
    user.button("Save").click()
    user.button("Run now").click()
    expect(page.get_by_role("region", name="Past firings").get_by_role("link")).to_have_attribute("href", "/t/7/runs/1")
    first = stored()
    assert first["body"] == {
        "nome": "Nightly",
        "triggers": [{"type": "Week", "period": 1, "start_when": "04:30"}],
        "flows": [{"flow_etl_id": 1, "context": "Total"}],
    }

    user.field("Name").fill("Mondays")
    theirs = first["body"] | {"timezone": "America/Manaus", "nome": "Weekly"}
    change = {"ref": first["ref"], "body": theirs, "baseVersion": first["version"]}
    api.post("changes", json={"changes": [change]}).raise_for_status()
    page.get_by_role("link", name="Schedules").first.click()
    user.button("Keep editing").click()
    user.button("Save").click()
    user.settle("Name", "Theirs Weekly")
    user.confirm("Save")
    expect(user.field("Name")).to_have_value("Weekly")
    user.field("Name").fill("Mondays")
    expect(user.field("Time zone")).to_have_value("America/Manaus")
    user.button("Save").click()
    expect(page.get_by_text("Not saved")).to_have_count(0)
    assert stored()["body"] == theirs | {"nome": "Mondays"}

    page.get_by_role("link", name="Schedules").first.click()
    row = page.get_by_role("row", name="Mondays")
    expect(row).to_contain_text(re.compile("Every Monday at 04:30.*Succeeded"))
    row.get_by_role("switch").press("Space")
    expect(row).to_contain_text("Paused")
    assert stored()["body"]["ativo"] is False


def test_a_tag_shows_its_flows_and_a_flow_its_schedules(served, visit):
    served.table(id=2)
    served.flow("SELECT 2 AS id", id=2, table=2, tags=["erp"])
    served.ready("SELECT 1 AS id", tags=["erp"])
    user = visit(served.server, "admin", "schedules/new")
    page = user.page
    user.field("Name").fill("Hourly")
    user.choose("Add a tag's flows", "erp")
    flows = page.get_by_role("list", name="Flows of the tag erp").get_by_role("listitem")
    expect(flows).to_have_text(["flow_1Total", "flow_2Total"])
    user.choose("Context", "Reconcile")
    user.field("Include flow_2").uncheck()
    expect(flows).to_have_text(["flow_1Reconcile", "flow_2Left out"])
    user.field("Flows at a time").fill("2")
    user.button("Save").click()
    expect(user.button("Run now")).to_be_visible()
    body = served.server.api.get("resources?kind=schedule").json()[0]["body"]
    assert (body["flows"], body["parallel"]) == ([{"tag": "erp", "context": "Reconcile", "except": [2]}], 2)
    flows.get_by_role("link", name="flow_1").click()
    user.button("Schedules: 1").click()
    expect(page.get_by_role("menuitem", name="Hourly")).to_contain_text("Reconcile · by the tag erp")

    user.go("flows")
    user.field("Choose flow_2").check()
    user.button("Add to a schedule").click()
    user.choose("Schedule", "Hourly")
    user.confirm("Add")
    expect(user.card("Step 2")).to_contain_text("flow_2")
    assert served.server.api.get("resources?kind=schedule").json()[0]["body"]["flows"][1:] == [{"flow_etl_id": 2}]
