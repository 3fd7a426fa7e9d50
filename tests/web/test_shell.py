"""Logging in, and what every page shares."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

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


def test_another_origins_page_changes_nothing_with_the_cookie(served, visit, tmp_path):
    """Another port is the same site, so the browser does send the cookie."""
    user, api = visit(served.server, "admin", "account"), served.server.api
    target = f"{api.base_url}agents/1/token"
    (tmp_path / "index.html").write_text(f'<form method="post" action="{target}"><button>Go</button></form>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = user.context.new_page()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    send = """([url, more]) => fetch(url, {method: "POST", credentials: "include", ...more})
        .then((reply) => reply.status, () => "blocked")"""
    own_header = {"headers": {"X-Comporta": "1"}}
    assert page.evaluate(send, [target, own_header]) == "blocked"
    page.evaluate(send, [target, {"mode": "no-cors"}])
    page.get_by_role("button").click()
    expect(page.get_by_text("a cookie serves only this server's own pages")).to_be_visible()
    tries = [entry["outcome"] for entry in api.get("audit").json() if entry["operation"] == "issue_agent_token"]
    assert tries == ["not-allowed"] * 2
    assert not api.get("agents").json()[0]["hasToken"]
    assert user.page.evaluate(send, [target, own_header]) == 200
