"""Variables, agents, users and tokens."""

from contextlib import closing

from playwright.sync_api import expect

from comporta.library.connect import embedded_tenant
from comporta.model.refs import VARIABLES
from comporta.workspace.folder import WorkspaceFolder
from tests.web.browsing import PASSWORD


def test_an_admin_sets_up_variables_an_agent_and_a_user(served, visit):
    server, user = served.server, visit(served.server, "admin", "variables")
    page, dialog = user.page, user.page.get_by_role("dialog")

    def submit(verb="Save"):
        user.confirm(verb)
        expect(dialog).to_have_count(0)

    def act(on, action):
        user.button(f"Actions for {on}").click()
        page.get_by_role("menuitem", name=action).click()

    def secrets():
        with closing(embedded_tenant(WorkspaceFolder.find(served.root))) as tenant:
            return tenant.state.catalog.resources.secrets(VARIABLES)

    user.button("New variable").click()
    user.field("Name").fill("RATE")
    user.choose("Type of Value", "Number")
    user.field("Value").fill("0.10000000000000000010")
    submit()
    user.button("New variable").click()
    user.field("Name").fill("KEY")
    user.field("Secret").check()
    user.field("Value").fill("hush")
    submit()
    user.button("Edit KEY").click()
    user.field("Description").fill("<b>API</b>")
    submit()
    expect(page.get_by_text("<b>API</b>")).to_be_visible()
    assert secrets() == {"KEY": "hush"}
    user.button("Edit KEY").click()
    user.field("Secret").uncheck()
    expect(user.button("Save")).to_be_disabled()
    user.field("Secret").check()
    user.field("Name").fill("API_KEY")
    expect(user.button("Save")).to_be_disabled()
    user.field("Value").fill("again")
    submit()
    assert secrets() == {"API_KEY": "again"}
    assert server.api.get("resources?kind=variables").json()[0]["body"]["items"] == [
        {"key": "RATE", "value": {"$decimal": "0.10000000000000000010"}},
        {"key": "API_KEY", "is_secret": True, "description": "<b>API</b>"},
    ]

    served.ready("SELECT {RATE} AS id")
    user.button("Edit RATE").click()
    user.field("Name").fill("TAX")
    user.confirm("Save")
    expect(page.get_by_text("flow_1: the variable RATE would be gone.")).to_be_visible()
    submit("Save anyway")
    expect(user.button("Edit TAX")).to_be_visible()

    page.get_by_role("link", name="Agents").click()
    user.button("New agent").click()
    user.field("Name").fill("Branch")
    submit()
    act("Branch", "Issue a token")
    user.button("Issue a token").click()
    token = user.field("Token").input_value()
    expect(user.field("Command")).to_have_value(
        f"COMPORTA_AGENT_TOKEN={token} comporta agent start --server {server.url}"
    )
    submit("I have copied it")
    act("Branch", "Revoke the token")
    submit("Revoke")
    expect(page.get_by_role("region", name="Branch")).to_contain_text("It has no token")

    page.get_by_role("link", name="Users").click()
    user.button("New user").click()
    user.field("Name").fill("robot")
    page.get_by_role("checkbox", name="It is a program").check()
    user.button("Add").click()
    robot = server.client(user.field("Token").input_value())
    submit("I have copied it")
    user.choose("Role of robot", "Admin")
    expect(page.get_by_text("The role of robot was changed.")).to_be_visible()
    assert robot.get("users").status_code == 200
    page.get_by_role("tab", name="API tokens").click()
    user.button("Revoke robot").click()
    submit("Revoke")
    expect(page.get_by_role("row", name="robot")).to_have_count(0)
    assert robot.get("users").status_code == 401
    page.get_by_role("tab", name="Audit log").click()
    expect(page.get_by_role("row", name="Revocation of an API token")).to_contain_text(user.name)

    user.go("account")
    user.button("New token").click()
    user.field("Name").fill("laptop")
    user.button("Issue a token").click()
    assert server.client(user.field("Token").input_value(), "/api/v1").get("auth/me").json()["name"] == user.name
    submit("I have copied it")
    user.field("Current password").fill(PASSWORD)
    user.field("New password").fill("another long password")
    user.button("Change the password").click()
    expect(page.get_by_text("Your password was changed.")).to_be_visible()
    login = {"name": user.name, "password": "another long password"}
    assert server.client(None, "/api/v1").post("auth/login", json=login).status_code == 200
