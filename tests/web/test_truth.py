"""Screens say what the server knows: of old runs, of short tables, and of what has been mended."""

import re

from playwright.sync_api import expect

from tests.web.test_runs import ends

WINDOW = "SELECT id, dia FROM t WHERE dia >= '{StartDate}' AND dia <= '{EndDate}'"


def test_a_windowed_flow_starts_whole_and_its_old_runs_stay_what_they_were(served, visit):
    served.erp("CREATE TABLE t AS SELECT id, current_date - 20 * id AS dia FROM generate_series(1, 5) id")
    served.save("schedule", 1, nome="Noite", flows=[{"flow_etl_id": 1, "context": "Temporal:Days:30"}])
    served.ready(WINDOW, "Temporal", "DIA", key=["ID"], nome="Vendas")
    user = visit(served.server, "admin", "flows?run=1")
    page, dialog = user.page, user.page.get_by_role("dialog")
    attention = page.get_by_role("region", name="Needs attention")
    expect(user.field("Context")).to_have_value("Total")
    user.choose("Context", "Last days")
    expect(dialog).to_contain_text("the table will stay short")
    user.confirm("Run")
    ends(user, 1, "Warning")
    user.go("tables")
    expect(page.get_by_role("row", name="table_1")).to_contain_text("Earlier days were never loaded")
    page.get_by_role("link", name="table_1").click()
    attention.get_by_role("link", name="Load all days").click()
    user.confirm("Run")
    ends(user, 2, "Succeeded")
    user.go("flows?run=1")
    expect(user.button("Run")).to_be_enabled()
    expect(user.field("Context")).to_have_value("Last days")

    # A firing stops on a doubt, and a run by hand mends it.
    served.erp("INSERT INTO t VALUES (1, current_date - 3)")
    served("schedule", "run", "schedule:1", code=9)
    user.go("runs/3")
    user.button("See the rows").click()
    expect(dialog.get_by_role("tab", name="In doubt: duplicate-keys")).to_have_attribute("aria-selected", "true")
    expect(dialog.get_by_role("region", name="Sample rows").get_by_role("row")).to_have_count(3)
    user.confirm("Cancel")
    user.button("Always accept").click()
    user.confirm("Always accept")
    user.confirm("Run")
    ends(user, 5, "Succeeded")
    expect(page.get_by_text("Doubt accepted")).to_be_visible()
    assert served("info", "flow:1")["payload"]["accept_warnings"] == ["duplicate-keys"]
    user.go("schedules")
    expect(page.get_by_role("row", name="Noite")).to_contain_text("Mended since")
    user.go("runs/3")
    expect(page.get_by_text("The flow has no open problem now.")).to_be_visible()

    served("pull")
    served.erp("DELETE FROM t WHERE id = 5")
    served.run("Total", "--force")
    served("flow", "undo", "flow:1")
    user.go("tables/1?tab=history")
    expect(page.get_by_role("row", name="Load #6")).to_contain_text("UndoneForced")
    page.get_by_role("row", name="Load #1").get_by_role("link", name="See the rows").click()
    page.get_by_role("link", name="Query in SQL").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("not today's rows.*run #1"))

    def counts(rows):
        user.write("SQL", "select count(*) from table_1; -- note")
        user.button("Run").click()
        expect(page.get_by_role("region", name="Result").get_by_role("cell", name=str(rows))).to_be_visible()

    counts(1)
    user.choose("As of", "After run 6 · Undone")
    expect(page.get_by_role("region", name="Result")).to_have_count(0)
    counts(4)
    user.button("Back to today's rows").click()
    counts(5)

    user.go("tables/1")
    user.button("Verify").click()
    user.confirm("Verify")
    ends(user, 8, "Warning")
    user.go("tables/1")
    expect(attention).to_contain_text("Rows differ from the source")
