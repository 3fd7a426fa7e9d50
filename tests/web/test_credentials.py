"""Adding a credential, testing it, and discovering its tables."""

import re

from playwright.sync_api import expect


def test_a_credential_is_added_tested_discovered_and_removed(served, visit):
    served.erp("CREATE TABLE clientes (id int PRIMARY KEY, nome text); CREATE TABLE notas (id int)")
    served("push")
    api, config = served.server.api, served.erp.config
    user = visit(served.server, "editor", "credentials")
    page = user.page
    page.get_by_role("link", name="New credential").click()
    user.field("Name").fill("Produção ERP")
    expect(user.field("Key")).to_have_value("producao-erp")
    for key in ("hostname", "port", "username"):
        user.field(key).fill(str(config[key]))
    user.field("database").fill("nowhere")
    user.field("Password").fill("a secret of the source")
    user.button("Test").click()
    expect(page.get_by_role("alert").filter(has_text="nowhere")).to_be_visible()
    assert "producao-erp" not in api.get("resources").text
    user.button("Save").click()
    expect(user.field("Password")).to_have_value("")
    expect(page).to_have_url(re.compile(r"credentials/\d+"))
    user.field("database").fill(config["database"])
    page.get_by_role("link", name="Tables").click()
    user.button("Keep editing").click()

    [made] = [each for each in api.get("resources").json() if each["body"].get("key") == "producao-erp"]
    assert "a secret" not in str(made)
    id = made["ref"][1]
    changed = {"retries": 1, "config": made["body"]["config"] | {"database": "elsewhere"}}
    theirs = {"ref": made["ref"], "body": made["body"] | changed, "baseVersion": made["version"]}
    api.post("changes", json={"changes": [theirs]}).raise_for_status()
    user.button("Save").click()
    user.settle("database", "Yours")
    user.confirm("Save")
    expect(user.field("Retries of a run")).to_have_value("1")
    user.button("Test").click()
    expect(page.get_by_role("alert", name="The connection works")).to_contain_text("PostgreSQL")
    [saved] = [each["body"] for each in api.get("resources").json() if each["ref"] == made["ref"]]
    assert (saved["retries"], saved["config"]["database"]) == (1, config["database"])
    user.button("Check the server").click()
    expect(page.get_by_role("alert", name="No trial failed")).to_contain_text("PostgreSQL")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    assert '"outcome": "passed"' in download.value.path().read_text()
    page.keyboard.press("Escape")

    def discover(*names):
        return api.post(f"credentials/{id}/discover", json={"places": [["public", name] for name in names]})

    assert discover("clientes").is_success
    assert discover("notas", "gone").status_code == 404
    assert [each["nome"] for each in discover("clientes", "notas").json()["tables"]] == ["notas"]
    [schedule] = [each["body"] for each in api.get("resources").json() if "triggers" in each["body"]]
    assert schedule["flows"] == [{"tag": "producao-erp-hourly"}]
    user.button("Discover tables").click()
    expect(page.get_by_text("Has a flow already")).to_have_count(2)
    # They are another user's drafts.
    expect(page.get_by_role("link", name="Has a flow already")).to_have_count(0)
    user.button("Cancel").click()
    user.button("Remove").click()
    user.confirm("Remove")
    expect(page.get_by_role("dialog")).to_contain_text("It is used by")
    user.confirm("Remove anyway")
    expect(page.get_by_role("heading", name="Credentials")).to_be_visible()
    assert api.get(f"resources/credential/{id}").status_code == 404
