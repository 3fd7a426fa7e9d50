"""Files on a real OpenSSH server and a real S3 store, and the patterns that find them there and on a disk."""

import errno
import os
import re
import socket
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import paramiko
import pytest
from cryptography.hazmat.primitives import serialization as keys

from comporta.api.cancellation import Cancellation
from comporta.formats.patterns import matching_names
from comporta.sources.file_servers import folders, sftp
from comporta.sources.file_servers import s3 as store
from comporta.sources.file_servers.credentials import S3Config, SftpConfig
from scripts.ssh_server import program, ssh_server
from tests.formats.places import failure, fetch
from tests.http.conftest import serve  # noqa: F401
from tests.http.server import Answer
from tests.support.agent import Agent, new_agent
from tests.support.objects import S3Path
from tests.support.project import node
from tests.support.receivers import closed_port, self_signed
from tests.support.server import serving

pytestmark = pytest.mark.slow
NAMES = [
    *("a[1].csv", "a1.csv", "VENDAS_02.CSV", "vendas_01.csv", "~$vendas_01.csv", ".hidden.csv", "100% #1+.csv"),
    *("2026/01/relato\u0301rio.csv", "2026/02/Relatório.Csv", "2026/notes.txt", "folder.csv/b.txt"),
    "Metas [X] 01.txt",
]
MATCHES = {
    "vendas_*.csv": ["VENDAS_02.CSV", "vendas_01.csv"],
    "*.cs?": ["100% #1+.csv", "VENDAS_02.CSV", "a1.csv", "a[1].csv", "vendas_01.csv"],
    "a[1].csv": ["a[1].csv"],
    "a[0-9].csv": ["a1.csv"],
    "**/relatório.csv": ["2026/01/relato\u0301rio.csv", "2026/02/Relatório.Csv"],
    "metas [x]*": ["Metas [X] 01.txt"],
    "*/*.txt": ["2026/notes.txt", "folder.csv/b.txt"],
}
RUNTIME = SimpleNamespace(cancellation=Cancellation())


@pytest.fixture(autouse=True)
def _no_wait(monkeypatch):
    monkeypatch.setattr(folders, "QUIET_SECONDS", 0)


@pytest.fixture(scope="session")
def sshd():
    if program() is None and not os.environ.get("CI"):
        pytest.skip("OpenSSH's server is not installed")
    with ssh_server() as server:
        yield server


@pytest.fixture
def host(sshd):
    (folder := sshd.home / uuid.uuid4().hex).mkdir()
    config = {"hostname": "127.0.0.1", "port": sshd.port, "username": sshd.user}
    config |= {"host_key": (sshd.keys / "ed25519.pub").read_text(), "private_key": (sshd.keys / "login").read_text()}
    (folder / "a.csv").write_text("id\n1\n")
    return SimpleNamespace(url=f"sftp://127.0.0.1{folder}", folder=folder, config=config, password=None)


@pytest.fixture
def bucket(s3):
    config = {"endpoint": os.environ["AWS_ENDPOINT_URL"], "access_key_id": os.environ["AWS_ACCESS_KEY_ID"]}
    ((folder := S3Path.of(s3)) / "a.csv").write_bytes(b"id\n1\n")
    return SimpleNamespace(url=s3, folder=folder, config=config, password=os.environ["AWS_SECRET_ACCESS_KEY"])


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "data").mkdir()
    return SimpleNamespace(url=folder, folder=folder, config=None, password=None)


@pytest.mark.parametrize("name", ["disk", "host", "bucket"])
def test_a_pattern_matches_the_same_files_in_every_place(tmp_path, request, name):
    place = request.getfixturevalue(name)
    for id, each in enumerate(NAMES):
        path = place.folder / f"all/{each}"
        if name != "bucket":
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(f"id\n{id}\n".encode())
    if name != "bucket":
        for link, target in {"2026/up": "..", "2026/00": "02", "vendas_00.csv": "vendas_01.csv"}.items():
            (place.folder / "all" / link).symlink_to(target)
    for pattern, names in MATCHES.items():
        assert matching_names(pattern, NAMES) == names
        found = fetch(tmp_path, f"{place.url}/all/{pattern}", place.config, place.password)
        assert found == [(NAMES.index(each), each) for each in names]
    for pattern in ("none/*.csv", "all/a1.csv/*"):
        assert "no file matches" in failure(tmp_path, f"{place.url}/{pattern}", place.config, place.password)


@pytest.mark.parametrize("name", ["host", "bucket"])
def test_a_file_that_grows_meanwhile_is_tried_again(tmp_path, request, monkeypatch, name):
    place, copy = request.getfixturevalue(name), folders._copy_all

    def growing(*arguments):
        copy(*arguments)
        (place.folder / "a.csv").write_bytes(b"id\n1\n2\n")

    monkeypatch.setattr(folders, "_copy_all", growing)
    assert "TransientError: a.csv changed" in failure(tmp_path, f"{place.url}/*.csv", place.config, place.password)


def test_a_folder_whose_disk_fails_stops_the_run(tmp_path, disk, monkeypatch):
    for name in ("centro", "matriz"):
        (disk.folder / name).mkdir()
        (disk.folder / name / "a.csv").write_text("id\n1\n")

    for name in ("stat", "iterdir"):

        def stale(path, real=getattr(Path, name), **options):  # noqa: B008
            if path.name == "centro":
                raise OSError(errno.ESTALE, "Stale file handle")
            return real(path, **options)

        monkeypatch.setattr(Path, name, stale)
    assert "centro cannot be listed: Stale" in failure(tmp_path, f"{disk.url}/*/*.csv")


def test_sftp_follows_links_and_stops_at_a_folder_that_it_may_not_list(tmp_path, host):
    (host.folder / "b.csv").symlink_to("a.csv")
    assert fetch(tmp_path, f"sftp:///~/{host.folder.name}/b*.csv", host.config) == [(1, "b.csv")]
    (host.folder / "closed").mkdir(mode=0)
    assert re.match("SourceError: .*/closed/ .*denied", failure(tmp_path, f"{host.url}/**/*.csv", host.config))
    (host.folder / "closed").rmdir()


def test_a_host_is_known_by_any_of_its_keys_and_never_on_first_use(tmp_path, host, sshd):
    first, second, wrong = (
        paramiko.PKey.from_path(sshd.keys / name).fingerprint for name in ("ed25519", "ecdsa", "login")
    )
    path = f"{host.url}/a.csv"
    assert fetch(tmp_path, path, host.config | {"host_key": f"256 {second} x (ECDSA)"}) == [(1, "a.csv")]
    assert f"has no host_key, and 127.0.0.1 shows {first}" in failure(tmp_path, path, host.config | {"host_key": None})
    changed = failure(tmp_path, path, host.config | {"host_key": wrong})
    assert changed.startswith("SourceError: the key of 127.0.0.1 is not")
    assert second in changed


def test_a_private_key_is_read_as_people_paste_it_and_the_machines_is_not(tmp_path, host, monkeypatch):
    text, path = host.config["private_key"], f"{host.url}/a.csv"
    key = keys.load_ssh_private_key(text.encode(), None)
    locked = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.BestAvailableEncryption(b"frase"))
    for given, password in ((text.replace("\n", ""), None), (locked.decode().replace("\n", "\r\n"), "frase")):
        assert fetch(tmp_path, path, host.config | {"private_key": given}, password) == [(1, "a.csv")]
    assert "not its passphrase" in failure(tmp_path, path, host.config | {"private_key": locked.decode()}, "other")
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh" / "id_ed25519").write_text(text)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "refused the login" in failure(tmp_path, path, host.config | {"private_key": None})


def test_a_password_is_sent_only_once_the_hosts_key_is_right(sshd):
    """OpenSSH takes passwords only for the machine's own accounts."""
    key, heard = paramiko.PKey.from_path(sshd.keys / "ed25519"), []

    class Logins(paramiko.ServerInterface):
        def check_auth_password(self, _user, password):
            return heard.append(password) or paramiko.AUTH_SUCCESSFUL

        def check_channel_request(self, _kind, _id):
            return paramiko.OPEN_SUCCEEDED

    def answer():
        for _connection in range(2):
            (server := paramiko.Transport(listener.accept()[0])).add_server_key(key)
            server.set_subsystem_handler("sftp", paramiko.SFTPServer)
            with suppress(Exception):
                server.start_server(server=Logins())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        config = {"hostname": "127.0.0.1", "port": listener.getsockname()[1], "username": "etl"}
        with pytest.raises(Exception, match="has no host_key"):
            sftp.check(SftpConfig(**config), "first", RUNTIME)
        sftp.check(SftpConfig(**config, host_key=key.fingerprint), "sênha", RUNTIME)
    assert heard == ["sênha"]


def test_a_path_cannot_take_a_login_elsewhere(tmp_path, host):
    with closed_port() as port:
        assert "TransientError" in failure(tmp_path, f"{host.url}/a.csv", host.config | {"port": port})
    for path, words in {
        "sftp://localhost/a.csv": "its credential is only for 127.0.0.1",
        f"sftp://127.0.0.1:{port}/a.csv": "its credential is only for 127.0.0.1",
        "sftp://ana:Zq7xW9@127.0.0.1/a.csv": "go in the credential",
    }.items():
        assert words in (message := failure(tmp_path, path, host.config))
        assert "Zq7xW9" not in message


def test_s3_never_takes_the_machines_keys(tmp_path, bucket, monkeypatch):
    """They are in the environment, and would be let in."""
    path = f"{bucket.url}/a.csv"
    assert "only a public bucket" in failure(tmp_path, path, {"endpoint": bucket.config["endpoint"]})
    assert failure(tmp_path, path, bucket.config, "wrong").startswith("SourceError")
    asked, real = [], store.fs.S3FileSystem

    def on_loopback(**options):
        asked.append((options["endpoint_override"], options["anonymous"], os.environ["AWS_EC2_METADATA_DISABLED"]))
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        return real(anonymous=True, region="us-east-1", endpoint_override=bucket.config["endpoint"])

    with monkeypatch.context() as patch:
        patch.setattr(store.fs, "S3FileSystem", on_loopback)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "TRUE")
        assert "only a public bucket" in failure(tmp_path, path)
        assert os.environ["AWS_EC2_METADATA_DISABLED"] == "TRUE"
    assert asked == [("https://s3.us-east-1.amazonaws.com", True, "true")]


def test_a_buckets_region_is_asked_of_its_store_and_a_session_token_is_sent(serve):  # noqa: F811
    def respond(request):
        if "/sa-east-1/" in request.headers["Authorization"]:
            return Answer(b"<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>")
        return Answer(status=301, headers={"x-amz-bucket-region": "sa-east-1"})

    api = serve(respond)
    api.RequestHandlerClass = type("Heads", (base := api.RequestHandlerClass,), {"do_HEAD": base.answer})
    store.check(S3Config(endpoint=api.url, access_key_id="id", bucket="vendas", session_token="a/b=="), "key", RUNTIME)
    assert api.requests[-1].headers["x-amz-security-token"] == "a/b=="


def test_a_remote_agent_reads_each_place_with_stored_secrets(offline, host, bucket, serve, tmp_path, monkeypatch):  # noqa: F811
    (host.folder / "b[1].csv").write_text("id\n2\n")
    os.utime(host.folder / "b[1].csv", (0, 0))
    web = serve(Answer(b"id\n3\n"), self_signed(tmp_path / "ca.pem"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    key = offline.save("credential", 2, key="ssh", type="sftp", config=host.config)
    offline.save("credential", 3, key="s3", type="s3", config=bucket.config, password=bucket.password)
    temporary = offline.save("credential", 5, key="sts", type="s3", config={"session_token": "Zq7xW9kP/a=="})
    offline.save("credential", 4, key="web", type="https", config={"url": web.url}, password="Zq7xW9kP")
    paths = {"s3": f"{bucket.url}/*.CSV", "ssh": host.url + "/b{PART}.*", "web": f"{web.url}/c.csv"}
    nodes = [node(name, "ExtractStaticCSV", Path=path, Credential=name) for name, path in paths.items()]
    nodes.append(node("upload", "ExtractStaticCSV", Path="upload://d{PART}.csv"))
    (tmp_path / "d[1].csv").write_text("id\n4\n")
    offline("file", "put", tmp_path / "d[1].csv")
    agent, token = new_agent(offline)
    variables = [{"key": "PART", "value": "other"}]
    offline.ready([*nodes, node("all", "Union", *paths, "upload")], development_variables=variables, tokenId=agent)
    assert "PRIVATE KEY" not in key.read_text()
    assert "Zq7xW9kP" not in temporary.read_text()
    assert "OpenSSH" in offline.text("credential", "test", "credential:2")
    assert "S3" in offline.text("credential", "test", "credential:3")
    with serving(offline, monkeypatch, "--jobs", 0) as server, Agent(server, token):
        offline.run(None, "--var", "PART=[1]")
    assert offline.ids() == [1, 2, 3, 4]
    assert web.requests[0].headers["Authorization"] == "Bearer Zq7xW9kP"
    offline.edit("credential", "hostname: 127.0.0.1", "hostname: localhost", id=2)
    offline("push")
    offline("credential", "test", "credential:2", code=9)
    assert "private_key of the credential ssh was dropped" in offline.errors
