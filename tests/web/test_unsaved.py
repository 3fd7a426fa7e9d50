"""Work that is not saved yet, when something else happens first."""

from playwright.sync_api import expect

from tests.web.browsing import PASSWORD


def test_unsaved_work_outlasts_what_happens_meanwhile(served, visit):
    served.ready("SELECT 1 AS id", "Temporal", "ID")
    user, api = visit(served.server, "admin", "credentials/1"), served.server.api
    page = user.page

    def stored(kind):
        return api.get(f"resources?kind={kind}").json()[-1]

    before = stored("credential")
    user.field("database").fill("nowhere.duckdb")
    user.button("Save and discover").click()
    expect(page.get_by_role("alert")).to_contain_text("nowhere")
    assert stored("credential") == before
    user.field("database").fill(before["body"]["config"]["database"])
    user.field("Name").fill("Renamed")
    user.button("Save and discover").click()
    expect(page.get_by_role("dialog", name="Discover tables")).to_be_visible()
    assert stored("credential")["body"]["nome"] == "Renamed"

    user.go("flows/1")
    user.field("Flow name").fill("Rescued")
    api.delete("resources/flow/1?force=true").raise_for_status()
    user.button("Save").click()
    user.confirm("Save as new")
    expect(page.get_by_role("alert").filter(has_text="Saved, with warnings")).to_contain_text("{StartDate}")

    user.go("tables/1?tab=settings")
    held, box = [], page.get_by_label("Store times without a zone")
    page.route("**/changes", lambda call: held.append(call), times=1)
    box.check()
    with page.expect_request("**/changes"):
        user.button("Save").click()
    box.uncheck()
    held[0].continue_()
    expect(page.get_by_text("The table was saved.")).to_be_visible()
    assert stored("table")["body"]["wall_times"] == "timestamp"
    expect(page.get_by_text("You have unsaved changes.")).to_be_visible()
    expect(box).not_to_be_checked()
    page.get_by_role("link", name="Flows").click()
    user.button("Leave").click()

    user.button("New desk").click()
    user.field("Name").fill("Sales")
    user.context.clear_cookies()
    page.keyboard.press("Enter")
    user.field("Password").press("Escape")
    page.get_by_role("status").get_by_role("button", name="Log in").click()
    user.field("Password").fill(PASSWORD)
    user.confirm("Log in")
    user.field("Name").press("Enter")

    page.get_by_role("button", name="Sales").click()
    user.button("Desk actions").click()
    page.get_by_role("menuitem", name="Rename").click()
    user.field("Name").fill("Kept")
    api.delete(f"resources/dw-desk/{stored('dw-desk')['ref'][1]}").raise_for_status()
    page.keyboard.press("Enter")
    user.confirm("Save as new")
    expect(page.get_by_role("button", name="Kept")).to_be_visible()
