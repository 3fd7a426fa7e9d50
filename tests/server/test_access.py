"""Users, logins, tokens and the audit log."""

import io
import itertools
import json
import os
import re
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from comporta.api.wire import EVENTS
from comporta.catalog.schema.access import audit_entries, login_tries, tokens
from comporta.catalog.site import Site
from comporta.client.logins import logins_file
from comporta.tenant.access import passwords, sessions
from tests.support.project import TENANT, Project, invoke
from tests.support.server import Server
from tests.support.source import Database, wait_until

OTHER = 8
PASSWORD, NEWER = "uma senha comprida", "outra senha, com ç"
_numbers = itertools.count(1)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    def serve(catalog):
        project = Project(tmp_path_factory.mktemp("access") / "site", catalog=catalog)
        project("tenants", "add", OTHER, "--name", "Filial", "--timezone", "Europe/Lisbon")
        with Server(project, "--jobs", 0) as running:
            yield running

    if request.param == "sqlite":
        yield from serve(None)
        return
    with Database(request.getfixturevalue("postgres_port")) as database:
        yield from serve(database.url)


@pytest.fixture
def typed(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def change(server, statement):
    with closing(Site(server.project.root / ".lumo")) as site, site.database.write() as connection:
        connection.execute(statement)


def add(server, role="viewer"):
    asked = {"name": f"ana{next(_numbers)}", "role": role, "password": PASSWORD}
    return server.api.post("/users", json=asked).raise_for_status().json()["user"]


def log_in(server, name, password=PASSWORD, address="192.0.2.1"):
    """The server believes a proxy on its own machine about the address."""
    asked = {"name": name, "password": password}
    return server.client(None, "/api/v1").post("/auth/login", json=asked, headers={"X-Forwarded-For": address})


def session(server, user, password=PASSWORD):
    return log_in(server, user["name"], password).raise_for_status().json()["token"]


def roles(server, token):
    reply = server.client(token, "/api/v1").get("/auth/me")
    return {each["id"]: each["role"] for each in reply.json()["tenants"]} if reply.is_success else reply.status_code


def mint(server, token, **asked):
    return server.client(token).post("/tokens", json={"name": "ci", **asked})


def test_a_login_from_the_command_line(server, typed, tmp_path, monkeypatch):
    def command(*arguments, code=0):
        found, output, errors = invoke(*arguments, "--server", server.url, "--format", "json")
        assert found == code, errors
        return json.loads(output)["data"] if output else errors

    monkeypatch.chdir(tmp_path)
    name = add(server, "editor")["name"]
    assert "not logged in" in command("auth", "status", code=6)
    assert "--password-stdin" in command("auth", "login", "--user", name, code=2)
    typed("not the password", PASSWORD)
    assert "is wrong" in command("auth", "login", "--user", name, "--password-stdin", code=6)
    assert command("auth", "login", "--user", name.upper(), "--password-stdin")["user"]["name"] == name
    assert os.name == "nt" or stat.S_IMODE(logins_file().stat().st_mode) == 0o600
    stored = json.loads(logins_file().read_text(encoding="utf-8"))["servers"][server.url]["token"]
    assert [(each["id"], each["role"]) for each in command("tenants", "list")["results"]] == [(TENANT, "editor")]
    assert {each["role"] for each in command("user", "list", "--tenant", TENANT)["results"]} == {None}
    another = server.api.get("/users").json()[0]["name"]
    assert "only their own" in command("token", "new", "--name", "ci", "--user", another, "--tenant", TENANT, code=6)
    made = command("token", "new", "--name", "ci", "--role", "viewer", "--tenant", TENANT)
    with monkeypatch.context() as patch:
        patch.setenv("COMPORTA_TOKEN", made["token"])
        assert command("auth", "status")["user"]["tenants"][0]["role"] == "viewer"

    elsewhere = session(server, {"name": name})
    typed("not the password", NEWER, PASSWORD, NEWER)
    command("auth", "password", "--password-stdin", code=6)
    command("auth", "password", "--password-stdin")
    assert [roles(server, each) for each in (elsewhere, stored)] == [401, {TENANT: "editor"}]
    assert command("auth", "logout")["loggedOut"]
    assert roles(server, stored) == 401

    typed(made["token"])
    command("auth", "login", "--token", "-")
    command("auth", "logout")
    assert roles(server, made["token"]) == {TENANT: "viewer"}
    command("auth", "login", "--token", "cpu_unknown", code=6)
    assert "token" not in logins_file().read_text(encoding="utf-8")


def test_an_admin_gains_nothing_over_another_tenants_user(server, typed):
    local, user = server.project, add(server)
    theirs = server.client(server.user("admin", tenant=OTHER), f"/api/v1/tenants/{OTHER}")
    path, reset = f"/users/{user['id']}", {"password": NEWER}
    assert theirs.post("/users", json={"name": user["name"].upper(), "role": "admin"}).status_code == 409
    assert theirs.put(f"{path}/password", json=reset).status_code == 404
    assert theirs.put(f"{path}/role", json={"role": "admin"}).status_code == 404
    assert theirs.delete(path).status_code == 404

    # The first tenant's admin knows the password, and would come along.
    joining = ("user", "add", user["name"], "--existing", "--role", "admin", "--tenant", OTHER)
    known_to_the_admin = session(server, user)
    local(*joining, code=9)
    typed(NEWER)
    local("user", "password", user["name"], "--password-stdin")
    local(*joining)
    assert roles(server, known_to_the_admin) == 401
    own = session(server, user, NEWER)
    assert roles(server, own) == {TENANT: "viewer", OTHER: "admin"}

    for admin in (server.api, theirs):
        assert admin.put(f"{path}/password", json=reset).status_code == 403
    made = mint(server, own).json()
    assert roles(server, made["token"]) == {TENANT: "viewer"}
    assert made["id"] not in [each["id"] for each in theirs.get("/tokens").json()]
    assert theirs.delete(f"/tokens/{made['id']}").status_code == 404
    server.api.delete(path).raise_for_status()
    assert [roles(server, each) for each in (made["token"], own)] == [401, {OTHER: "admin"}]
    local("user", "add", user["name"], "--existing")
    assert roles(server, made["token"]) == 401


def test_changes_to_a_user_hold_at_once(server):
    user = add(server, "admin")
    own, path = session(server, user), f"/users/{user['id']}"
    token = mint(server, own).json()["token"]
    assert server.client(token).put(f"{path}/password", json={"password": NEWER}).status_code == 403
    server.api.put(f"{path}/role", json={"role": "viewer"}).raise_for_status()
    assert roles(server, own) == roles(server, token) == {TENANT: "viewer"}
    assert server.api.put(f"{path}/password", json={"password": "short"}).status_code == 400
    server.api.put(f"{path}/password", json={"password": NEWER}).raise_for_status()
    assert roles(server, own) == roles(server, token) == log_in(server, user["name"]).status_code == 401
    own = session(server, user, NEWER)
    server.api.delete(path).raise_for_status()
    assert roles(server, own) == 401
    assert server.api.post("/users", json={"name": user["name"], "role": "viewer"}).json()["user"]["id"] > user["id"]


def test_groups_belong_to_a_membership(server):
    name = f"ana{next(_numbers)}"
    added = server.project("user", "add", name, "--no-password", "--group", "vendas", "--group", "Diretoria")
    path, own = f"/users/{added['user']['id']}/groups", server.client(added["token"], "/api/v1")
    server.project("user", "add", name, "--existing", "--tenant", OTHER, "--group", "filial")
    assert own.get("/auth/me").json()["tenants"][0]["groups"] == added["user"]["groups"] == ["Diretoria", "vendas"]

    assert server.client(added["token"]).put(path, json={"groups": ["rh"]}).status_code == 403
    assert {each["groups"] for each in server.client(added["token"]).get("/users").json()} == {None}
    assert server.api.put(path, json={"groups": ["a,b"]}).json()["error"] == "usage"
    assert server.api.put(path, json={"groups": ["RH", " rh"]}).json()["groups"] == ["rh"]
    entry = server.api.get("/audit").json()[0]
    assert (entry["operation"], entry["subjects"][1]) == ("set_user_groups", "group:RH")
    assert own.get("/auth/me").json()["tenants"][0]["groups"] == ["rh"]

    server.project("user", "groups", name, code=2)
    assert server.project("user", "groups", name, "--none")["user"]["groups"] == []
    assert server.project("user", "list", "--tenant", OTHER)["results"][-1]["groups"] == ["filial"]


def test_the_last_admin_stays(server):
    server.project("tenants", "add", 9)
    admins = [server.client(server.user("admin", tenant=9), "/api/v1/tenants/9") for _each in range(2)]
    ids = [each["id"] for each in admins[0].get("/users").json()]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda api, id: api.put(f"/users/{id}/role", json={"role": "viewer"}), admins, ids))
    assert sorted(each.status_code for each in replies) == [200, 409]
    last = [each.status_code for each in replies].index(409)
    assert "last admin" in admins[last].delete(f"/users/{ids[last]}").json()["cause"]


def test_a_token_makes_none_stronger_or_longer_lived(server):
    user = add(server, "admin")
    own = session(server, user)
    brief = mint(server, own, days=2).json()
    weak = mint(server, brief["token"], role="viewer").json()
    assert weak["expiresWhen"] == brief["expiresWhen"]
    assert mint(server, brief["token"], days=3).status_code == 403
    assert mint(server, weak["token"], role="editor").status_code == 403
    assert server.client(brief["token"]).post("/users", json={"name": "heir", "role": "admin"}).status_code == 403
    assert server.client(weak["token"]).delete(f"/tokens/{brief['id']}").status_code == 404
    listed = server.api.get("/tokens")
    assert "cpu_" not in listed.text
    assert next(each for each in listed.json() if each["id"] == weak["id"])["lastUsedWhen"]
    revoked = server.project("token", "revoke", brief["id"])["revoked"]
    assert [each["id"] for each in revoked] == [brief["id"], weak["id"]]
    assert roles(server, brief["token"]) == roles(server, weak["token"]) == 401

    token = mint(server, own, days=1).json()["token"]
    change(server, tokens.update().filter_by(user_id=user["id"]).values(expires_when=datetime.now(UTC)))
    assert roles(server, token) == roles(server, own) == 401


def test_a_cookie_serves_only_the_servers_own_pages(server):
    browser, user = server.client(None, "/api/v1"), add(server)
    asked, own = {"name": user["name"], "password": PASSWORD, "cookie": True}, {"X-Comporta": "1", "Origin": server.url}
    assert browser.post("/auth/login", json=asked).status_code == 403
    reply = browser.post("/auth/login", json=asked, headers=own)
    assert reply.json()["token"] is None
    assert {"HttpOnly", "SameSite=strict"} == {"HttpOnly", "SameSite=strict", "Secure"} & cookie_parts(reply)
    assert browser.get("/auth/me").json()["tenants"][0]["timezone"] == "America/Sao_Paulo"
    for headers in (
        {"X-Comporta": "1"},
        {"Origin": server.url},
        {**own, "Origin": "http://127.0.0.1:1"},
        {**own, "Sec-Fetch-Site": "same-site"},
    ):
        assert browser.post("/auth/logout", headers=headers).status_code == 403
    token = reply.cookies["comporta_session"]
    assert browser.post("/auth/logout", headers={"X-Comporta": "1", "Sec-Fetch-Site": "same-origin"}).is_success
    assert (dict(browser.cookies), roles(server, token)) == ({}, 401)
    again = browser.post("/auth/logout", headers=own | {"Cookie": f"comporta_session={token}"})
    assert again.is_success
    assert "Max-Age=0" in cookie_parts(again)
    assert "set-cookie" not in browser.post("/auth/logout").raise_for_status().headers
    proxied = {**own, "X-Forwarded-Proto": "https", "Sec-Fetch-Site": "same-origin"}
    assert "Secure" in cookie_parts(browser.post("/auth/login", json=asked, headers=proxied))


def cookie_parts(reply):
    return set(reply.headers["set-cookie"].split("; "))


def test_logins_are_throttled(server):
    name, tries = add(server)["name"], sessions.FOR_BOTH + 2
    with ThreadPoolExecutor(tries) as pool:
        known, unknown = (
            list(pool.map(lambda each: log_in(server, each, "a wrong guess", "192.0.2.7"), [who] * tries))
            for who in (name, "nobody")
        )
    for replies in (known, unknown):
        assert sorted(each.status_code for each in replies) == [401] * sessions.FOR_BOTH + [429] * 2
    assert len({each.text for each in known + unknown if each.status_code == 401}) == 1
    locked = log_in(server, name, address="192.0.2.7")
    assert 0 < int(locked.headers["Retry-After"]) <= 300
    assert log_in(server, name, address="192.0.2.8").is_success
    change(server, login_tries.update().values(tried_when=datetime.now(UTC) - sessions.WINDOW))
    assert log_in(server, name, address="192.0.2.7").is_success

    # The tries that another server of the site has seen.
    with closing(Site(server.project.root / ".lumo")) as site:
        for each in range(sessions.FOR_A_NAME):
            sessions.take_try(site.database, name, f"198.51.100.{each}", usual=False)
        for each in range(sessions.FOR_AN_ADDRESS):
            sessions.take_try(site.database, f"name{each}", "2001:db8::/64", usual=False)
    assert log_in(server, name, address="192.0.2.9").status_code == 429
    assert log_in(server, name, address="192.0.2.7").is_success
    assert log_in(server, "someone", address="2001:db8::17").status_code == 429


def test_an_unknown_name_costs_a_whole_hash():
    assert passwords._DECOY.split("$")[:4] == passwords._hasher.hash(PASSWORD).split("$")[:4]
    with pytest.raises(passwords.VerificationError, match="does not match"):
        passwords._hasher.verify(passwords._DECOY, PASSWORD)


def test_the_audit_log(server):
    user = add(server)
    log_in(server, user["name"], "a wrong guess", "192.0.2.20")
    log_in(server, "typed-my-password-here")
    viewer = server.client(token := session(server, user))
    viewer.get("/resources").raise_for_status()
    viewer.post("/sql", json={"sql": "SELECT 1"}).raise_for_status()
    viewer.post("/sql", json={"sql": "FROM absent"}, headers={"Accept": EVENTS}).raise_for_status()
    viewer.post("/tables/3/truncate")
    viewer.get("/audit")
    server.project("user", "role", user["name"], "editor")
    body = {"nome": "x", "key": "x", "type": "duckdb", "config": {"database": "x"}, "password": "s3cret-of-erp"}
    made = viewer.post("/resources/credential", json={"body": body}).raise_for_status().json()["ref"]

    page = server.api.get("/audit", params={"limit": 3}).json()
    page += server.api.get("/audit", params={"limit": 6, "before": page[-1]["id"]}).json()
    id, name = f"user:{user['id']}", user["name"]
    assert [(each["operation"], each["outcome"], each["sql"] or each["subjects"]) for each in reversed(page)] == [
        ("add_user", "done", [id, f"name:{name}", "role:viewer"]),
        ("log_in", "signed-out", []),
        ("log_in", "done", []),
        ("query_tables", "done", "SELECT 1"),
        ("query_tables", "not-found", "FROM absent"),
        ("truncate_table", "not-allowed", ["table:3"]),
        ("list_audit", "not-allowed", []),
        ("set_user_role", "done", [id, "role:editor"]),
        ("create_resource", "done", [f"credential:{made[1]}"]),
    ]
    assert [(page[at]["user"], page[at]["address"]) for at in (0, 7)] == [(name, "127.0.0.1"), (name, "192.0.2.20")]
    assert page[1]["address"] == "local"
    assert "FROM absent" not in server.project.text("audit", "--tenant", OTHER)
    everything = json.dumps(server.project("audit", "--limit", 1000)) + server.log
    assert not re.search(f"typed-my|wrong guess|s3cret|{PASSWORD}|{token}", everything)


def test_callers_without_access_cannot_fill_the_audit_log(server, typed):
    typed(NEWER)
    user = add(server)
    server.project("user", "password", user["name"], "--password-stdin")
    ended, removed = session(server, add(server)), session(server, user, NEWER)
    server.client(ended, "/api/v1").post("/auth/logout").raise_for_status()
    server.project("user", "add", user["name"], "--existing", "--tenant", OTHER)
    server.api.delete(f"/users/{user['id']}").raise_for_status()
    for token, status in ((ended, 401), (removed, 403)):
        api = server.client(token)
        api.headers["X-Forwarded-For"] = "192.0.2.30"
        for id in range(1, 11):
            assert {api.get(f"/runs/{id}").status_code, api.post(f"/tables/{id}/truncate").status_code} == {status}

    def entries():
        found = server.api.get("/audit", params={"limit": 1000}).json()
        return [(e["operation"], e["user"], e["outcome"], e["subjects"]) for e in found if e["address"] == "192.0.2.30"]

    assert len(entries()) == 2
    subjects = ["count:20", "tried:show_run", "tried:truncate_table"]
    folded = [("turned_away", user["name"], "not-allowed", subjects), ("turned_away", None, "signed-out", subjects)]
    wait_until(lambda: entries() == folded)


def test_the_audit_log_is_filtered(server):
    # São Paulo is three hours behind UTC.
    made = [
        ("2001-03-01T02:59:59", "Ana", "start_run", "done", ["flow:21"]),
        ("2001-03-01T03:00:00", "Ana", "start_run", "not-allowed", ["flow:2"]),
        ("2001-03-02T02:59:59", "bia", "deploy_resources", "started", ["table:1", "update:flow:2"]),
        ("2001-03-02T03:00:00", None, "put_file", "failed", ["file:preço_1%.csv", "group:subflow"]),
        ("2002-01-01T12:00:00", "eva", "turned_away", "not-allowed", ["count:2", "tried:start_run"]),
    ]
    for place, (at, user, operation, outcome, subjects) in enumerate(made):
        entry = {"user_name": user, "operation": operation, "outcome": outcome, "subjects": subjects}
        at = datetime.fromisoformat(f"{at}Z")
        change(server, audit_entries.insert().values(tenant_id=TENANT, made_when=at, address=str(place), **entry))

    def found(**filters):
        filters = {"until": "2001-12-31"} | filters
        entries = server.api.get("/audit", params=filters).raise_for_status().json()
        flags = [part for name, value in filters.items() for part in (f"--{name}", value)]
        assert server.project("audit", *flags)["results"] == entries
        return "".join(each["address"] for each in entries)

    assert found(since="0001-01-01") == "3210"
    assert found(since="2001-03-01", until="2001-03-01") == "21"
    assert found(user="ANA") == "10"
    assert found(operation="start_run", outcome="done") == "0"
    assert found(operation="start_run", until="2002-01-01") == "410"
    assert found(outcome="error") == "31"
    assert found(subject="flow:2") == "21"
    assert found(subject="flow") == "210"
    assert found(subject="file:preço_1%.csv") == "3"
    assert found(subject="flow:%") == found(subject="flow:_") == ""
    assert server.api.get("/audit", params={"until": "9999-12-31"}).is_success
    server.project("audit", "--since", "2001-03-02", "--until", "2001-03-01", code=2)
    assert "before the first" in server.project.errors
    server.project("audit", "--since", "ontem", code=2)
    assert "--since is no date" in server.project.errors


def test_the_first_admin_comes_from_the_printed_link(offline):
    # The link is printed only where the web app is built.
    built = "import comporta.server.pages as p, comporta.cli.main as m; p.lacking_app = lambda: None; m.comporta()"
    server = Server(offline, "--jobs", 0, program=["-c", built])
    offline("user", "remove", offline("user", "list")["results"][0]["name"])
    with server:
        until = time.monotonic() + 60
        while not (link := re.search(rf"{server.url}/#setup=(\S+)\n", server.log)):
            assert time.monotonic() < until, server.log
            time.sleep(0.05)
        api, asked = server.client(None, "/api/v1"), {"code": link[1], "name": "ana", "password": PASSWORD}
        assert api.post("/auth/setup", json={**asked, "code": "cpi_guess"}).status_code == 403
        assert api.post("/auth/setup", json={**asked, "password": "short"}).status_code == 400
        assert roles(server, api.post("/auth/setup", json=asked).json()["token"]) == {TENANT: "admin"}
        assert api.post("/auth/setup", json={**asked, "name": "bia"}).status_code == 403
    stored = b"".join(path.read_bytes() for path in (offline.root / ".lumo").glob("catalog.sqlite*"))
    assert b"$argon2id$" in stored
    assert not re.search(rb"cp[isu]_[\w-]{43}|" + PASSWORD.encode(), stored)


def test_a_newer_file_of_logins_is_refused_and_kept(offline):
    logins_file().parent.mkdir()
    logins_file().write_text(text := '{"version": 2, "hosts": []}')
    offline("auth", "logout", "--server", "http://127.0.0.1:1", code=9)
    assert "newer Comporta" in offline.errors
    assert logins_file().read_text() == text


def test_tenants_and_users_on_the_servers_machine(offline, typed):
    assert offline("tenants", "add", OTHER, "--timezone", "UTC")["builtInAgent"] is False
    offline("tenants", "add", OTHER, code=9)
    assert [each["builtInAgent"] for each in offline("tenants", "list")["results"]] == [True, False]
    assert offline("user", "add", "robô", "--no-password", "--tenant", OTHER)["token"].startswith("cpu_")
    assert offline("user", "list")["results"] == []
    offline("user", "list", "--tenant", 99, code=5)
    offline("user", "add", "two words", "--no-password", code=2)
    offline("token", "new", "--name", "ci", "--tenant", OTHER, code=2)
    offline("token", "new", "--name", "ci", "--user", "robo", "--tenant", OTHER, code=5)
    assert "Did you mean robô?" in offline.errors
    offline("token", "new", "--name", "ci", "--user", "robô", "--role", "admin", "--tenant", OTHER, code=6)
    printed = offline.text("token", "new", "--name", "nightly", "--user", "robô", "--days", 1, "--tenant", OTHER)
    assert re.fullmatch(r"cpu_\S+\n", printed)
    assert "nightly" in offline.text("token", "list", "--tenant", OTHER)
    offline("auth", "login", "--server", "http://etl.invalid", "--user", "ana", code=2)
    assert "plain http" in offline.errors
