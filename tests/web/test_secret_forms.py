"""Where a secret is entered, and what only an admin does."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.project import node
from tests.support.receivers import closed_port


@pytest.fixture
def host():
    with closed_port() as port:
        yield f"127.0.0.1:{port}"


def test_secrets_as_an_editor_and_an_admin_see_them(served, visit, host):
    auth = {"Type": "bearer", "Token": "{KEY}"}
    served.save("variables", items=[{"key": "KEY", "is_secret": True, "value": "a token of the hook"}])
    served.save("credential", 2, key="other", type="postgresql", config=served.erp.config, password="a password")
    served.save("schedule", 1)
    served.ready([node("api", "HTTPRequest", URL=f"https://{host}/rows", Auth=auth)])
    api = served.server.api

    admin = visit(served.server, "admin", "variables")
    expect(admin.page.get_by_text("Any editor can read it")).to_be_visible()
    admin.button("Edit KEY").click()
    admin.field("Hosts").fill(host)
    admin.confirm("Save")
    expect(admin.page.get_by_text(f"Only for {host}")).to_be_visible()

    editor = visit(served.server, "editor", "credentials/2")
    page = editor.page
    expect(editor.field("Password from the environment")).not_to_be_editable()
    editor.field("port").fill("1")
    expect(again := page.get_by_text("does not follow it. Type it again.")).to_be_visible()
    editor.field("Password").fill("another password")
    expect(again).to_be_hidden()
    editor.button("Save").click()
    expect(page.get_by_text("The credential was saved.")).to_be_visible()

    admin.go("flows/1?node=api")
    expect(admin.page.get_by_text("A password or token typed here is encrypted")).to_be_visible()
    admin.field("Token").fill("a-typed-token")
    admin.button("Save").click()
    expect(admin.field("Token")).to_have_value(re.compile(r"\{SECRET_\w{12}\}"))
    expect(admin.button("Undo")).to_be_disabled()

    editor.go("schedules/1")
    editor.field("Slack, Teams, Telegram or webhooks").fill(f"jsons://{host}/{{KEY}}")
    page.keyboard.press("Enter")
    editor.button("Save").click()
    editor.button("Needs approval").click()
    expect(page.get_by_role("dialog")).to_contain_text("Ask an admin to approve it.")

    admin.go("schedules/1")
    admin.button("Needs approval").click()
    expect(admin.page.get_by_role("dialog")).to_contain_text(f"jsons://{host}/{{KEY}}")
    admin.confirm("Approve")
    expect(admin.button("Needs approval")).to_be_hidden()
    assert api.get("resources/schedule/1/approval").json()["texts"] == []


def test_a_credentials_number_choice_and_password_take_variables(served, visit):
    plain = [{"key": "PORT", "value": served.erp.port}, {"key": "TLS", "value": "disable"}]
    served.save("variables", items=[*plain, {"key": "SENHA", "is_secret": True, "value": "a password"}])
    served("push")
    admin = visit(served.server, "admin", "credentials/1")
    admin.field("port").fill("{PORT}")
    admin.field("Password").fill("{SENHA}")
    admin.page.get_by_role("button", name=re.compile("More options")).click()
    admin.choose("sslmode", "{TLS}")
    admin.button("Test").click()
    expect(admin.page.get_by_role("alert", name="The connection works")).to_be_visible()
    admin.button("Save").click()
    expect(admin.page.get_by_text("The credential was saved.")).to_be_visible()
    expect(admin.field("Password")).to_have_value("{SENHA}")
    [saved] = [each["body"] for each in served.server.api.get("resources").json() if each["ref"] == ["credential", 1]]
    assert (saved["config"]["port"], saved["config"]["sslmode"], saved["password"]) == ("{PORT}", "{TLS}", "{SENHA}")
