"""The editor's Load section."""

from playwright.sync_api import expect


def test_pairs_key_and_deletion_sync(served, visit):
    served.erp("CREATE TABLE orders AS SELECT n AS id, DATE '2026-01-01' + n AS changed FROM generate_series(1, 10) n")
    served.ready("SELECT * FROM orders WHERE changed > '{LastDataPoint}'", "Incremental", "CHANGED", lookback="1d")
    served.run()
    served.erp("DELETE FROM orders WHERE id < 3")
    user = visit(served.server, "admin", "flows/1?tab=load")
    page, simulator = user.page, user.page.get_by_role("region", name="Simulator")

    def radio(name):
        return page.get_by_role("radio", name=name, exact=True)

    def saved(kind):
        return served.server.api.get(f"resources/{kind}/1").json()["payload"]

    expect(radio("Insert only")).to_be_checked()
    expect(radio("Update by key")).to_be_disabled()
    expect(page.get_by_text("table_1 has no unique key")).to_be_visible()
    expect(simulator).to_contain_text("Duplicated: ID 1, 2.")
    expect(page.get_by_role("checkbox", name="Sync deletions")).to_have_count(0)

    radio("Total").check()
    expect(simulator).to_contain_text("The table ends equal to the source.")
    why = user.button("See why: Update by key")
    expect(why).to_have_accessible_description(
        "It misses deletions: a row that left the source would stay in the table."
    )
    why.press("Enter")
    expect(simulator).to_contain_text("Left over: ID 3, 4.")
    radio("Incremental").check()
    user.field("Lookback").fill("2d")

    user.button("Edit the key").click()
    radio("Unique key").check()
    user.choose("Key columns", "ID")
    page.get_by_role("heading", name="Key of table_1").click()
    user.button("Save the key").click()
    user.button("Save the table and the flow").click()
    expect(radio("Update by key")).to_be_checked()
    expect(radio("Insert only")).to_be_disabled()
    assert (saved("table")["key_columns"], saved("flow")["write_mode"]) == (["ID"], "upsert")

    page.get_by_role("checkbox", name="Sync deletions").click()
    user.field("Key query").fill("SELECT id AS code FROM orders ")
    user.button("Test query").click()
    expect(page.get_by_role("dialog")).to_contain_text("Still to return: ID Take out of the query: CODE")
    user.field("Key query").fill("SELECT id FROM orders ")
    user.button("Test query").click()
    expect(page.get_by_text("A sweep would remove 2 of its 10 rows.")).to_be_visible()
    user.button("Apply").click()
    expect(simulator).to_contain_text("removed by the sync")
    expect(page.get_by_role("link", name="Schedule it")).to_be_visible()

    user.button("Save").click()
    expect(user.button("Save")).to_be_disabled()
    user.button("Run").click()
    user.choose("Context", "Sync deletions")
    page.get_by_role("dialog").get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("alert").filter(has_text="2 of 10 rows marked as deleted.")).to_be_visible()
    assert (saved("flow")["lookback"], served.ids()) == ("2d", list(range(3, 11)))

    user.go("flows/1?tab=load")
    radio("Total").check()
    user.button("Remove the key query").click()
    expect(page.get_by_text("Nothing to set up")).to_be_visible()
