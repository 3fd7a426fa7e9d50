"""What only an admin sets: `password_env`, a secret's hosts, and the alert URLs in which a secret expands."""

from contextlib import closing

import apprise
import pytest
import requests

from comporta.catalog.alerts import Alert
from comporta.catalog.site import Site
from comporta.model.refs import VARIABLES, Ref
from comporta.model.secrets import endpoint
from comporta.tenant.alerts.announce import announce
from comporta.tenant.alerts.delivery import try_alert
from comporta.tenant.alerts.services import endpoint_of, settings_of
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT, Project, node, sink
from tests.support.receivers import Webhook
from tests.support.server import Server
from tests.support.source import wait_until

PASSWORD, TOKEN = "password-of-the-erp", "token-of-the-hook"
ERP = {"nome": "pg", "key": "pg", "type": "postgresql"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rules") / "site")
    project.table()
    project("push")
    project("tenants", "add", 8, "--built-in-agent")
    with Server(project, "--allow-env", "ERP_PASSWORD", env={"ERP_PASSWORD": PASSWORD}) as running:
        running.editor = running.client(running.user("editor"))
        running.other = running.client(running.user("admin", tenant=8), "/api/v1/tenants/8")
        with closing(Site(project.root / ".lumo")) as site:
            running.tenant = TenantStates(site, project.root).get(TENANT)
            yield running


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


def credential(port=1, **body):
    return ERP | {"config": {"hostname": "127.0.0.1", "port": port, "database": "erp", "username": "etl"}} | body


def save(api, kind, id, body):
    """Gives the errors, and the notices about approval."""
    stored = {tuple(each["ref"]): each["version"] for each in api.get("/resources").json()}
    change = {"ref": [kind, id], "body": body, "baseVersion": stored.get((kind, id))}
    reply = api.post("/changes", json={"changes": [change], "accept": ["breaks-flows"]})
    found = [each for each in reply.json()["findings"] if each["severity"] == "error" or "approv" in each["code"]]
    assert reply.is_success or found, reply.text
    return " ".join(each["message"] for each in found)


def variables(api, *items):
    return save(api, "variables", 0, {"items": list(items)})


def secret(key, value=None, **item):
    return {"key": key, "is_secret": True, "value": value, **item}


def env_value(api, name):
    nodes = [node("n", "SQLProcessor", SQL=f"SELECT length('{{ENV_{name}}}') AS N"), sink("n")]
    graph = {"Processors": nodes, "Connections": [{"from": "n", "to": "sink"}]}
    body = {"nome": "f", "load_type": "Total", "nodes": graph}
    return int(api.post("/previews", json={"flowId": 1, "node": "n", "body": body}).json()["rows"][0]["N"])


@pytest.mark.parametrize("name", ["COMPORTA_SMTP_URL", "comporta_secret_key", "Aws_Secret_Access_Key", "pgpassword"])
def test_not_even_an_admin_names_a_setting_of_the_server(server, name):
    assert f"cannot name {name}" in save(server.api, "credential", 2, credential(password_env=name))


def test_a_setting_that_was_named_earlier_is_refused_when_it_is_used(server, hook):
    old = credential(hook.server_port, key="old", password_env="Comporta_X")
    server.tenant.catalog.resources.write({Ref("credential", 3): old}, {})
    assert "cannot name Comporta_X" in server.editor.post("/credentials/3/inspect", json={}).json()["cause"]
    server.project("credential", "test", "credential:3", code=9)
    assert "cannot name Comporta_X" in server.project.errors
    server.api.delete("/resources/credential/3").raise_for_status()


def test_pgpassword_is_ordinary_in_a_workspace_unless_its_catalog_is_in_postgresql(tmp_path, catalog):
    project = Project(tmp_path / "own", catalog=catalog)
    project.save("credential", 2, **credential(password_env="comporta_catalog"))
    assert "cannot name comporta_catalog" in project.issues(code=8)[0]["message"]
    project.save("credential", 2, **credential(password_env="PGPASSWORD"))
    project("push", code=8 if catalog else 0)


def test_a_remote_agent_may_read_its_own_pgpassword(server):
    agent = server.api.post("/resources/agent", json={"body": {"nome": "far"}}).json()["ref"][1]
    server.api.post(f"/agents/{agent}/token").raise_for_status()
    assert not save(server.api, "credential", 4, credential(key="far", password_env="PGPASSWORD", agentId=agent))


def test_password_env_is_an_admins_and_one_tenants_and_stays_hidden_until_an_admin_drops_it(server):
    admin, editor, named = server.api, server.editor, {"password_env": "ERP_PASSWORD"}
    assert "only an admin sets password_env" in save(editor, "credential", 2, credential(**named))
    assert "only an admin sets" in editor.post("/resources/credential", json={"body": credential(**named)}).text
    assert not save(admin, "credential", 2, credential(**named))
    assert not save(editor, "credential", 2, credential(retries=0, **named))
    assert "only an admin sets" in save(editor, "credential", 2, credential(password_env="OTHER"))
    assert "another destination" in save(editor, "credential", 2, credential(port=2, **named))
    assert "another tenant" in save(server.other, "credential", 2, credential(password_env="erp_password"))
    save(server.other, "table", 1, {"nome": "t"})
    assert env_value(server.other, "ERP_PASSWORD") == len("{ENV_ERP_PASSWORD}")

    assert not save(editor, "credential", 2, credential(port=2))
    assert env_value(editor, "ERP_PASSWORD") == len("{ENV_ERP_PASSWORD}")
    save(admin, "credential", 2, credential(**named))
    save(admin, "credential", 2, credential())
    assert env_value(editor, "ERP_PASSWORD") == len(PASSWORD)


def test_an_editor_never_ends_with_a_bound_secret_unbound(server):
    editor, bound = server.editor, {"hosts": ["api.example.com"]}
    assert "only an admin" in variables(editor, secret("KEY", TOKEN, **bound))
    assert not variables(server.api, secret("KEY", TOKEN, **bound))
    for item in (secret("KEY"), secret("KEY", "new"), secret("KEY", hosts=["*.example.com"]), secret("NEW", **bound)):
        assert "only an admin sets, changes or lifts" in variables(editor, item)
    assert "only a secret can have" in variables(editor, {"key": "KEY", **bound})
    assert "only an admin" in variables(editor, {"key": "KEY"})
    assert not variables(editor, secret("KEY", description="Of the API", **bound))
    assert server.tenant.catalog.resources.secrets(VARIABLES) == {"KEY": TOKEN}
    assert not variables(editor, secret("RENAMED"))
    assert not variables(editor, secret("KEY"))
    assert server.tenant.catalog.resources.secrets(VARIABLES) == {}


def tried(server, id):
    """The problem of each of the schedule's URLs."""
    return [each.problem for each in try_alert(server.tenant, id, [])]


def approve(server, ref):
    project = server.project
    project("approve", ref, "--digest", project("approve", ref, code=2)["digest"])


def test_a_secret_does_not_expand_in_an_editors_alert_url_and_the_alert_says_why(server, hook):
    variables(server.api, secret("KEY", TOKEN), {"key": "PLAIN", "value": "plain"})
    urls = [f"{hook.url}/{{KEY}}", f"{hook.url}/{{PLAIN}}"]
    notice = save(server.editor, "schedule", 1, {"nome": "s", "notify": urls})
    assert notice.startswith("notify[0] names a secret variable")
    assert notice.endswith("it gets no alert. An admin approves it with: comporta approve schedule:1")
    assert save(server.api, "schedule", 1, {"nome": "s", "notify": [*urls, f"{hook.url}/own/{{KEY}}"]}) == notice

    announce(server.tenant, Alert("one", "failed", "It failed", "Why", 1))
    wait_until(lambda: notice in server.log and len(hook.received) == 2)
    [held, *_sent] = server.project("alert", "list")["results"][0]["deliveries"]
    assert (held["status"], held["problem"]) == ("pending", notice)
    assert server.project("alert", "test", "schedule:1", code=9)["results"][0]["problem"] == notice
    assert {path for path, _body in hook.received} == {"/plain", f"/own/{TOKEN}"}

    approve(server, "schedule:1")
    assert tried(server, 1) == [None] * 3
    assert hook.at(f"/{TOKEN}")
    assert server.api.get("/audit").json()[0]["subjects"] == ["schedule:1", "version:2", "alert:notify[0]"]
    # A lone secret may be renewed, and a URL that an admin gave up does not come back.
    assert not variables(server.editor, secret("KEY", "renewed"), {"key": "PLAIN", "value": "plain"})
    assert tried(server, 1) == [None] * 3
    save(server.api, "schedule", 1, {"nome": "s"})
    assert save(server.editor, "schedule", 1, {"nome": "s", "notify": urls}) == notice


@pytest.mark.parametrize("is_secret", [False, True])
def test_an_editor_cannot_redirect_an_approved_url_through_another_variable(server, hook, is_secret):
    def place(path):
        return {"key": "HOOK", "value": f"{hook.url}/{path}", "is_secret": is_secret}

    variables(server.api, place("right"), secret("KEY", TOKEN))
    assert not save(server.api, "schedule", 2, {"nome": "s", "notify": ["{HOOK}/{KEY}"]})
    assert tried(server, 2) == [None]
    assert "the value of HOOK" in variables(server.editor, place("wrong"), secret("KEY"))
    assert "the value of HOOK" in save(server.api, "schedule", 2, {"nome": "s", "notify": ["{HOOK}/b/{KEY}"]})
    assert "the value of HOOK" in tried(server, 2)[0]
    [shown] = server.project("approve", "schedule:2", code=2)["texts"]
    assert shown["text"] == (None if is_secret else f"{hook.url}/wrong")
    assert not variables(server.api, place("moved"), secret("KEY"))
    assert tried(server, 2) == [None]
    assert [path for path, _body in hook.received] == [f"/right/{TOKEN}", f"/moved/b/{TOKEN}"]


def test_a_password_typed_into_a_plain_variable_counts_as_a_secret(server, hook):
    variables(server.api, {"key": "HOOK", "value": hook.url.replace("://", f"://etl:{TOKEN}@")})
    save(server.api, "schedule", 5, {"nome": "s", "notify": ["{HOOK}"]})
    assert "notify[1]" in save(
        server.editor, "schedule", 5, {"nome": "s", "notify": ["{HOOK}", f"{hook.url}/{{HOOK}}"]}
    )
    assert [bool(problem) for problem in tried(server, 5)] == [False, True]
    assert [path for path, _body in hook.received] == ["/"]


def test_a_bound_secret_goes_only_to_its_hosts_even_in_an_admins_url(server, hook):
    with Webhook() as other:
        variables(server.api, secret("KEY", TOKEN, hosts=[f"127.0.0.1:{hook.server_port}"]))
        by_mail = (
            f"mailto://etl:{{KEY}}@127.0.0.1:{hook.server_port}?smtp=127.0.0.1&from=b@example.com&to=a@example.com"
        )
        save(
            server.api, "schedule", 3, {"nome": "s", "notify": [f"{hook.url}/{{KEY}}", f"{other.url}/{{KEY}}", by_mail]}
        )
        allowed, elsewhere, unknown = tried(server, 3)
    assert (allowed, len(hook.received), other.received) == (None, 1, [])
    assert "KEY may be sent only to 127.0.0.1:" in elsewhere
    assert "not known to which host" in unknown


@pytest.mark.parametrize(
    "url",
    [
        *("slack://T1/B2/C3/#etl", "slack://T1/B2/C3/#etl?mode=gov-hook", "slack://xoxb-1234-1234-abc124/#etl"),
        *(f"discord://1234/{'a' * 64}", "tgram://123456789:abcdefg_hijklmnop/12", "gchat://space/key/token"),
        *(f"pover://{'u' * 30}@{'t' * 30}", "workflows://teams.example.com:8443/flow/signature"),
        *("gotifys://push.example.com/token", f"mmost://chat.example.com/{'a' * 26}", "forms://a.example.com/x"),
        "xml://a.example.com:81/x",
    ],
)
def test_the_host_of_a_service_is_the_one_that_apprise_calls(url, monkeypatch):
    def send(_session, request, **_options):
        called.add(endpoint(request.url))
        raise requests.ConnectionError

    called = set()
    monkeypatch.setattr(requests.Session, "send", send)
    service = apprise.Apprise.instantiate(settings_of(url, trusted=False))
    service.send("It failed")
    assert called == {endpoint_of(service)}


def test_an_alerts_url_gets_neither_the_servers_environment_nor_its_netrc(server, hook, tmp_path, monkeypatch):
    def send(session, request, **options):
        logins.append(request.headers.get("Authorization"))
        return usual(session, request, **options)

    logins, usual = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", send)
    (tmp_path / "netrc").write_text("default login server password own")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("COMPORTA_NOTIFY", hook.url)
    save(server.editor, "schedule", 4, {"nome": "s", "notify": [f"{hook.url}/{{ENV_PATH}}", hook.url]})
    assert "no variable of the tenant" in tried(server, 4)[0]
    assert tried(server, None) == [None]
    assert logins == [None, "Basic c2VydmVyOm93bg=="]
