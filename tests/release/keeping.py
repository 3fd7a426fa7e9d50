"""Writes `tenants/<version>.zip`, a small tenant as this release stores it. Run it as a module, once for each release.

The archive holds the workspace, a backup, the catalog as PostgreSQL keeps it, and what the commands answered.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from scripts.postgres_server import postgres_server, programs
from tests.support.agent import queue
from tests.support.project import Project, invoke, node, sink
from tests.support.server import Server
from tests.support.source import Database

TENANTS = Path(__file__).with_name("tenants")
QUEUED, KILLED, CLONE = 4, 5, 6
"""The ids of three flows, and of their tables."""
PASSWORD = "a password for tests"
ORDERS = """
    CREATE TABLE pedidos (id bigint, cliente text, valor decimal(18, 2), emissao date, alterado timestamp, loja text);
    INSERT INTO pedidos VALUES
        (1, 'Açaí da Praça', 10.50, '2026-01-31', '2026-01-31 10:00:00.000001', 'loja-do-centro'),
        (2, NULL, 9999999999999999.99, '2026-02-01', '2026-02-01 11:00', 'loja-do-centro'),
        (3, '', -0.01, '2026-02-28', '2026-02-28 12:00', 'loja-do-centro'),
        (4, 'Outra', 1, '2026-02-28', '2026-02-28 13:00', 'loja-da-praia')"""
DELETION = "DELETE FROM pedidos WHERE id = 3"
CHANGE = "UPDATE pedidos SET valor = 11, alterado = '2026-03-01 09:00' WHERE id = 1"
_TYPES = """
    SELECT 9007199254740993 AS inteiro, 0.1::double AS real, true AS certo, '\\x00\\xFF'::blob AS bytes,
           timestamptz '2026-01-01 00:00:00-03' AS instante, time '23:59:59' AS hora, [1, NULL] AS lista"""
_QUESTIONS = [
    *(("list", kind, "--remote") for kind in ("flow", "table", "credential", "schedule", "agent", "dw-desk")),
    *(("info", f"flow:{id}") for id in (1, 2, 3, CLONE)),
    *(("flow", "logs", f"flow:{id}") for id in (1, 2, 3)),
    *(("sql", f'SELECT * FROM "table:{id}" WHERE _run_id > 0 ORDER BY 1') for id in (1, 2, 3)),
    ("sql", 'SELECT * FROM "table:1" ORDER BY 1', "--as-of", "1"),
    ("flow", "logs", "flow:1", "--job", "1"),
    ("flow", "versions", "flow:1"),
    ("table", "history", "table:1"),
    ("schedule", "logs", "schedule:1"),
    ("alert", "list"),
    ("user", "list"),
    ("audit",),
]


def _write_resources(project):
    project.save("variables", items=[{"key": "LOJA", "value": "loja-do-centro", "is_secret": True}])
    project.save("dw-desk", 1)
    for_ever = {"retention": "36500d"}
    project.table("ID", id=1, checks=[{"not_null": ["VALOR"]}], **for_ever)
    project.table(id=2, table_type="datalake", partition_column="EMISSAO", **for_ever)
    project.table(id=3, **for_ever)
    changed = "SELECT * EXCLUDE (loja) FROM pedidos WHERE loja = '{LOJA}' AND alterado > '{LastDataPoint}'"
    sweep = {"sql": "SELECT id FROM pedidos", "credentialId": 1}
    project.flow(changed, "Incremental", "ALTERADO", lookback="10m", key_sweep=sweep, accept_warnings=["secret-in-sql"])
    window = project.query("SELECT id, emissao FROM pedidos WHERE emissao BETWEEN '{StartDate}' AND '{EndDate}'")
    project.flow([window, sink("source", 2, Mode="Datalake", PartitionType="MONTH")], "Temporal", "EMISSAO", id=2)
    project.flow([project.query(_TYPES), node("all", "SQLProcessor", "source", SQL="FROM input")], id=3, table=3)
    for id in (QUEUED, KILLED):
        project.table(id=id, **for_ever)
        project.flow("SELECT {N} AS id", id=id, table=id, development_variables=[{"key": "N", "value": 1}])
    nightly = [{"type": "Day", "start_when": "03:00"}]
    mail = {"sendmail_success": True, "sendmail_emails": "etl@example.com"}
    project.save("schedule", 1, triggers=nightly, flows=[{"flow_etl_id": 3, "context": "Total"}], **mail)
    project("push")


def _use(project):
    project.duck(ORDERS)
    project.run()
    project.duck(DELETION)
    project.run("KeySweep")
    project.duck(CHANGE)
    project.run()
    project("flow", "backfill", "flow:2", "--from", "2026-01", "--to", "2026-02")
    project("schedule", "run", "schedule:1")
    project("flow", "publish", "flow:1", "--desk", "1")
    project("clone", "flow:1")
    adding = project.start("user", "add", "admin", "--role", "admin", "--password-stdin", stdin=subprocess.PIPE)
    assert not adding.communicate(PASSWORD)[1]
    idle = "from comporta.tenant.runs.queue import QueueWorker; QueueWorker.step = lambda *_: None"
    with Server(project, program=("-c", f"{idle}; import comporta.__main__")) as server:
        queue(server, QUEUED, variables={"N": "2"})
    return {
        "user": project("token", "new", "--name", "script", "--user", "admin")["token"],
        "agent": project("new", "agent", "--name", "filial")["token"],
    }


def _kill_after_its_commit(project):
    dying = "import os; from comporta.catalog.runs.records import Runs; Runs.close = lambda *_, **__: os._exit(9)"
    process = project.start("flow", "run", KILLED, program=("-c", f"{dying}; import comporta.__main__"))
    process.communicate()
    assert (process.returncode, project.ids(KILLED)) == (9, [1])


def _postgresql_catalog(backup, scratch):
    with postgres_server() as port, Database(port) as database:
        assert invoke("restore", backup, scratch, "--catalog", database.url)[0] == 0
        command = [programs() / "pg_dump", "--inserts", "--no-owner", database.url]
        dump = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    # Only psql understands these.
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump)


def _forget_the_folder(project):
    """Delta Lake notes where a table was made, and never reads that."""
    for entry in project.root.rglob("_delta_log/*.json"):
        entry.write_bytes(entry.read_bytes().replace(project.root.parent.as_uri().encode(), b"file://"))


def keep(archive, scratch):
    folder = scratch / "kept"
    project = Project(folder / "workspace")
    _write_resources(project)
    tokens = _use(project)
    project("pull")
    _forget_the_folder(project)
    answers = [{"command": question, "data": project(*question)} for question in _QUESTIONS]
    for answer in answers:
        # That of a job's result, which a later release may raise.
        answer["data"].pop("version", None)
    project("backup", folder / "backup")
    dump = _postgresql_catalog(folder / "backup", scratch / "restored")
    (folder / "postgresql.sql").write_text(dump, encoding="utf-8")
    (folder / "known.json").write_text(json.dumps({"tokens": tokens, "answers": answers}, indent=1), encoding="utf-8")
    _kill_after_its_commit(project)
    _forget_the_folder(project)
    for leftover in (project.root / "erp.duckdb", *folder.glob("*.log")):
        leftover.unlink()
    tied = [path for path in folder.rglob("*") if path.is_file() and scratch.name.encode() in path.read_bytes()]
    assert not tied, f"{tied} name the folder that they were made in"
    shutil.make_archive(archive.with_suffix(""), "zip", folder)


if __name__ == "__main__":
    os.environ["COMPORTA_LANG"] = "en"
    if (target := TENANTS / f"{version('comporta')}.zip").exists():
        sys.exit(f"{target} is there already, and a release's tenant is never written again.")
    with tempfile.TemporaryDirectory() as temporary:
        keep(target, Path(temporary))
