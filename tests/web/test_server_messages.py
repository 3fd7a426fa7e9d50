"""The server's messages, as a user of the app reads them."""

from playwright.sync_api import expect

LOOKALIKE = "flow:1 Run with --context Total."


def test_messages_have_names_and_links_and_a_users_text_stays_text(served, visit):
    served.erp(f"CREATE TABLE t (k, v, n) AS VALUES ('{LOOKALIKE}', 1, 1), ('{LOOKALIKE}', 2, 1)")
    served.ready(
        "SELECT * FROM t WHERE n > {LastDataPoint}", "Incremental", "N", key=["K"], nome="Sales", reconcile="off"
    )
    assert "--accept duplicate-keys" in served.run(code=9)["message"]
    served.run(None, "--accept", "duplicate-keys")
    served.erp("UPDATE t SET v = 3")
    served.run()
    served.erp("UPDATE t SET v = 4")

    user = visit(served.server, "admin", "runs/1")
    page, verdict = user.page, user.page.get_by_role("alert").first
    expect(verdict).to_contain_text(LOOKALIKE)
    expect(verdict).to_contain_text("If that is what you want, accept the doubt")
    expect(verdict.locator(".prose").get_by_role("link")).to_have_count(0)
    expect(page.get_by_role("region", name="Lines of the log")).to_contain_text("accept the doubt")
    expect(page.locator("body")).not_to_contain_text("--accept")

    user.go("tables/1")
    expect(page.get_by_text("reconcile is off for").get_by_role("link")).to_have_text(["Sales", "Reconcile…"])
    page.get_by_role("link", name="Reconcile…").click()
    user.confirm("Run")
    expect(page.get_by_role("status").filter(has_text="Warning")).to_be_visible()
    expect(page.get_by_text("Sales · Reconcile")).to_be_visible()
    assert served.rows("V") == [(4,)]

    user.go("credentials/1")
    user.button("Remove").click()
    user.confirm("Remove")
    expect(page.get_by_role("dialog").get_by_role("link", name="Sales")).to_have_attribute("href", "/t/7/flows/1")
