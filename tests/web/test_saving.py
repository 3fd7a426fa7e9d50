"""Saves that meet a second click, a lost reply, another person's save, or a removal."""

import re

from playwright.sync_api import expect


def lose_a_reply(page, route):
    """The server gets the next such request, and the page no answer."""

    dropped = []

    def drop(call):
        if dropped or call.request.method != "POST" or '"dryRun":true' in (call.request.post_data or ""):
            return call.fallback()
        dropped.append(call.fetch(headers=call.request.all_headers() | {"Sec-Fetch-Site": "same-origin"}))
        assert dropped[0].ok
        return call.abort()

    page.route(route, drop)


def test_no_work_is_lost_or_doubled(served, visit):
    served.ready("SELECT 1 AS id")
    api = served.server.api
    user = visit(served.server, "admin", "schedules/new?flow=1")
    page = user.page
    lost = page.get_by_role("alert").filter(has_text="cannot be reached")

    def stored(kind):
        return api.get(f"resources?kind={kind}").json()

    def save_as_another(kind, **keys):
        [now] = stored(kind)
        change = {"ref": now["ref"], "body": now["body"] | keys, "baseVersion": now["version"]}
        api.post("changes", json={"changes": [change]}).raise_for_status()

    lose_a_reply(page, "**/resources/schedule")
    user.button("Save").click()
    expect(lost).to_be_visible()
    user.field("Time of day").fill("04:30")
    user.button("Save").dblclick()
    expect(page).to_have_url(re.compile("schedules/1$"))
    assert [each["body"]["triggers"][0]["start_when"] for each in stored("schedule")] == ["04:30"]

    # Both clicks come before the page can draw the button as busy.
    with page.expect_response("**/firings"):
        user.button("Run now").evaluate("button => { button.click(); button.click(); }")
    expect(page.get_by_role("region", name="Past firings").get_by_role("link")).to_have_count(1)

    lose_a_reply(page, "**/changes")
    user.field("Name").fill("Once")
    user.button("Save").click()
    expect(lost).to_be_visible()
    user.field("Name").fill("Twice")
    user.button("Save").click()
    expect(page.get_by_role("heading", name="Twice")).to_be_visible()
    assert [each["coalesced"] for each in api.get("schedules/1/firings").json()] == [0]

    user.field("Name").fill("Mine")
    user.field("Time of day").fill("05:00")
    [trigger] = stored("schedule")[0]["body"]["triggers"]
    save_as_another("schedule", nome="Other", parallel=2, triggers=[trigger | {"start_when": "06:00"}])
    user.button("Save").click()
    expect(page.get_by_role("dialog").get_by_role("radiogroup")).to_have_count(2)
    user.settle("Name", "Yours Mine")
    user.settle("Triggers", re.compile("Theirs.*06:00"))
    user.confirm("Save")
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()
    expect(user.field("Time of day")).to_have_value("06:00")
    assert stored("schedule")[0]["body"]["parallel"] == 2

    user.go("flows/1")
    user.field("Flow name").fill("Rescued")
    api.delete("resources/flow/1?force=true").raise_for_status()
    page.keyboard.press("Control+s")
    page.keyboard.press("Control+s")
    expect(user.field("Your version")).to_have_value(re.compile('"nome": "Rescued"'))
    user.confirm("Save as new")
    expect(page).to_have_url(re.compile("flows/2$"))
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)
    assert [(each["ref"], each["body"]["nome"]) for each in stored("flow")] == [(["flow", 2], "Rescued")]

    user.button("Run").click()
    lose_a_reply(page, "**/runs")
    user.confirm("Run")
    expect(lost).to_be_visible()
    user.confirm("Run")
    expect(page).to_have_url(re.compile(r"runs/\d+$"))
    assert [each["flowId"] for each in api.get("runs").json()].count(2) == 1
