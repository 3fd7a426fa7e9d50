"""A new database is one package and one line of the registry."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb

import comporta
from tests.support.project import invoke

SOURCE = """
from dataclasses import replace

from comporta.sources import duckdb_file
from comporta.sources.source import Driver

WORDS = {"SALDO"}


class Config(duckdb_file.Config):
    username: str = "etl"


SOURCE = replace(
    duckdb_file.SOURCE,
    name="acme",
    node="ExtractAcme",
    title="Acme",
    config=Config,
    dialect=replace(duckdb_file.SOURCE.dialect, sqlglot=None, reserved=(f"{__name__}:WORDS",)),
    driver=Driver("acme_driver", "acme-driver", "acme"),
    harmless_keys=("username",),
)
"""
LINE = '    "acme": BuiltIn("acme.source", "ExtractAcme"),\n'
CREDENTIAL = """id: 1
kind: credential
lumo: v2
tenantId: 1
---
{nome: Acme, key: acme, type: acme, config: {database: acme.db, username: ana}}
"""
FACTS = """
import json
from comporta.agent.abilities import lacking
from comporta.sources.destinations import destination

body = {"type": "acme", "config": {"database": "acme.db", "username": "ana"}}
print(json.dumps([lacking(with_libraries=False)["ExtractAcme"], destination(body, None)]))
"""


def test_discovery_runs_agents_and_secrets_know_it_by_its_package_and_its_line(tmp_path):
    program, workspace = tmp_path / "program", tmp_path / "workspace"
    shutil.copytree(Path(comporta.__file__).parent, program / "comporta", ignore=shutil.ignore_patterns("bundle"))
    sources = program / "comporta" / "sources"
    (sources / "acme").mkdir()
    (sources / "acme" / "source.py").write_text(SOURCE)
    registry = (sources / "registry.py").read_text(encoding="utf-8")
    (sources / "registry.py").write_text(registry.replace("BUILT_IN = {\n", "BUILT_IN = {\n" + LINE), encoding="utf-8")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(program)}
        done = subprocess.run([sys.executable, *arguments], cwd=workspace, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout

    assert invoke("init", 1, workspace, "--timezone", "UTC")[0] == 0
    (workspace / "credentials" / "acme--1.yaml").write_text(CREDENTIAL)
    with duckdb.connect(workspace / "acme.db") as database:
        database.execute("CREATE TABLE saldo AS SELECT 7 AS id")
    for command in ("push", "discover credential:1", "flow run flow:1 --push"):
        python("-m", "comporta", *command.split())

    [flow] = (workspace / "flows").glob("*.yaml")
    assert '"saldo"' in flow.read_text(encoding="utf-8")
    with comporta.open_workspace(workspace) as opened:
        assert opened.read(1).read_all().to_pylist() == [{"ID": 7}]
    assert json.loads(python("-c", FACTS)) == ["comporta[acme]", {"type": "acme", "config.database": "acme.db"}]
