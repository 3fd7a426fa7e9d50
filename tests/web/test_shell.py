"""Logging in, and what every page shares."""

import io
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from tests.support.project import invoke, node, sink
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


def on_its_machine(project, *arguments):
    code, _output, errors = invoke(*arguments, "--workspace", project.root)
    assert code == 0, errors


def test_an_open_page_follows_its_users_access_and_keeps_their_work(served, visit, monkeypatch):
    served.table()
    join = node("join", "Join", "a", "b", ChavesPrimario=["ID"], ChavesSecundario=["ID"], ColunasATrazer=[])
    served.flow([served.query("SELECT 1 AS id", "a"), served.query("SELECT 1 AS id", "b"), join, sink("join")])
    served("push")
    user, api = visit(served.server, "admin", "flows/1?node=join"), served.server.api
    page, asked = user.page, []
    id = next(each["id"] for each in api.get("users").json() if each["name"] == user.name)
    on_its_machine(served, "tenants", "add", 8)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n"))
    on_its_machine(served, "user", "password", user.name, "--password-stdin")
    on_its_machine(served, "user", "add", user.name, "--existing", "--tenant", 8)
    page.clock.install()
    page.reload()
    user.field("User").fill(user.name)
    user.field("Password").fill(PASSWORD)
    user.button("Log in").click()
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    expect(user.field("Type of join (TipoJoin)")).to_have_attribute("placeholder", "All rows of the first input (LEFT)")

    def after(reply):
        reply.raise_for_status()
        page.clock.fast_forward(10_000)

    user.field("Flow name").fill("Unsaved")
    after(api.put(f"users/{id}/role", json={"role": "editor"}))
    expect(page.get_by_text("Your role is now Editor")).to_be_visible()
    expect(page.get_by_role("link", name="Users")).to_have_count(0)
    after(api.put(f"users/{id}/role", json={"role": "viewer"}))
    expect(user.button("Save")).to_have_count(0)
    after(api.delete(f"users/{id}"))
    expect(page.get_by_role("dialog")).to_contain_text("no longer a member")
    user.button("See the page").click()
    expect(user.field("Flow name")).to_have_value("Unsaved")
    on_its_machine(served, "user", "add", user.name, "--existing", "--role", "admin")
    page.evaluate("dispatchEvent(new Event('focus'))")
    user.button("Save").click()
    expect(page.get_by_text("All saved")).to_be_visible()

    page.get_by_role("link", name="Home").click()
    expect(page.get_by_text("Running now")).to_be_visible()
    after(served.server.client(user.context.cookies()[0]["value"], "/api/v1").post("auth/logout"))
    expect(page.get_by_role("dialog")).to_contain_text("Your session has ended")
    page.wait_for_load_state("networkidle")
    # Answered after all that was asked before it.
    page.evaluate("fetch('/healthz')")
    asked.clear()
    for _minute in range(3):
        page.clock.fast_forward(60_000)
    page.evaluate("fetch('/healthz')")
    assert asked == []
    user.confirm("Log out")
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()

    admin = visit(served.server, "admin", "users?tab=audit", locale="pt-BR")
    rows = admin.page.locator("tbody tr")
    expect(rows.filter(has_text="Requisições sem acesso").filter(has_text="Não autenticado")).to_have_count(1)
    expect(admin.page.locator("tbody")).not_to_contain_text(re.compile(r"[a-z]_[a-z]|[a-z]:\w"))
    admin.field("Usuário").fill(user.name)
    admin.choose("Recurso", "o flow Unsaved")
    admin.choose("Resultado", "Sucesso")
    expect(rows).to_have_text([re.compile(f"{user.name}Alteração de recursoso flow Unsaved")])
    admin.field("Último dia").fill("2001-01-01")
    expect(admin.page.get_by_text("Nenhum registro com esses filtros")).to_be_visible()
    admin.button("Limpar os filtros").click()
    expect(rows.filter(has_text="Alteração do papel de um usuário")).to_have_count(2)
    served("pull")
    served.run()
    admin.page.get_by_role("link", name="Execuções").click()
    expect(rows.filter(has_text="Leitura de 1 linha: inseridas: 1,")).to_be_visible()
