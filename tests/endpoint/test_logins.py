"""Logging in to the SQL endpoint: by libpq, and by a client played here, which can have any address."""

import hashlib
import hmac
import itertools
import socket
import ssl
import struct
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from functools import cache

import psycopg
import pytest
import sqlalchemy as sa
from cryptography.fernet import Fernet

from comporta.catalog.schema.access import tokens, users
from comporta.catalog.site import Site
from comporta.endpoint.listener import listening
from comporta.endpoint.login import log_in
from comporta.pgsql.errors import PgError
from comporta.server.tls import load_tls
from comporta.tenant.access import folded_audit, sessions
from comporta.tenant.access.verifiers import hashing_of
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT, Project
from tests.support.receivers import self_signed
from tests.support.server import Server

PASSWORD, OTHER = "uma senha comprida", 8
_numbers = itertools.count(1)
_pbkdf2 = cache(hashlib.pbkdf2_hmac)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("logins") / "site")
    project("tenants", "add", OTHER)
    self_signed(pair := project.root.parent / "pair.pem")
    flags = "--jobs", 0, "--sql-port", 0, "--tls-cert", pair, "--tls-key", pair
    with Server(project, *flags) as running, closing(Site(project.root / ".lumo")) as site:
        running.tenants, running.pair = TenantStates(site, project.root), pair
        yield running


class Person:
    """A new editor with a password, at an address of their own."""

    def __init__(self, server, password=PASSWORD):
        self.server, self.address = server, f"192.0.2.{(number := next(_numbers))}"
        self.name, self.database = f"josé{number}", server.tenants.site.database
        asked = {"name": self.name, "role": "editor", "password": password}
        self.id = server.api.post("/users", json=asked).raise_for_status().json()["user"]["id"]

    def token(self, *flags):
        return self.server.project("token", "new", "--name", "bi", "--user", self.name, *flags)

    def at_the_api(self, password=PASSWORD):
        asked, headers = {"name": self.name, "password": password}, {"X-Forwarded-For": self.address}
        return self.server.client(None, "/api/v1").post("/auth/login", json=asked, headers=headers)

    def connect(self, password=PASSWORD, **options):
        url = self.server.greeting["sql"]["url"]
        return psycopg.connect(url, user=self.name, password=password, autocommit=True, **options)

    def log_in(self, secret=PASSWORD, name=None, database=TENANT, address=None, header=b"n,,", bound=b"", tls=None):
        """The admission, or the error's code."""

        def exchange(body):
            if body[3] == 10:
                mechanism, first = b"SCRAM-SHA-256" + b"-PLUS" * bool(bound), header + b"n=,r=abc"
                return mechanism + b"\0" + struct.pack("!i", len(first)) + first
            sent = dict(part.split(b"=", 1) for part in body[4:].split(b","))
            self.salt, self.iterations = sent[b"s"], int(sent[b"i"])
            salted = _pbkdf2("sha256", secret.encode(errors="surrogateescape"), b64decode(self.salt), self.iterations)
            key, last = (
                hmac.digest(salted, b"Client Key", "sha256"),
                b"c=%b,r=%b" % (b64encode(header + bound), sent[b"r"]),
            )
            signature = hmac.digest(hashlib.sha256(key).digest(), b"n=,r=abc,%b,%b" % (body[4:], last), "sha256")
            return last + b",p=" + b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))

        try:
            return log_in(self.server.tenants, name or self.name, str(database), address or self.address, tls, exchange)
        except PgError as error:
            self.told = str(error).replace(name or self.name, "")
            return error.code

    def entries(self, operation):
        found = self.server.api.get("/audit", params={"limit": 1000}).json()
        return [each for each in reversed(found) if (each["userId"], each["operation"]) == (self.id, operation)]


def has_ended(admission):
    with pytest.raises(PgError) as caught:
        admission.tenant()
    return caught.value.code == "28000"


@pytest.mark.parametrize("password", ["coração nº\u00a01\u00ad, ﬁm", "avo\u0302 e avo\u0301 10", "senha nº 1 😀"])
def test_libpq_logs_in_with_any_password_or_a_token(server, password):
    ana = Person(server, password)
    ana.connect(password, sslmode="verify-full", sslrootcert=server.pair, channel_binding="require").close()
    ana.connect(password, channel_binding="disable").close()
    ana.connect(ana.token()["token"], sslmode="disable").close()


def test_a_password_may_come_unprepared_or_in_a_windows_code_page(server):
    ana = Person(server, password := "coração nº 1")
    for page in ("utf-8", "cp1252", "cp850"):
        assert ana.log_in(password.encode(page).decode(errors="surrogateescape")).user == ana.name


def test_the_greeting_and_the_web_app_tell_how_to_connect(server):
    place = {"port": server.sql_port, "database": str(TENANT)}
    url = f"postgresql://127.0.0.1:{server.sql_port}/{TENANT}?sslmode=require"
    assert server.greeting["sql"] == {"host": "127.0.0.1", **place, "tls": True, "url": url}
    facts = {"offersTls": True, "needsTls": False, "localOnly": True, "maySwitch": False}
    assert server.api.get("/sql-endpoint").json() == place | facts


def test_a_pool_opens_at_once_and_a_client_may_hang_up_to_ask_for_the_password(server):
    ana = Person(server)
    for _try in range(sessions.FOR_BOTH):
        with pytest.raises(psycopg.OperationalError, match="no password supplied"):
            ana.connect(None)
    with ThreadPoolExecutor(12) as pool:
        for connection in list(pool.map(ana.connect, [PASSWORD] * 12)):
            connection.close()
    assert [each["outcome"] for each in ana.entries("sql_log_in")] == ["done"]


def test_a_failure_does_not_tell_who_or_what_exists(server):
    ana = Person(server)
    assert ana.log_in("wrong", database="nowhere") == "28P01"
    told, salt = ana.told, ana.salt
    assert (ana.log_in(name="nobody"), ana.told) == ("28P01", told)
    assert ana.salt != salt
    salt = ana.salt
    server.user("viewer", "Nobody")
    assert (ana.log_in(name="NOBODY"), ana.salt) == ("28P01", salt)
    assert {ana.log_in(database=each) for each in ("postgres", OTHER, f"0{TENANT}")} == {"3D000"}


def test_only_the_user_of_a_password_pays_for_its_hardening(server):
    def asked(name):
        ana.log_in(name=name)
        return ana.iterations

    ana = Person(server)
    server.user("viewer", "painel")
    assert (asked(ana.name), asked("painel")) == (100_000, 4096)
    # So neither count tells that a name is somebody's.
    assert {hashing_of(server.tenants.site, f"x{number}", None).iterations for number in range(64)} == {100_000, 4096}


def test_a_token_opens_its_own_tenant_with_its_own_role(server):
    ana = Person(server)
    session, token = ana.at_the_api().json()["token"], ana.token("--role", "viewer")
    actor = ana.log_in(token["token"], ana.name.upper()).tenant().actor
    assert (actor.name, actor.role, actor.token_id) == (ana.name, "viewer", token["id"])
    assert ana.log_in(session) == "28P01"
    name = f"shared{next(_numbers)}"
    theirs = server.user("admin", name, OTHER)
    server.project("user", "add", name, "--existing")
    assert (ana.log_in(theirs, name), ana.log_in(theirs, name, OTHER).user) == ("3D000", name)


def test_changes_to_a_user_hold_in_open_connections(server):
    ana = Person(server)
    revoked, expiring, kept = (ana.token() for _each in range(3))
    by_password, *by_token = map(ana.log_in, [PASSWORD, revoked["token"], expiring["token"], kept["token"]])
    server.project("user", "groups", ana.name, "vendas")
    server.project("user", "role", ana.name, "viewer")
    assert {(each.tenant().actor.role, *each.tenant().actor.groups) for each in (by_password, *by_token)} == {
        ("viewer", "vendas")
    }
    server.project("token", "revoke", revoked["id"])
    ana.database.change(tokens.update().filter_by(id=expiring["id"]).values(expires_when=datetime.now(UTC)))
    own = server.client(ana.at_the_api().json()["token"], "/api/v1")
    own.post("/auth/password", json={"current": PASSWORD, "password": "outra senha longa"}).raise_for_status()
    assert all(map(has_ended, [by_password, *by_token[:2]]))
    assert {ana.log_in(each) for each in (PASSWORD, revoked["token"], expiring["token"])} == {"28P01"}
    assert ana.log_in("outra senha longa").user == ana.log_in(kept["token"]).user == by_token[2].tenant().actor.name
    with ana.connect(kept["token"]) as connection:
        server.project("user", "remove", ana.name)
        with pytest.raises(psycopg.OperationalError, match="no member"):
            connection.execute("select 1")


def test_failures_count_with_the_apis_and_a_token_forgives_none(server):
    ana = Person(server)
    token = ana.token()["token"]
    assert [ana.at_the_api("wrong").status_code for _try in range(2)] == [401, 401]
    assert ana.log_in(token).user == ana.name
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(ana.log_in, ["wrong"] * 20)) == ["28000"] * 17 + ["28P01"] * 3
    assert (ana.log_in(), ana.at_the_api().status_code) == ("28000", 429)
    folded_audit.folded_audit(server.tenants.site).flush()
    found = {each["outcome"]: each["subjects"] for each in ana.entries("sql_log_in")}
    assert found == {"done": ["count:1"], "signed-out": ["count:3"], "throttled": ["count:18"]}


def test_a_pool_with_a_stale_secret_does_not_lock_its_office_out(server):
    ana, new = Person(server), "outra senha longa"
    server.api.put(f"/users/{ana.id}/password", json={"password": new}).raise_for_status()
    expired, token = ana.token(), ana.token()["token"]
    ana.database.change(tokens.update().filter_by(id=expired["id"]).values(expires_when=datetime.now(UTC)))
    assert {ana.log_in(each) for each in [PASSWORD, expired["token"]] * sessions.FOR_BOTH} == {"28P01"}
    assert "expired" in ana.told
    assert ana.log_in(new).user == ana.name
    for _try in range(sessions.FOR_BOTH):
        ana.log_in("wrong")
    assert (ana.log_in(new), ana.log_in(PASSWORD), ana.log_in(token).user) == ("28000", "28000", ana.name)


@pytest.mark.parametrize(
    "verifier", [None, Fernet(Fernet.generate_key()).encrypt(b"[]").decode()], ids=["none", "lost"]
)
def test_a_secret_without_a_usable_verifier_gets_one_from_the_api(server, verifier):
    ana = Person(server)
    token = ana.token()
    assert ana.database.value(sa.select(users.c.verifier).filter_by(id=ana.id)).startswith("gAAAA")
    ana.database.change(users.update().filter_by(id=ana.id).values(verifier=verifier))
    ana.database.change(tokens.update().filter_by(id=token["id"]).values(verifier=verifier))
    assert (ana.log_in(), ana.log_in(token["token"])) == ("28P01", "28P01")
    assert "comporta auth login" in ana.told
    ana.at_the_api().raise_for_status()
    server.client(token["token"]).get("/users").raise_for_status()
    assert ana.log_in().user == ana.log_in(token["token"]).user == ana.name


class _FromAfar(socket.socket):
    """Listens on loopback, and says that each client is on another machine."""

    def accept(self):
        return super().accept()[0], ("192.0.2.250", 1)


@pytest.mark.parametrize("allows_plain", [False, True])
def test_another_machine_needs_tls_unless_an_admin_allows_it(server, allows_plain):
    name, tls = f"longe{next(_numbers)}", load_tls(server.pair, server.pair)
    with _FromAfar(fileno=socket.create_server(("127.0.0.1", 0)).detach()) as port:
        url = f"postgresql://{name}:{server.user('viewer', name)}@127.0.0.1:{port.getsockname()[1]}/{TENANT}"
        with listening(server.tenants, port, tls.for_sql, tls.certificate, allows_plain):
            psycopg.connect(url, sslmode="require").close()
            with nullcontext() if allows_plain else pytest.raises(psycopg.OperationalError, match="needs TLS"):
                psycopg.connect(url, sslmode="disable").close()


def test_a_login_is_bound_to_the_servers_certificate(server):
    ana, plus = Person(server), b"p=tls-server-end-point,,"
    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", server.port)))
    assert ana.log_in(header=plus, bound=hashlib.sha256(certificate).digest(), tls=certificate).user == ana.name
    assert ana.log_in(header=plus, bound=bytes(32), tls=certificate) == "28000"
    assert (ana.log_in(header=b"y,,", tls=certificate), ana.log_in(header=b"y,,").user) == ("28000", ana.name)
    assert {ana.log_in(header=plus, bound=bytes(32)), ana.log_in(header=b"n,a=admin,"), ana.log_in(header=b"")} == {
        "08P01"
    }


def test_queries_are_folded_and_no_table_goes_unrecorded(server, monkeypatch):
    ana = Person(server)
    first, second = ana.log_in(), ana.log_in()
    first.audit("select 1", [], "done")
    for admission in (first, second, first):
        admission.audit("select * from a", [1], "done")
    second.audit("select * from b", [2], "done")
    # Before any connection has closed.
    assert [(each["subjects"], each["sql"]) for each in ana.entries("sql_query")] == [
        (["table:1", "table:2", "count:4"], "select * from a;\nselect * from b")
    ]

    for number in range(2000):
        first.audit(f"select {number}, '{'x' * 100}' from a", [1], "done")
    first.audit(late := "select * from c where " + "true and " * 100, [3], "done")
    first.audit("select * from everything", list(range(4, 1500)), "done")
    first.close()
    found = ana.entries("sql_query")
    subjects = [subject.split(":") for each in found for subject in each["subjects"]]
    assert {int(id) for kind, id in subjects if kind == "table"} == set(range(1, 1500))
    assert sum(int(count) for kind, count in subjects if kind == "count") >= 2006
    assert len(found) <= folded_audit.MOST_ENTRIES + 3
    assert any(late in each["sql"] for each in found)

    monkeypatch.setattr(folded_audit, "SECONDS", 0)
    for _each in range(2):
        first.audit("select 1 / 0 from a", [1], "22012")
    assert [each["outcome"] for each in ana.entries("sql_query")[len(found) :]] == ["22012", "22012"]
