"""Running a flow from the app, and what a run's page offers."""

import re
from contextlib import closing

from playwright.sync_api import expect

from comporta.catalog.runs.records import Runs
from comporta.catalog.site import Site
from tests.support.project import TENANT
from tests.support.source import wait_until


def ends(user, run, status):
    expect(user.page.get_by_role("heading", name=f"Run #{run}", exact=True)).to_be_visible()
    expect(user.page.get_by_role("status").filter(has_text=status)).to_be_visible()


def test_brake_dry_run_force_undo_verify_and_repair(served, visit):
    served.erp("CREATE TABLE sales AS SELECT n AS id, 10 AS amount FROM generate_series(1, 300) n")
    served.ready("SELECT id, amount\nFROM sales WHERE id <= {MOST}", key=["ID"])
    served.run(None, "--var", "MOST=300")
    served.erp("DELETE FROM sales WHERE id > 20; UPDATE sales SET amount = 77 WHERE id = 3")
    served.run(None, "--var", "MOST=300", code=9)
    user = visit(served.server, "admin", "runs?status=failed")
    page, dialog = user.page, user.page.get_by_role("dialog")

    def with_variable(opener, name):
        user.button(opener).click()
        expect(user.field("Name of variable 1")).to_have_value("MOST")
        expect(dialog.get_by_role("button", name=name, exact=True)).to_be_disabled()
        user.field("Value of variable 1").fill("300")
        user.confirm(name)

    expect(page.get_by_role("link", name=re.compile("^#"))).to_have_text(["#2"])
    page.get_by_role("link", name="#2").click()
    expect(page.get_by_text("The brake stopped this run")).to_be_visible()
    page.get_by_role("tab", name="SQL as executed").click()
    expect(page.get_by_label("SQL of source")).to_contain_text("FROM sales WHERE id <= 300")

    with_variable("See the rows", "Dry run")
    expect(dialog.get_by_text("The brake would stop this run")).to_be_visible()
    expect(dialog.get_by_role("region", name="Sample rows").get_by_role("cell", name="77")).to_contain_text("10")
    user.confirm("Cancel")
    assert len(served.ids()) == 300

    with_variable("Run anyway", "Run anyway")
    ends(user, 4, "Succeeded")
    assert len(served.ids()) == 20

    user.go("runs/1")
    expect(page.get_by_text("The next would be #4")).to_be_visible()
    expect(user.button("Undo")).to_have_count(0)
    page.get_by_role("link", name="#4").click()
    user.button("Undo").click()
    user.confirm("Undo this run")
    ends(user, 6, "Succeeded")
    assert len(served.ids()) == 300

    user.go("runs/4")
    with_variable("Verify", "Verify")
    ends(user, 7, "Warning")
    expect(page.get_by_role("tab", name="Extra")).to_be_visible()
    served.erp("INSERT INTO sales SELECT n, 10 FROM generate_series(21, 299) n")
    with_variable("Repair", "Repair")
    ends(user, 8, "Succeeded")
    assert served.rows("ID", "AMOUNT") == [(id, 77 if id == 3 else 10) for id in range(1, 300)]


def test_a_doubt_is_accepted_and_a_reconcile_proves_the_table(served, visit):
    served.erp("CREATE TABLE t (id, v) AS VALUES (1, 10), (2, 20), (2, 21)")
    served.ready("SELECT id, v FROM t WHERE id > {LastDataPoint}", "Incremental", "ID", key=["ID"])
    served.run(code=9)
    user = visit(served.server, "admin", "runs/1")
    page = user.page
    expect(page.get_by_text("A doubt stopped this run")).to_be_visible()
    user.button("Run again, accepting duplicate-keys").click()
    expect(user.field("Lift the brake")).not_to_be_checked()
    user.confirm("Run")
    ends(user, 2, "Succeeded")

    served.erp("DELETE FROM t WHERE v = 21; UPDATE t SET v = v + 5")
    user.button("Run again").click()
    expect(user.field("Accept the doubt duplicate-keys in this run")).not_to_be_checked()
    user.choose("Context", "Reconcile")
    user.confirm("Run")
    ends(user, 3, "Warning")
    expect(page.get_by_text("Notice", exact=True)).to_be_visible()
    assert served.rows("ID", "V") == [(1, 15), (2, 25)]
    for path in ("tables/1", "flows/1?tab=load"):
        user.go(path)
        expect(page.get_by_text("Mended by that proof").locator("+ dd")).to_have_text("2 rows")


def test_a_held_run_shows_its_long_log_and_is_cancelled(served, visit):
    held = "SELECT DATE '2026-01-05' AS dia FROM (SELECT pg_advisory_xact_lock_shared(1)::text) AS held"
    served.ready(f"{held} WHERE '{{StartDate}}' < '{{EndDate}}'", "Temporal", "DIA")
    served.run("Temporal:Year:2026")
    served.erp("SELECT pg_advisory_lock(1)")
    user = visit(served.server, "admin", "runs/1")
    page = user.page
    user.button("Run again").click()
    user.choose("Context", "A given month")
    user.choose("Month", "February")
    user.field("Year").fill("2024")
    expect(page.get_by_text("Feb 1, 2024 to Feb 29, 2024")).to_be_visible()
    user.button("Run").click()
    ends(user, 2, "Running")
    wait_until(lambda: served.erp.visitors("advisory"))
    log = page.get_by_role("region", name="Lines of the log")
    expect(log).to_contain_text("'2024-02-01' < '2024-02-29'")

    with closing(Site(served.root / ".lumo")) as site:
        Runs(site.database, TENANT, site.notifier).log(2, *(f"line {n};" for n in range(1, 50_001)))
    expect(log).to_contain_text("line 50000;")
    assert log.locator("time").count() < 100
    user.field("Search the log").fill("LINE 31415;")
    expect(log.locator("time")).to_have_count(1)
    expect(log).to_contain_text("line 31415;")

    user.button("Cancel run").click()
    ends(user, 2, "Cancelled")
    wait_until(lambda: not served.erp.visitors("advisory"))
    assert len(served.rows("DIA")) == 1
