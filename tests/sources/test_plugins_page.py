"""The package that docs/plugins.md builds, installed by its entry points and used in processes of its own."""

import os
import re
import shlex
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import comporta
from tests.release.surface import promised
from tests.support.project import invoke

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "plugins.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder that has the page's files."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    project = tomllib.loads(FILES["pyproject.toml"])["project"]
    lines = [
        line
        for group, points in project["entry-points"].items()
        for line in (f"[{group}]", *map(" = ".join, points.items()))
    ]
    info = tmp_path / "comporta_loja-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (info / "entry_points.txt").write_text("\n".join(lines))

    def run(*arguments, **settings):
        # `python -m` puts its folder on the path, and so installs the package.
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_its_commands_load_a_table_through_both_plugins(python, tmp_path):
    with closing(sqlite3.connect(tmp_path / "loja.db", isolation_level=None)) as db:
        db.execute("CREATE TABLE clientes (id INTEGER, cnpj TEXT)")
        db.execute("INSERT INTO clientes VALUES (1, '01.234.567/0001-89'), (2, NULL)")
    assert invoke("init", 1, tmp_path, "--timezone", "UTC")[0] == 0
    [commands] = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    outputs = [python(*shlex.split(line), "--format", "json") for line in commands.splitlines()]
    assert '"warningCount": 0' in outputs[1]
    with comporta.open_workspace(tmp_path) as workspace:
        rows = workspace.read(1).read_all().to_pylist()
    assert rows == [{"ID": 1, "CNPJ": "01234567000189"}, {"ID": 2, "CNPJ": None}]


def test_its_source_passes_the_suite_whatever_the_machines_settings(python):
    output = python("pytest", "-q", "test_sqlite.py", COMPORTA_LANG="pt_BR", COMPORTA_CATALOG="not a catalog")
    assert int(re.search(r"(\d+) passed", output)[1]) >= 17


def test_it_uses_only_public_names_and_lists_every_public_member():
    code = "".join(text for name, text in FILES.items() if name.endswith(".py"))
    assert set(re.findall(r"\bcomporta\.(\w+)", code)) <= {*comporta.__all__, "testing"}
    assert re.findall(r"from (comporta\S*) import", code) == ["comporta.testing"]
    names = ("Visit", "NodeContext", "Connection", "Source", "Dialect", "testing.Specimen")
    members = {member for name in names for member in promised()[f"python comporta.{name}"]}
    text = PAGE + (DOCS / "reference" / "plugin-interface.md").read_text(encoding="utf-8")
    assert {name for name in members if not re.search(rf"\b{name}\b", text)} == {"steady"}
