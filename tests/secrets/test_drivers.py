"""What a credential may ask of its driver: files, code, the machine's logins, and another destination."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.model.errors import RefusedError
from comporta.sandbox.reach import Reach
from comporta.sources.postgresql.settings import libpq_settings
from comporta.sources.postgresql.source import Config
from comporta.sources.visit import Visit
from comporta.tenant.runs.host import EmbeddedHost
from scripts.postgres_server import free_port
from tests.secrets.places import Place
from tests.sources.odbc_drivers import needs, reaching
from tests.support.project import node

pytestmark = pytest.mark.skipif(os.name != "posix", reason="paths")
UNREAD, UNLOADED, UNUSED = "may not read", "may not load a driver", "may not use the field"


@pytest.fixture
def place(tmp_path, monkeypatch):
    return Place(tmp_path, monkeypatch)


@pytest.fixture
def nowhere():
    """A server's keys, for a port on which none listens."""
    return {"hostname": "127.0.0.1", "port": free_port(), "database": "erp", "username": "etl"}


@pytest.mark.parametrize("type", ["postgresql", "mysql"])
def test_tls_files_are_held(place, nowhere, type):
    for key in ("sslrootcert", "sslcert", "sslkey"):
        files = {"sslcert": "dados/a.csv", key: ".lumo/site.id"}
        assert UNREAD in place.ask(type, **nowhere, **files)
    assert UNREAD not in place.ask(type, **nowhere, sslrootcert="/etc/ssl/certs/ca-certificates.crt")


def test_postgresql_loads_no_engine_and_uses_no_closed_socket(place, nowhere):
    assert "has a colon" in place.ask("postgresql", **nowhere, sslkey=place.written / "a.so:key")
    for host in (place.outside, f"127.0.0.1,{place.outside}"):
        assert UNREAD in place.ask("postgresql", **nowhere | {"hostname": host})
    assert "No such file" in place.ask("postgresql", **nowhere | {"hostname": place.named})


@pytest.mark.parametrize("host", ["127.0.0.1,", "@abstract"])
def test_postgresql_uses_no_socket_of_the_machines_own(tmp_path, nowhere, host):
    """Only the settings are made, so that a fault here connects to nothing."""
    runtime = Runtime(ZoneInfo("UTC"), tmp_path, Cancellation(), Reach(tmp_path, (tmp_path,)))
    with pytest.raises(RefusedError, match="socket that has no folder"):
        libpq_settings(Config(**nowhere | {"hostname": host}), Visit("erp", None, None, tmp_path, runtime))


def test_postgresql_borrows_no_password_of_the_machine(place, erp, monkeypatch):
    erp(f"CREATE ROLE {erp.name} LOGIN PASSWORD 's3nha-da-maquina'")
    config = erp.config | {"username": erp.name}
    (passwords := place.outside / "pgpass").write_text("*:*:*:*:s3nha-da-maquina\n")
    passwords.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(passwords))
    monkeypatch.setenv("PGPASSWORD", "s3nha-da-maquina")
    assert "no password supplied" in place.ask("postgresql", **config)
    with monkeypatch.context() as remote:
        remote.setattr(EmbeddedHost, "reach", replace(place.reach, on_server=False))
        assert place.ask("postgresql", **config) == [[1]]
    assert place.ask("postgresql", password="s3nha-da-maquina", **config) == [[1]]


def test_the_name_of_a_postgresql_database_stays_a_name(place, erp):
    for name in (f"dbname={erp.name}", f"{erp.name}' port='1", f"{erp.name} port=1", erp.url):
        assert "does not exist" in place.ask("postgresql", **erp.config | {"database": name})


def test_no_harmless_key_names_a_server_or_cuts_the_settings_short(offline, nowhere):
    informix = nowhere | {"informixserver": "ol"}
    cases = [
        ("postgresql", nowhere | {"charset": "UTF8\0"}, "NUL"),
        ("mysql", nowhere | {"username": "etl\0"}, "NUL"),
        ("oracle", {"datasource": "x", "username": "etl\0"}, "NUL"),
        ("informix", informix | {"database": "erp@other"}, "must name no server"),
        ("informix", informix | {"username": "etl;HOST=other"}, "semicolon"),
        *(
            ("firebird", nowhere | {"database": name}, "has a server in database")
            for name in ("other:erp", "other/3050:/a.fdb", "inet://other/erp", r"\\other\erp")
        ),
    ]
    for id, (type, config, _words) in enumerate(cases, 2):
        offline.save("credential", id, key=f"k{id}", type=type, config=config)
    for id, name in enumerate((r"C:\dados\erp.fdb", "/data/a:b.fdb", "erp"), 20):
        offline.save("credential", id, key=f"k{id}", type="firebird", config=nowhere | {"database": name})
    messages = [issue["message"] for issue in offline.issues(code=8)]
    assert len(messages) == len(cases)
    assert all(
        sum(words in each for each in messages) == [case[2] for case in cases].count(words) for *_, words in cases
    )


def test_a_connection_url_is_held_too(place, nowhere):
    url = f"postgresql://etl@127.0.0.1:{nowhere['port']}/erp?sslrootcert=.lumo/site.id"
    place.project.ready([node("source", "ExtractPostgreSQL", Credential="var-ERP", SQL="SELECT 1")])
    assert UNREAD in place.project.run(None, "--var", f"ERP={url}", code=9)["message"]


def test_embedded_firebird_needs_a_folder_that_may_be_written(place):
    pytest.importorskip("firebird.driver")
    for name in ("erp.fdb", place.named / "erp.fdb"):
        assert "--allow-write" in place.ask("firebird", database=name, username="SYSDBA", serverType="Embedded")


def test_oracle_uses_only_the_network_and_open_wallets(place, nowhere):
    address = f"127.0.0.1:{nowhere['port']}/erp"
    for config, words in [
        ({"wallet_location": place.outside}, UNREAD),
        ({"config_dir": ".lumo"}, UNREAD),
        ({"datasource": f"tcps://{address}?wallet_location={place.outside}"}, UNREAD),
        ({"datasource": f'(DESCRIPTION=(SECURITY=(MY_WALLET_DIRECTORY = "{place.outside}")))'}, UNREAD),
        ({"datasource": f"config-file://{place.outside}/a.json"}, UNUSED),
        ({"datasource": f"(DESCRIPTION=(ADDRESS=(PROTOCOL=BEQ)(PROGRAM={place.written}/a)))"}, UNUSED),
        ({"thick": True, "lib_dir": place.written}, UNLOADED),
        ({"config_dir": place.written}, UNLOADED),
        ({"thick": True, "config_dir": "dados"}, UNLOADED),
        ({"wallet_location": place.named, "config_dir": "dados"}, "DPY-6005"),
    ]:
        assert words in place.ask("oracle", **{"datasource": address, "username": "etl", **config}, password="p4ss")


class TestOdbc:
    @pytest.fixture
    def ask(self, place):
        needs("SQLite3")
        with closing(sqlite3.connect(place.home / "erp.db", isolation_level=None)) as connection:
            connection.execute("CREATE TABLE t AS SELECT 7 AS id")
            connection.execute(f"CREATE VIEW v AS SELECT blob_import('{place.outside}/a.csv') AS id")
        return lambda text, sql="SELECT id FROM t", **more: place.ask("odbc", sql, odbcconnection=text, **more)

    def test_a_file_is_held_however_it_is_written(self, place, ask):
        assert ask(f"Driver=SQLite3;Database={place.home}/erp.db") == ask("Driver={sqlite3};Database=erp.db") == [[7]]
        catalog = ".lumo/catalog.sqlite"
        for rest in (f"Database={catalog}", f"A={{;Database={catalog};}};Database=erp.db"):
            assert "a job on this agent may not" in ask(f"Driver=SQLite3;{rest}")
        assert UNREAD in ask("Driver=SQLite3", password=f";Database={catalog};")
        assert UNREAD in ask("Driver=SQLite3", secureFields={"Database": catalog}, password="")
        for name in (f"file:{catalog}", f"none/../{catalog}"):
            assert UNUSED in ask(f"Driver=SQLite3;Database={name}", secureFields={})

    def test_only_an_installed_driver_is_loaded(self, place, ask):
        library = next(Path("/usr").glob("lib*/**/libsqlite3odbc.so"))
        assert ask(f"Driver={library};Database=erp.db") == [[7]]
        for folder, words in ((place.home, UNLOADED), (place.written, UNLOADED), (place.outside, UNREAD)):
            assert words in ask(f"Driver={shutil.copy(library, folder)};Database=erp.db")
        assert "no ODBC driver is called" in ask(f"Driver=./{library.name};Database=erp.db")
        for field, words in [
            ("LoadExt=a", UNUSED),
            ("FILEDSN=a", UNUSED),
            ("pqopt={sslkey=a:b}", UNUSED),
            ("Tracefile=a", UNUSED),
            ("NoCreat=0", UNUSED),
            ("PLUGIN_DIR=./dados/a.csv", UNLOADED),
            (f"Unheard=/usr/lib/x {place.written}/a.so", UNLOADED),
        ]:
            assert words in ask(f"Driver=SQLite3;Database=erp.db;{field}")
        assert ask(r"Driver=SQLite3;Database=erp.db;Server=erp\a;HTTPPath=/sql/1.0/a;Schema=dados") == [[7]]

    def test_sqlite_has_no_function_that_reaches_files(self, place, ask):
        calls = ("[blob_export]('a', 'b.bin')", f"load_extension('{place.written}/a')", "id FROM v")
        for call in calls:
            assert "may not call" in ask("Driver=SQLite3;Database=erp.db", f"SELECT {call}")
        assert not (place.home / "b.bin").exists()

    def test_the_login_of_a_dsn_or_of_the_machine_goes_nowhere_else(self, erp, ask):
        assert ask(reaching(erp), "SELECT 1") == [[1]]
        assert UNUSED in ask(f"DSN=erp;Server=127.0.0.1;Port={erp.port}")
        assert UNUSED in ask(f"{reaching(erp)};Trusted_Connection=Yes")
