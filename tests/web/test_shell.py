"""Logging in, and what every page shares."""

from playwright.sync_api import expect

from tests.web.browsing import PASSWORD


def test_a_session_that_ends_is_taken_up_again_on_the_same_page(served, visit):
    user = visit(served.server, "viewer", "nowhere")
    expect(user.page.get_by_text("There is no such page")).to_be_visible()
    expect(user.page.get_by_role("link", name="Users")).to_have_count(0)
    user.button("Dark theme").click()
    expect(user.page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    user.context.clear_cookies()
    user.page.get_by_role("link", name="Tables").click()
    user.field("Password").fill("not the password")
    user.button("Log in").click()
    expect(user.page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    user.field("Password").fill(PASSWORD)
    user.page.keyboard.press("Enter")
    expect(user.page.get_by_role("dialog")).to_have_count(0)
    user.button("Português").click()
    expect(user.page.get_by_role("heading", name="Tabelas")).to_be_visible()
    user.page.get_by_role("button", name=user.name).click()
    user.page.get_by_role("menuitem", name="Sair").click()
    expect(user.button("Entrar")).to_be_visible()
