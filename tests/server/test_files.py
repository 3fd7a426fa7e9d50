"""Files that are uploaded to a tenant, and the flows that read them."""

import hashlib
import signal
import socket
import stat
import unicodedata
from contextlib import closing
from itertools import count
from urllib.parse import quote

import pytest

from comporta.api.uploads import CHUNK_BYTES
from comporta.library.connect import open_checkout
from comporta.model.errors import DataError
from tests.support.agent import PlayedAgent, ended, new_agent, queue
from tests.support.project import TENANT, Project, invoke, node
from tests.support.server import Server
from tests.support.source import wait_until

LIMIT = 3_000_000
NAME = "Relatório [2026] nº 1 & 50% #a+b?.csv"
_ids = count(1)


def put(project, name, text, *flags, code=0):
    (path := project.root.parent / "sent.tmp").write_text(text, encoding="utf-8")
    return project("file", "put", path, "--name", name, *flags, code=code)


def reading(project, path, id=1, **body):
    project.table(id=id)
    project.flow([node("file", "ExtractStaticCSV", Path=path, FileColumn="F")], id=id, table=id, **body)
    project("push")


def kept(project):
    """The contents of the versions that the warehouse holds."""
    return sorted(each.read_bytes() for each in (project.location().parent / "_files").glob("*"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("files") / "site")
    project("tenants", "add", 8)
    with Server(project, env={"COMPORTA_UPLOAD_LIMIT": "3MB", "COMPORTA_LEASE_SECONDS": "600"}) as running:
        yield running


@pytest.fixture
def remote(server, monkeypatch):
    """The served project, with its commands going through the server as an editor's."""
    monkeypatch.setenv("COMPORTA_TOKEN", server.user("editor", f"bia{next(_ids)}"))
    monkeypatch.setattr(server.project, "server", server)
    return server.project


def begun(server, name, header, body):
    """A connection on which only the start of an upload has been sent."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"PUT /api/v1/tenants/{TENANT}/files/{name}?replace=true HTTP/1.1\r\nHost: h\r\n{header}\r\n"
    connection.sendall(f"{head}Authorization: Bearer {server.token}\r\n\r\n".encode() + body)
    return closing(connection)


@pytest.mark.parametrize("catalog", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
def test_a_file_is_read_replaced_backed_up_and_removed(tmp_path, catalog, request):
    project = Project(tmp_path / "site", catalog=catalog, warehouse=catalog and request.getfixturevalue("s3"))
    put(project, unicodedata.normalize("NFD", NAME), "id\n1\n")
    reading(project, f"upload://{NAME.upper()}")
    project.run()
    put(project, NAME.lower(), "id\n2\n", code=9)
    assert "--replace" in project.errors
    put(project, NAME.lower(), "id\n3\n", "--replace")
    run = project.run()["jobId"]
    assert project.rows("ID", "F") == [(3, NAME)]
    assert hashlib.sha256(b"id\n3\n").hexdigest() in project.text("flow", "logs", "flow:1", "--job", run)
    project("table", "maintain", "table:1")
    assert kept(project) == [b"id\n3\n"]

    project("backup", tmp_path / "backup")
    project("file", "rm", NAME, code=13)
    assert "is read by flow:1" in project.errors
    project("file", "rm", f"upload://{NAME}", "--force")
    assert kept(project) == []
    assert "no uploaded file matches" in project.run(code=9)["message"]
    assert project.ids() == [3]

    place = f"{project.warehouse}-b" if project.warehouse else "local"
    assert invoke("restore", tmp_path / "backup", tmp_path / "new", "--warehouse", place)[0] == 0
    assert invoke("file", "get", NAME, "-o", tmp_path, "--workspace", tmp_path / "new")[0] == 0
    assert (tmp_path / NAME).read_text() == "id\n3\n"
    for root in () if project.warehouse else (project.root, tmp_path / "new"):
        assert stat.S_IMODE((root / ".lumo" / "warehouse" / str(TENANT) / "_files").stat().st_mode) == 0o700


def test_a_file_that_is_unfit_or_unfinished_changes_nothing(offline, monkeypatch):
    put(offline, "a.csv", "old")
    for name in ("../a.csv", "a\\b.csv", "..", " ", "a\nb", "a" * 256):
        put(offline, name, "new", code=2)
    put(offline, "a.csv", "", "--replace", code=2)
    with open_checkout(offline.root) as checkout, pytest.raises(DataError, match="did not arrive whole"):
        checkout.tenant.files.put("a.csv", [b"ne"], 3, replace=True)

    def growing(storage, key, chunks):
        next(chunks)
        with (offline.root.parent / "sent.tmp").open("a") as file:
            file.write("more")
        list(chunks)

    with monkeypatch.context() as patch:
        patch.setattr("comporta.warehouse.files.write", growing)
        put(offline, "a.csv", "x" * (CHUNK_BYTES + 1), "--replace", code=9)
    assert "changed while it was being read" in offline.errors
    assert kept(offline) == [b"old"]

    next((offline.location().parent / "_files").iterdir()).write_text("odd")
    offline("file", "get", "a.csv", "-o", offline.root, code=9)
    assert "missing or damaged" in offline.errors
    assert not (offline.root / "a.csv").exists()


def test_the_built_in_agent_reads_those_that_a_pattern_matches(remote):
    for name, id in {"Vendas-01.CSV": 1, "vendas-02.csv": 2, "vendas.csv": 3}.items():
        put(remote, name, f"id\n{id}\n")
    reading(remote, "upload://vendas-*.csv", own := next(_ids))
    remote.run(flow=own)
    assert remote.rows("ID", "F", table=own) == [(1, "Vendas-01.CSV"), (2, "vendas-02.csv")]
    readers = {each["name"]: each["flowIds"] for each in remote("file", "list")["results"]}
    assert [readers[name] for name in ("Vendas-01.CSV", "vendas-02.csv", "vendas.csv")] == [[own], [own], []]


def test_a_job_keeps_its_version_and_gets_no_file_that_it_does_not_name(server):
    project, other = server.project, server.client(server.user("editor", tenant=8), "/api/v1/tenants/8")
    for api, name in ((server.api, "metas.csv"), (server.api, "salarios.csv"), (other, "metas-8.csv")):
        api.put(f"files/{name}", content=name).raise_for_status()
    id, token = new_agent(project)
    reading(project, "upload://metas*.csv", flow := next(_ids), tokenId=id)
    reading(project, "dados/*.csv", local := next(_ids), tokenId=id)
    PlayedAgent(server, token, version="1.29.0").ask()
    for each in (flow, local):
        assert "needs an agent of 1.30.0" in server.api.post("runs", json={"flowId": each}).json()["cause"]
    (agent := PlayedAgent(server, token)).ask()
    run = queue(server, flow)
    agent.take()
    [first] = agent.post("uploads", pattern="metas*.csv").json()
    server.api.put("files/metas.csv?replace=true", content="next month").raise_for_status()
    assert agent.post("uploads", pattern="METAS.csv").json() == [first]
    assert agent.api.get(f"{agent.lease}/uploads/{first['key']}").content == b"metas.csv"
    assert agent.post("uploads", pattern="salarios.csv").status_code == 403
    for path in (project.root / ".lumo" / "warehouse").glob("*/_files/*"):
        assert path.name == first["key"] or agent.api.get(f"{agent.lease}/uploads/{path.name}").status_code == 403
    agent.post("end", outcome={"problem": {"error": "failed", "cause": "enough."}})
    ended(server, run)
    assert agent.api.get(f"{agent.lease}/uploads/{first['key']}").status_code == 409
    wait_until(
        lambda: server.api.put("files/metas.csv?replace=true", content="x") and b"metas.csv" not in kept(project)
    )


def test_a_name_is_text_in_a_url_a_header_and_the_audit_log(server, remote):
    name, text = f'"; {NAME}', "é" * (LIMIT // 2)
    [sent] = put(remote, name, text)["results"]
    assert (sent["name"], sent["size"], sent["uploadedBy"][:3]) == (name, LIMIT, "bia")
    reply = server.api.get(path := f"files/{quote(name, safe='')}")
    assert reply.content == text.encode()
    assert reply.headers["content-disposition"] == f"attachment; filename*=UTF-8''{path.removeprefix('files/')}"
    assert server.api.put(path, content="x").status_code == 409
    assert server.api.put(path, params={"replace": True}, files={"file": b"x"}).status_code == 400
    remote("file", "get", name, "-o", copy := remote.root.parent / "copy")
    assert copy.read_text(encoding="utf-8") == text
    remote("file", "rm", name)
    entries = [each for each in reversed(server.api.get("audit").json()) if f"file:{name}" in each["subjects"]]
    done = [each["operation"] for each in entries if each["outcome"] == "done"]
    assert done == ["put_file", "get_file", "get_file", "remove_file"]
    assert f"sha256:{sent['sha256']}" in entries[0]["subjects"]


def test_a_file_past_the_limit_is_refused_before_its_end(server, remote):
    before, entries = kept(remote), server.api.get("audit").json()
    put(remote, "big.csv", "x" * (LIMIT + 1), code=2)
    assert "larger than the limit of 3,000,000 bytes" in remote.errors
    assert server.api.get("audit").json() == entries
    endless = b"%x\r\n%b" % (10 * LIMIT, b"x" * (LIMIT + 1))
    for header, body in ((f"Content-Length: {LIMIT + 1}", b""), ("Transfer-Encoding: chunked", endless)):
        with begun(server, "big.csv", header, body) as connection:
            assert connection.recv(12) == b"HTTP/1.1 413"
    assert kept(remote) == before


def test_slow_uploads_hold_up_nobody_and_cut_ones_change_nothing(server):
    server.api.put("files/slow.csv", content="whole").raise_for_status()
    before, other = kept(server.project), server.client(server.user("editor"))
    # More than the framework has threads, and than one user has places.
    slow = [begun(server, f"slow-{each}.csv", "Content-Length: 6", b"abc") for each in range(45)]
    wait_until(lambda: kept(server.project).count(b"abc") == 8)
    assert other.put("files/quick.csv", content="quick").is_success
    for each in slow:
        each.thing.sendall(b"def")
    for each in slow:
        with each as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
    before = sorted([*before, b"quick", *[b"abcdef"] * 45])
    assert kept(server.project) == before

    with begun(server, "slow.csv", "Content-Length: 6", b"cut"):
        wait_until(lambda: len(list((server.project.location().parent / "_files").iterdir())) > len(before))
    wait_until(lambda: server.api.get("audit").json()[0]["outcome"] == "cancelled")
    assert kept(server.project) == before
    with begun(server, "slow.csv", "Content-Length: 6", b"die"):
        wait_until(lambda: b"die" in kept(server.project))
        server.stop(signal.SIGKILL)
    server.start()
    assert server.api.get("files/slow.csv").content == b"whole"
    wait_until(lambda: len(list((server.project.location().parent / "_files").iterdir())) == len(before))
