"""What is told of code and of checks before they are saved, and after."""

from playwright.sync_api import expect

from tests.support.project import node
from tests.web.test_forms import options, select


def test_faults_are_told_before_a_schedule_meets_them(served, visit):
    reader = node("shape", "SQLProcessor", "source", SQL="SELECT source.id FROM source")
    served.ready([served.query("SELECT 1 AS id UNION ALL SELECT -2"), reader])
    served.save("schedule", 1, nome="Nightly", flows=[{"flow_etl_id": 1}])
    served("push")
    served.run()
    user = visit(served.server, "admin", "flows/1")
    page, keys, sql = user.page, user.page.keyboard, user.field("SQL")
    page.get_by_role("tab", name="Problems").click()
    expect(page.get_by_text("Nothing is wrong in the links")).to_be_visible()
    select(user, "source")
    user.field("Node name").fill("erp")
    keys.press("Enter")
    select(user, "shape")
    expect(sql).to_have_text("SELECT erp.id FROM erp")

    offer = page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)")
    sql.fill("")
    keys.type("select id")
    expect(offer).to_be_visible()
    # CodeMirror takes no key for a list that has only just opened.
    page.wait_for_timeout(100)
    keys.type("\nfrom inp")
    expect(offer).to_contain_text("input")
    page.wait_for_timeout(100)
    keys.press("Tab")
    expect(sql.locator(".cm-line")).to_have_text(["select id", "from input"])
    keys.type(" where ,")
    keys.press("Tab")
    expect(sql).not_to_be_focused()
    expect(page.locator(".cm-lintRange")).to_have_text(",")

    user.button("Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("the schedules that run it: Nightly")
    user.confirm("Cancel")
    assert options(served, 1, "shape") == reader["options"]
    user.button("Save").click()
    user.confirm("Save anyway")
    expect(page.get_by_role("alert").filter(has_text="Saved, with warnings")).to_contain_text("line 2 of the SQL")

    user.go("tables/1")
    page.get_by_role("tab", name="Key and checks").click()
    user.button("Add a check").click()
    user.choose("Rule", "SQL condition")
    user.field("SQL condition").fill("IDD > 0")
    user.button("Save").click()
    expect(user.card("Check 1")).to_contain_text("no column IDD. Did you mean ID?")
    user.field("SQL condition").fill("ID > 0")
    user.button("Try on the stored rows").click()
    expect(user.card("Check 1")).to_contain_text("Rows that break it: 1 of 2.")
    expect(user.card("Check 1").get_by_role("cell", name="-2")).to_be_visible()
