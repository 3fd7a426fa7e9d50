"""What each release stored opens, whole, and goes on working."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest

from comporta.catalog.database import REVISION, Database
from comporta.catalog.site import Site
from comporta.tenant.retention.clean_up import clean_up
from comporta.tenant.tenants import TenantStates
from tests.release.keeping import CHANGE, CLONE, DELETION, KILLED, ORDERS, PASSWORD, QUEUED, TENANTS
from tests.support.agent import ended
from tests.support.project import Project, counts, invoke, warned
from tests.support.server import Server

_DEFINITIONS = {
    "sqlite": "SELECT name, sql FROM sqlite_master",
    "postgresql": """
        SELECT table_name, concat_ws(' ', column_name, udt_name, character_maximum_length, is_nullable,
                                     column_default, is_identity, collation_name)
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION ALL SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
                  WHERE connamespace = 'public'::regnamespace
        UNION ALL SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION ALL SELECT sequencename, data_type::text FROM pg_sequences""",
}


class Kept(Project):
    """A workspace that is there already."""

    def __init__(self, root):
        self.root, self.erp, self.errors, self.warehouse, self.server = root, None, "", None, None
        self.known = json.loads((root.parent / "known.json").read_bytes())
        self.duck(f"{ORDERS}; {DELETION}; {CHANGE}")


@pytest.fixture(params=sorted(TENANTS.glob("*.zip")), ids=lambda archive: archive.stem)
def archive(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "kept")
    return tmp_path / "kept"


@pytest.fixture
def in_place(archive, catalog):
    """As an upgrade finds it, on each kind of catalog."""
    if catalog:
        with psycopg.connect(catalog) as connection:
            connection.execute((archive / "postgresql.sql").read_bytes())
        for file in archive.glob("workspace/.lumo/catalog.sqlite*"):
            file.unlink()
        (archive / "workspace/.lumo/catalog.url").write_text(catalog, encoding="utf-8")
    return Kept(archive / "workspace")


def only_keys_of(old, new):
    """A later release may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: only_keys_of(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(only_keys_of, old, new))
    return new


def check_answers(kept):
    assert len(kept.known["answers"]) > 20
    for answer in kept.known["answers"]:
        assert only_keys_of(answer["data"], kept(*answer["command"])) == answer["data"], answer["command"]


def accept_secret_in_sql(kept):
    """The changelog's upgrade step for a flow of 0.1.0 that has a secret variable in its query."""
    for path in kept.root.glob("flows/*.yaml"):
        if "{LOJA}" in (text := path.read_text(encoding="utf-8")) and "secret-in-sql" not in text:
            path.write_text(f"{text}accept_warnings: [secret-in-sql]\n", encoding="utf-8")
    kept("push")


def check_it_goes_on(kept):
    accept_secret_in_sql(kept)
    assert counts(kept("flow", "undo", "flow:1")) == (0, 1, 0)
    assert kept.rows("ID", "VALOR")[0] == (1, Decimal("10.50"))
    kept.duck("INSERT INTO pedidos VALUES (5, 'Nova', 5, '2026-03-02', '2026-03-02 08:00', 'loja-do-centro')")
    # The secret variable picks the rows.
    record = kept.run()
    assert (record["status"], record["rowsIn"], counts(record)) == ("succeeded", 3, (1, 1, 0))
    assert kept.ids() == [1, 2, 5]
    for flow in (1, 3):
        assert kept("flow", "verify", f"flow:{flow}")["success"]
    assert counts(kept.run("Temporal:Range:2026-02-01..2026-03-31", flow=2)) == (3, 0, 2)
    assert kept.ids(2) == [1, 2, 4, 5]
    kept("flow", "run", CLONE)
    kept("flow", "publish", CLONE, "--desk", "1", "--copy-data", "--accept", "original-changed")
    assert kept.ids() == [1, 2, 5]


def test_a_release_has_left_a_tenant():
    assert (TENANTS / "0.1.0.zip").is_file()


def test_a_workspace_opens_as_it_was_and_goes_on(in_place):
    check_nothing_expires(in_place)
    check_answers(in_place)
    assert in_place("lint")["errorCount"] == 0
    assert {each["state"] for each in in_place("status")["results"]} == {"unchanged"}
    check_it_goes_on(in_place)


def restored(archive, catalog=None):
    code, _output, errors = invoke(
        "restore", archive / "backup", archive / "new", *["--catalog", catalog] * bool(catalog)
    )
    assert code == 0, errors
    kept = Kept(archive / "new")
    shutil.copytree(archive / "workspace", kept.root, ignore=shutil.ignore_patterns(".lumo"), dirs_exist_ok=True)
    kept("pull")
    return kept


def check_nothing_expires(kept):
    with closing(Site(kept.root / ".lumo")) as site:
        for tenant in TenantStates(site, kept.root).all().values():
            clean_up(tenant, datetime.now(UTC) + timedelta(days=9999))
    assert "No retention is set" in kept.text("retention")


def test_a_backup_is_restored(archive, catalog):
    kept = restored(archive, catalog)
    check_nothing_expires(kept)
    check_answers(kept)
    check_it_goes_on(kept)


@pytest.mark.parametrize("archive", [TENANTS / "0.1.0.zip"], indirect=True, ids=["0.1.0"])
@pytest.mark.parametrize("from_backup", [False, True])
def test_tables_that_have_no_writer_state_go_on_rightly(archive, from_backup):
    kept = restored(archive) if from_backup else Kept(archive / "workspace")
    assert kept.states() == {}
    accept_secret_in_sql(kept)
    with closing(Database(kept.root / ".lumo/catalog.sqlite")) as database, database.read() as connection:
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == REVISION

    def add(id, day):
        kept.duck(f"INSERT INTO pedidos VALUES ({id}, 'Nova', 5, '{day}', '{day} 08:00', 'loja-do-centro')")

    # As a commit that came late, which that release's cursor passed over.
    add(5, "2026-02-10")
    assert (counts(kept.run()), kept.ids()) == ((1, 0, 0), [1, 2, 5])
    add(6, "2026-03-02")
    record = kept.run()
    assert (record["status"], record["rowsIn"], kept.ids()) == ("succeeded", 2, [1, 2, 5, 6])

    # The days that were loaded are told from the rows.
    assert (counts(kept.run("Reconcile", flow=2)), kept.ids(2)) == ((1, 0, 0), [1, 2, 4, 5])
    add(7, "2026-04-02")
    assert "2026-03-01" in warned(kept.run("Temporal:Month:4-2026", flow=2))["history-missing"]
    kept.run("Temporal:Month:3-2026", flow=2)
    assert kept.ids(2) == [1, 2, 4, 5, 6, 7]


def test_a_run_that_was_undone_before_the_upgrade_is_marked(in_place, catalog):
    """The kept tenant has no undo, so its sweep is made one, as that release wrote it."""
    place = in_place.root / ".lumo/catalog.sqlite"
    with closing(psycopg.connect(catalog) if catalog else sqlite3.connect(place)) as connection:
        connection.execute("UPDATE runs SET undoes = 1 WHERE id = 2")
        connection.commit()
    runs = in_place("flow", "logs", "flow:1")["lista"]
    marked = [(each["jobId"], each["undoneBy"], each["caveats"]) for each in runs if each["undoneBy"]]
    assert marked == [(1, 2, ["undone"])]


def test_a_run_that_was_killed_after_its_commit_is_closed(archive):
    record = Kept(archive / "workspace")("flow", "status", KILLED)
    assert (record["status"], counts(record)) == ("succeeded", (1, 0, 0))


@pytest.mark.slow
def test_a_server_finishes_the_queued_run_and_knows_the_passwords_and_tokens(archive):
    kept = Kept(archive / "workspace")
    with Server(kept) as server:
        assert ended(server, kept("flow", "logs", QUEUED)["lista"][0]["jobId"])["status"] == "succeeded"
        assert kept.ids(QUEUED) == [2]
        login = server.client(None, "/api/v1").post("auth/login", json={"name": "admin", "password": PASSWORD})
        assert login.status_code == 200
        assert server.client(kept.known["tokens"]["user"]).get("runs/1").status_code == 200
        report = {"process": "a" * 32, "version": "1.28.0", "os": "Linux", "host": "filial", "kinds": []}
        agent = server.client(kept.known["tokens"]["agent"], "/api/v1/agent")
        assert agent.post("jobs", json=report, params={"wait": 0}).status_code == 200


def definitions(place):
    """As the database itself tells them."""
    with closing(Database(place)) as database, database.read() as connection:
        found = connection.exec_driver_sql(_DEFINITIONS[connection.dialect.name])
        # SQLite writes an added column on the line of the one before it.
        return sorted(
            (name, sorted(part.strip() for part in re.split(r"[,\n]", str(sql)) if part.strip())) for name, sql in found
        )


def test_a_migrated_catalog_is_the_same_as_a_new_one(in_place, catalog, erp, tmp_path):
    """So a change to the catalog's tables fails here until it has its migration."""
    old, new = (catalog, erp.url) if catalog else (in_place.root / ".lumo/catalog.sqlite", tmp_path / "new.sqlite")
    assert definitions(old) == definitions(new)
