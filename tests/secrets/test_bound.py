"""A secret with `hosts` reaches those, and nothing else."""

from urllib.parse import quote

import pytest

from comporta.http_client import client
from tests.http.server import Answer, Server
from tests.support.project import Project, node
from tests.support.server import serving

SECRET = "Zq7xW9kPv2/Lm4"


@pytest.fixture(scope="module")
def servers():
    """The first is the secret's host. It redirects to what its query's `to` says, and links on to its `next`."""

    def respond(request):
        if "to" in request.query:
            return Answer(b"", 302, {"Location": request.query["to"]})
        if request.path == "/token":
            return {"access_token": "Jx8Kq2Vb77"}
        return Answer([{"path": request.target}], headers={"Link": f'<{request.query.get("next")}>; rel="next"'})

    pair = Server(respond), Server([{"id": 2}])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        patch.setattr(client, "FIRST_WAIT", 0.002)
        yield pair
    for server in pair:
        server.stop()


@pytest.fixture(scope="module")
def bound(tmp_path_factory, servers):
    project = Project(tmp_path_factory.mktemp("bound") / "workspace")
    own, other = servers
    secret = {"key": "KEY", "value": SECRET, "is_secret": True, "hosts": [own.url.removeprefix("http://")]}
    project.save("variables", items=[secret, {"key": "OWN", "value": own.url}, {"key": "OTHER", "value": other.url}])
    project.ready("SELECT 1 AS id")
    return project


@pytest.fixture(autouse=True)
def _fresh(servers):
    for server in servers:
        server.requests.clear()


def preview(project, *nodes, flags=(), code=0, **body):
    project.flow(list(nodes), **body)
    project("push")
    shown = project("flow", "preview-node", "flow:1", "--node", nodes[-1]["internalId"], *flags, code=code)
    assert SECRET[:6] not in f"{shown}{project.errors}"
    return shown["rows"] if code == 0 else project.errors


def http(url, *inputs, **options):
    return node("api", "HTTPRequest", *inputs, URL=url, **options)


BEARER = {"Type": "bearer", "Token": "{KEY}"}
OAUTH = {"Type": "oauth2", "ClientID": "ana", "ClientSecret": "{KEY}"}


def test_it_reaches_its_host_in_every_part_of_a_request(bound, servers):
    options = {"Query": {"k": "{KEY}"}, "Headers": {"X-K": "{KEY:raw}"}, "Body": {"k": "{KEY}"}, "Auth": BEARER}
    assert preview(bound, http("{OWN}/{KEY}", **options)) == [{"PATH": "/***?k=***"}]
    [sent] = servers[0].requests
    assert sent.path == "/" + quote(SECRET, safe="")
    assert {sent.query["k"], sent.headers["X-K"], sent.json["k"], sent.headers["Authorization"][7:]} == {SECRET}


def test_no_request_takes_it_elsewhere(bound, servers):
    own, other = servers
    moved = node("set", "PythonConfigurator", Script="variables['OWN'] = OTHER")
    loop = {"Name": "url", "Values": [other.url]}
    for nodes, how in [
        ([http("{OTHER}/{KEY:raw}")], {}),
        ([http("{OTHER}", Query={"k": ["{KEY}"]})], {}),
        ([http("{OTHER}", Headers={"X-K": "{KEY}"})], {}),
        ([http("{OTHER}", Body="k={KEY}")], {}),
        ([http("{OWN}", Auth=OAUTH | {"URL": "{OTHER}"})], {}),
        ([http("{OTHER}", Auth=OAUTH | {"URL": "{OWN}/token"})], {}),
        ([http("${url}", Auth=BEARER, Loop=loop)], {}),
        ([http("{OWN}", Auth=BEARER)], {"flags": ["--var", f"OWN={other.url}"]}),
        ([http("{OWN}", Auth=BEARER)], {"development_variables": [{"key": "OWN", "value": other.url}]}),
        ([moved, http("{OWN}", Auth=BEARER)], {}),
    ]:
        assert "the secret KEY may be sent only to 127.0.0.1:" in preview(bound, *nodes, code=9, **how)
    assert "Host header" in preview(bound, http("{OWN}", Auth=BEARER, Headers={"Host": "a.example"}), code=9)
    assert own.requests + other.requests == []


def test_a_redirect_or_a_link_does_not_take_it_along(bound, servers):
    other = servers[1]
    for name, paging in (("to", None), ("next", {"Type": "next_link"})):
        preview(bound, http("{OWN}/?" + name + "={OTHER}/{KEY}", Pagination=paging), code=9)
        encoded = "{OWN}/?" + name + "={OTHER}/?k={KEY}"
        preview(bound, http(encoded, Pagination=paging), code=9)
    assert other.requests == []
    assert preview(bound, http("{OWN}/?to={OTHER}", Auth=BEARER)) == [{"ID": 2}]
    assert "Authorization" not in other.requests[0].headers


def test_any_other_use_is_an_error(bound, servers):
    lakehouse = {"column": "ID", "op": "eq", "value": {"var": "KEY"}}
    for used in [
        node("n", "PythonProcessor", Script="print(KEY)"),
        node("n", "PythonConfigurator", Script="variables['COPY'] = KEY"),
        bound.query("SELECT '{KEY:raw}' AS id"),
        node("n", "ExtractStaticCSV", Content="a\n{KEY}"),
        node("n", "ExtractStaticCSV", Path="{KEY}.csv"),
        node("n", "ExtractLakehouse", TableID=1, Filter=lakehouse),
        http("{OWN}", DataPath="{KEY}"),
        http("{OWN}/${v}", Loop={"Name": "v", "Values": "{KEY}"}),
        node("n", "ExtractPostgreSQL", Credential="postgresql://etl@127.0.0.1:1/{KEY}", SQL="SELECT 1"),
    ]:
        nodes = [used, bound.query("SELECT 1 AS id")] if used["kind"] == "PythonConfigurator" else [used]
        assert "the secret KEY is bound to 127.0.0.1:" in preview(bound, *nodes, code=9)
    assert servers[0].requests == []


def test_no_error_quotes_a_part_of_it(bound):
    paging = {"Type": "page", "Start": 1, "In": "body"}
    assert "not JSON." in preview(bound, http("{OWN}", Body='{"a": {KEY:raw}}', Pagination=paging), code=9)
    for length in (268, 272):
        assert "/…" in preview(bound, http("{OWN}/" + "x" * length + "{KEY}", DataPath="absent"), code=9)


def test_a_script_is_not_given_it(bound):
    script = "variables['NAMES'] = ' '.join(name for name in globals() if name in ('K' + 'EY', 'OWN'))"
    reads = bound.query("SELECT '{NAMES}' AS names")
    assert preview(bound, node("set", "PythonConfigurator", Script=script), reads) == [{"NAMES": "OWN"}]


def test_it_may_be_a_connection_url_or_its_password(tmp_path, erp):
    project, config = Project(tmp_path / "workspace", erp), erp.config
    address = f"{config['hostname']}:{config['port']}"
    url = f"postgresql://{config['username']}:{{KEY}}@{address}/{config['database']}"
    values = {"KEY": "pw-Xq81Lm02", "URL": url.replace("{KEY}", "pw-Xq81Lm02")}
    items = [{"key": key, "value": value, "is_secret": True, "hosts": [address]} for key, value in values.items()]
    project.save("variables", items=items)
    project.table()

    def reads(credential):
        return node("n", "ExtractPostgreSQL", Credential=credential, SQL="SELECT 1 AS id", CredentialColumn="DB")

    for credential in ("var-URL", "{URL}", url):
        [row] = preview(project, reads(credential))
        assert row == {"ID": 1, "DB": f"postgresql://{address}/{config['database']}"}
    project.run()
    assert project.ids() == [1]
    for credential in ("{URL}?port=1", url.replace(address, "127.0.0.1:1")):
        assert "may be sent only to" in preview(project, reads(credential), code=9)


def test_it_may_be_the_key_of_a_model_at_its_host(bound, servers):
    def asks(base):
        options = {"Prompt": "Read.", "Columns": ["ID"], "Fields": [{"Name": "A"}]}
        credential = "llm://:{KEY}@?model=m&base_url=" + base
        return bound.query("SELECT 1 AS id"), node("ai", "AIExtract", "source", Credential=credential, **options)

    assert "may be sent only to" in preview(bound, *asks("{OTHER}"), code=9)
    assert "not a chat completion" in preview(bound, *asks("{OWN}"), code=9)
    assert [[each.headers["Authorization"] for each in server.requests] for server in servers] == [
        [f"Bearer {SECRET}"],
        [],
    ]


def test_the_machines_own_logins_are_not_sent(bound, servers, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login ana password of-the-machine\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    preview(bound, http("{OTHER}"))
    assert "Authorization" not in servers[1].requests[0].headers


def test_on_a_server_it_is_as_bound_and_no_value_for_one_run_is_stored(bound, servers, tmp_path, monkeypatch):
    own, other = servers
    with serving(bound, monkeypatch):
        assert "may be sent only to" in preview(bound, http("{OTHER}", Auth=BEARER), code=9)
        assert "may not read" in preview(bound, http("{OWN}", CAFile=str(tmp_path / "ca.pem")), code=9)
        assert preview(bound, http("{OWN}/{KEY}")) == [{"PATH": "/***"}]
        record = bound.run(None, "--dry-run", "--accept", "more-pages", "--var", "KEY=Hb3nT8-given-c5")
        assert record["samples"][0]["rows"] == [{"PATH": "/***"}]
        stored = b"".join(file.read_bytes() for file in bound.root.glob(".lumo/catalog.sqlite*"))
    assert (own.requests[-1].path, other.requests) == ("/Hb3nT8-given-c5", [])
    assert b"Hb3nT8" not in stored
