"""A password or a token that is typed into a node is stored as a secret, and goes only where the node led."""

import re
import sqlite3
import uuid
from base64 import b64encode
from contextlib import closing

import pytest

from tests.http import conftest
from tests.support.agent import Agent, PlayedAgent, ended
from tests.support.project import Project, node, warned
from tests.support.server import serving

serve = conftest.serve
SECRET = "typed-4711"
BEARER = {"Type": "bearer", "Token": SECRET}
ELSEWHERE = "was given for another address or use"


@pytest.fixture
def api(serve):
    return serve(lambda request: {"access_token": "granted"} if request.path == "/login" else [{"id": 1}])


@pytest.fixture
def other(serve):
    yield (server := serve([{"id": 2}]))
    assert server.requests == []


def http(**options):
    return node("api", "HTTPRequest", **options)


def holding(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def codes(project):
    return set(re.findall(r"secret-[a-z-]+", project.text("push") + project.errors))


def basic(login):
    return "Basic " + b64encode(login.encode()).decode()


def reference(project):
    return re.search(r"\{SECRET_\w+\}", project.path("flow").read_text())[0]


def test_each_kind_leaves_the_files_and_the_catalog_and_is_sent_as_it_was_typed(offline, api):
    odd, host = f'{SECRET} %2F+/&"é', api.url.removeprefix("http://")
    login = {"Type": "login", "URL": f"{api.url}/login", "TokenPath": "access_token"}
    cases = [
        {"Auth": BEARER},
        {"Auth": {"Type": "basic", "Username": "etl", "Password": odd}},
        {"Auth": {"Type": "oauth2", "URL": f"{api.url}/login", "ClientID": "id", "ClientSecret": odd}},
        {"Auth": {**login, "Body": {"user": "etl", "senha": odd, "app_key": 38333295000}}},
        {"Headers": {"Authorization": f"Token {SECRET}", "Cookie": f"a={SECRET}xy123456; b={{N}}", "X-Key": "{N}"}},
        {"URL": f"http://etl:{SECRET}%40x@{host}/a?n={{N}}&api_key={SECRET}%2F"},
        {"Query": {"token": odd, "max_tokens": 100}, "Body": f'{{"password": "{SECRET}\\n", "n": {{N}}}}'},
        {"Body": f"user=etl&senha={SECRET}%20"},
        {"Auth": {"Type": "basic", "Username": "etl", "Password": f"k9#{{P}}{SECRET}"}},
        {"Body": f'{{"senha": 38333295000, "db": "postgresql://etl:{SECRET}@db/erp"}}'},
        {"URL": "{SHOP}/a"},
        {"URL": "{OWN}/a"},
    ]
    offline.save("variables", items=[{"key": "SHOP", "value": f"http://shop:{SECRET}@{host}"}])
    own = [{"key": "N", "value": 7}, {"key": "OWN", "value": f"http://own:{SECRET}@{host}"}]
    nodes = [node(f"n{index}", "HTTPRequest", **{"URL": api.url} | case) for index, case in enumerate(cases)]
    nodes.append(node("all", "Union", *(each["internalId"] for each in nodes)))
    offline.table()
    offline.flow(nodes, development_variables=own)
    offline.edit("flow", "Type: bearer", "Type: bearer  # ask Bia")
    typed = offline.path("flow").read_bytes()

    def sent():
        found = [(each.target, sorted(each.headers.items()), each.body) for each in api.requests]
        api.requests.clear()
        return sorted(found)

    said = offline.text("push")
    assert "secret-" not in said + offline.errors
    for place in ("flow:1: stored n0 Auth.Token", "n5 URL (api_key)", "OWN (password)", "variables: stored SHOP"):
        assert place in said
    assert holding(offline.root) == []
    stored = offline.path("flow").read_text(encoding="utf-8")
    assert all(kept in stored for kept in ("# ask Bia", "max_tokens: 100", "X-Key: '{N}'", "Token {SECRET_"))
    assert "38333295000" not in stored
    assert not offline.issues()
    assert offline.run()["status"] == "succeeded"
    assert holding(offline.root) == []
    by_references = sent()
    assert all(each in str(by_references) for each in (basic(f"shop:{SECRET}"), '"app_key":38333295000'))

    # A preview of the file sends the text itself.
    offline.path("flow").write_bytes(typed)
    offline("flow", "run-node", "flow:1", "--node", "all")
    assert sent() == by_references
    assert SECRET not in offline.text("diff", "flow:1", code=1)
    assert "would store n0 Auth.Token as a secret" in offline.text("push", "--dry-run")
    offline("push")
    assert offline.path("flow").read_text(encoding="utf-8") == stored
    # So does a checkout that never pushed, whose file was committed with the text.
    offline.path("flow").write_bytes(typed)
    (offline.root / ".lumo/sync.json").unlink()
    offline("push")
    assert (offline("info", "flow:1")["payload"]["version"], holding(offline.root)) == (1, [])


def test_no_edit_and_no_variable_sends_it_elsewhere(offline, api, other):
    def variables(url):
        offline.save("variables", items=[{"key": "API", "value": url}])

    variables(api.url)
    offline.ready([http(URL="{API}/a", Auth=BEARER)])
    auth = {"Type": "bearer", "Token": reference(offline)}
    variables(other.url)
    assert codes(offline) == {"secret-dropped"}
    assert f"It was given for {api.url}." in offline.run(code=9)["message"]
    variables(api.url)
    steering = node("set", "PythonConfigurator", Script=f"variables['A' + 'PI'] = '{other.url}'")
    loop = {"Name": "API", "Values": [other.url.removeprefix("http://") + "/"]}
    for nodes in (
        [http(URL=other.url, Auth=auth)],
        [http(URL=api.url, Auth=auth, CAFile="mine.pem")],
        [http(URL=api.url, Auth=auth, Headers={"Host": "other.test"})],
        [http(URL=api.url, Query={"echo": auth["Token"]})],
        [http(URL=api.url.replace("//", "//${API:raw}@"), Auth=auth, Loop=loop)],
        [node("sql", "ExtractDuckDB", Credential="erp", SQL=f"SELECT '{auth['Token']}' AS id")],
    ):
        offline.flow(nodes)
        assert codes(offline) == {"secret-dropped"}, nodes
        assert ELSEWHERE in offline.run(code=9)["message"]
    # A null prints as nothing, whatever its format.
    masked = f"http://{{NIL:@{api.url.removeprefix('http://')}/}}{other.url.removeprefix('http://')}/x"
    offline.flow([http(URL=masked, Auth=auth)], development_variables=[{"key": "NIL", "value": None}])
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]
    offline.flow([steering, http(URL="{API}/a", Auth=auth)])
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]
    assert api.requests == []

    offline.flow([node("renamed", "HTTPRequest", URL=f"{api.url}/b", Auth=auth)])
    assert codes(offline) == set()
    offline.run(flow=offline("clone", "flow:1")["resource"]["id"])
    assert [each.headers["Authorization"] for each in api.requests] == [f"Bearer {SECRET}"]


def test_a_host_that_a_configurator_sets_holds_while_the_configurator_does(offline, api, other):
    script = f"variables['API'] = '{api.url}'"
    offline.ready([node("set", "PythonConfigurator", Script=script), http(URL="{API}/a", Auth=BEARER)])
    offline.edit("flow", "{API}/a", "{API}/b")
    assert codes(offline) == set()
    offline.run()
    assert [(each.path, each.headers["Authorization"]) for each in api.requests] == [("/b", f"Bearer {SECRET}")]
    offline.edit("flow", api.url, other.url)
    assert codes(offline) == {"secret-dropped"}
    assert ELSEWHERE in offline.run(code=9)["message"]


def test_a_connection_url_keeps_its_place_and_its_tls(project, erp, other):
    user = f"etl_{uuid.uuid4().hex}"
    erp(f"CREATE ROLE {user} LOGIN PASSWORD '{SECRET}@/x'")
    url = erp.url.replace("postgres@", f"{user}:{SECRET}@/x@")
    project.save("variables", items=[{"key": "DB", "value": "erp", "agent_overrides": [{"tokenId": 1, "value": url}]}])
    nodes = [
        node(f"n{index}", "ExtractPostgreSQL", Credential=each, SQL="SELECT current_user AS id")
        for index, each in enumerate([url, "var-DB", "var-OWN"])
    ]
    nodes.append(node("all", "Union", "n0", "n1", "n2"))
    project.ready(nodes, development_variables=[{"key": "OWN", "value": url}])
    assert (project.run()["status"], project.ids(), holding(project.root)) == ("succeeded", [user] * 3, [])
    stored = project("info", "flow:1")["payload"]["development_variables"]
    weaker = f"OWN={stored[0]['value']}?sslmode=disable"
    assert ELSEWHERE in project.run(None, "--var", weaker, code=9)["message"]

    project.flow([http(URL=other.url, Query={"a": "{OWN}"})], development_variables=stored)
    assert codes(project) == {"secret-dropped"}
    assert ELSEWHERE in project.run(code=9)["message"]
    project.flow("SELECT '{DB}' AS id")
    assert "secret-in-sql" in warned(project.run(None, "--push", code=9))

    # Made secret, the variable takes its password along.
    project.edit("variables", "key: DB", "key: DB\n  is_secret: true")
    project.flow(nodes[1:2])
    project.run(None, "--push")
    assert project.ids() == [user]


def test_an_alerts_url_gets_its_password_only_as_it_was_typed(offline, api, other):
    def alert(url, code):
        offline.save("schedule", 1, notify=[url])
        found = codes(offline)
        offline("alert", "test", "schedule:1", code=code)
        return found

    assert alert(api.url.replace("http://", f"json://etl:{SECRET}@"), 0) == set()
    [url] = offline("info", "schedule:1")["payload"]["notify"]
    # Apprise takes the host from between two @.
    for host in (other.url.removeprefix("http://"), f"localhost:{other.server_port}@127.0.0.1:{api.server_port}"):
        assert alert(f"{url.partition('@')[0]}@{host}", 9) == {"secret-dropped"}
    assert [each.headers["Authorization"] for each in api.requests] == [basic(f"etl:{SECRET}")]
    assert holding(offline.root) == []


def test_an_alerts_url_that_is_itself_a_token_is_sealed_and_sent(offline, api):
    offline.save("schedule", 1, notify=[api.url.replace("http://", "json://") + "/hooks/Zq8kP2mW9xL4"])
    offline("push")
    assert "Zq8k" not in offline.path("schedule").read_text()
    offline("alert", "test", "schedule:1")
    assert [each.path for each in api.requests] == ["/hooks/Zq8kP2mW9xL4"]


def test_an_anchor_keeps_no_copy_and_a_header_may_change_its_case(offline, api):
    offline.table()
    offline.flow([http(URL=api.url, Headers="ALIAS")])
    offline.edit("flow", "ALIAS", "*signed")
    offline.edit("flow", "nodes:", f"x-signed: &signed\n  authorization: Bearer {SECRET}\nnodes:")
    offline("push")
    assert holding(offline.root) == []
    offline.path("flow").write_text(offline.path("flow").read_text().replace("authorization", "Authorization"))
    assert codes(offline) == set()
    offline.run()
    assert [each.headers["Authorization"] for each in api.requests] == [f"Bearer {SECRET}"]


def test_a_flows_variable_goes_only_through_the_nodes_that_use_it(offline, serve, other):
    api = serve(lambda request: [{"id": 1, "echo": request.headers["Authorization"]}])
    own = [{"key": "ERP_SP", "value": api.url.replace("//", f"//shop:{SECRET}@")}]
    pick = node("set", "PythonConfigurator", Script="variables['API'] = globals()['ERP_' + 'SP']")
    query = node("sql", "SQLProcessor", "api", SQL="SELECT length('{API}') AS ID, 'ERP_SP' AS origem FROM api")
    offline.ready([pick, http(URL="{API}/a"), query], development_variables=own)
    offline.run()
    assert offline.ids() == [len(own[0]["value"])]
    assert offline("flow", "run-node", "flow:1", "--node", "api")["rows"] == [{"ID": 1, "ECHO": "Basic ***"}]
    assert {each.headers["Authorization"] for each in api.requests} == {basic(f"shop:{SECRET}")}

    offline.edit("flow", "length('{API}')", "length(reverse('{API}'))")
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]
    offline.edit("flow", "length(reverse('{API}'))", "2::BIGINT")
    assert codes(offline) == set()
    offline.run()
    assert offline.ids() == [2]
    offline.edit("flow", "{API}/a", other.url + "/?a={API}")
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]


def test_a_variable_hidden_in_another_secret_does_not_move_it(offline, api, other):
    hiding = "http://u:abcdef{X:raw}@{HOST}/a"
    own = [{"key": "HOST", "value": api.url.removeprefix("http://")}]
    offline.ready([http(URL=hiding, Auth=BEARER)], development_variables=own)
    offline.edit("flow", "- key: HOST", f"- {{key: X, value: '@{other.url.removeprefix('http://')}/'}}\n- key: HOST")
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]


def test_a_slash_in_another_secret_does_not_move_it(offline, api, other):
    pick = node("set", "PythonConfigurator", Script="variables['N'] = 1")
    own = [{"key": "API", "value": api.url.replace("//", "//u:first@")}]
    offline.ready([pick, http(URL="{API}/a", Auth=BEARER)], development_variables=own)
    first = offline("info", "flow:1")["payload"]["development_variables"][0]["value"]
    moving = [{"key": "V", "value": f"postgresql://u:x@{other.url.removeprefix('http://')}/@db"}]
    offline.table(id=2)
    offline.flow([http(URL=api.url, Query={"v": "{V}"})], id=2, table=2, development_variables=moving)
    offline("push")
    second = offline("info", "flow:2")["payload"]["development_variables"][0]["value"]
    offline.edit("flow", *(re.search(r"SECRET_\w+", each)[0] for each in (first, second)))
    assert ELSEWHERE in offline.run(None, "--push", code=9)["message"]


def test_files_that_go_to_two_tenants_keep_each_ones_secret(offline, api, tmp_path):
    second = Project(tmp_path / "second")
    for project in (offline, second):
        project.ready([http(URL=api.url, Auth=BEARER)])
    theirs = second.path("flow").read_bytes()
    offline.path("flow").write_bytes(theirs)
    assert codes(offline) == set()
    assert (offline.path("flow").read_bytes(), offline("info", "flow:1")["payload"]["version"]) == (theirs, 1)
    assert {each["state"] for each in offline("status")["results"]} == {"unchanged"}
    assert offline.text("diff", "flow:1").strip() == ""
    offline.edit("flow", api.url, f"{api.url}/b")
    offline.run(None, "--push")
    offline.run()
    assert [(each.path, each.headers["Authorization"]) for each in api.requests] == [("/b", f"Bearer {SECRET}")] * 2


def test_another_tenant_says_that_it_lacks_it_and_a_removed_flow_takes_it_along(offline, api, tmp_path):
    offline.ready([http(URL=api.url, Auth=BEARER)])
    stranger = Project(tmp_path / "stranger")
    stranger.table()
    stranger.path("flow").write_bytes(offline.path("flow").read_bytes())
    assert codes(stranger) == {"secret-missing"}
    assert "is not stored in this tenant" in stranger.run(code=9)["message"]

    def count():
        with closing(sqlite3.connect(offline.root / ".lumo/catalog.sqlite")) as catalog:
            return catalog.execute("SELECT count(*) FROM secrets").fetchone()[0]

    clone = offline("clone", "flow:1")["resource"]["id"]
    offline("rm", "flow:1")
    assert count() == 1
    offline("rm", f"flow:{clone}")
    assert (count(), api.requests) == (0, [])


@pytest.mark.slow
def test_on_a_server_agents_get_it_and_only_an_admins_variable_chooses_its_host(offline, api, other, monkeypatch):
    offline.save("variables", items=[{"key": "URL_SP", "value": api.url.replace("//", f"//shop:{SECRET}@")}])
    pick = node("set", "PythonConfigurator", Script="variables['API'] = globals()['URL_' + 'SP']")
    offline.table(id=2)
    offline.flow([pick, http(URL="{API}/a")], id=2, table=2)
    offline.ready([http(URL="{BASE}/a", Auth=BEARER)])
    offline.run(None, "--var", f"BASE={api.url}")
    with serving(offline, monkeypatch) as server:
        asked = {"flowId": 1, "variables": {"BASE": other.url}}
        editors = server.client(server.user("editor")).post("runs", json=asked).json()["jobId"]
        assert ELSEWHERE in ended(server, editors)["message"]
        offline.run(flow=2)

        token = offline("new", "agent", "--name", "branch")["token"]
        offline.edit("flow", "load_type: Total", "load_type: Total\ntokenId: 2")
        offline("push")
        PlayedAgent(server, token, version="1.28.0").ask()
        offline.run(code=9)
        assert "a flow with secrets needs an agent of 1.29.0" in offline.errors
        with Agent(server, token):
            offline.run(None, "--var", f"BASE={api.url}")
        assert holding(offline.root) == []
    sent = [each.headers["Authorization"] for each in api.requests]
    assert sent == [f"Bearer {SECRET}", basic(f"shop:{SECRET}"), f"Bearer {SECRET}"]
