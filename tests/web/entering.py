"""A new user, who logs in through the form."""

from playwright.sync_api import expect

from tests.web.browsing import PASSWORD


def enter(visit, server, role="admin", path=""):
    server.api.post("users", json={"name": f"{role}-1", "role": role, "password": PASSWORD}).raise_for_status()
    user = visit(server, None, path)
    user.field("User").fill(f"{role}-1")
    user.field("Password").fill(PASSWORD)
    user.button("Log in").click()
    expect(user.page.get_by_role("navigation", name="Sections")).to_be_visible()
    return user
