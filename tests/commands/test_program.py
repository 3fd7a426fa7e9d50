"""The program as a whole: its envelope, its start-up, its terminal, and its installation."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from comporta.cli.app import build_app
from comporta.cli.commands import COMMANDS
from comporta.server.pages import BUNDLE
from tests.support.project import invoke, node

ROOT = Path(__file__).parents[2]


@pytest.mark.both_ways
def test_the_envelope_and_the_exit_codes(offline, tmp_path):
    assert json.loads(offline.text("list", "flows", "--format", "json")) == {
        "schemaVersion": 1,
        "command": "list",
        "data": {"results": [], "matched": 0},
    }
    for arguments, code in [
        (["info", "flow:9"], 5),
        (["info", "flow:nope"], 5),
        (["info", "9"], 2),
        (["info", "flw:9"], 2),
        (["flow", "run", "table:1"], 2),
        (["flow", "run", "flow:1", "--var", "novalue"], 2),
        (["status", "--server", "http://127.0.0.1:1"], 7),
    ]:
        assert offline(*arguments, code=code) is None
        assert offline.errors.startswith("Error: ")
    assert invoke("status", "--workspace", tmp_path)[0] == 5


def loaded_by(project, *arguments, **environment):
    """The modules that a process of its own has at its end."""
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import comporta.__main__"
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=project.root, env=os.environ | environment, capture_output=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].decode().split())
    assert "typer" in loaded
    return loaded


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], ["sqlalchemy", "pydantic", "ruamel.yaml", "rich"]),
        (["lint"], ["sqlalchemy", "cryptography", "rich"]),
        (["push"], ["cryptography"]),
        (["init", "1", "--workspace", "../other"], ["cryptography", "sqlglot"]),
    ],
)
def test_light_commands_load_no_heavy_library(offline, arguments, spared):
    offline.table()
    # Only DuckDB's own SQL needs its parser.
    offline.flow([node("source", "ExtractPostgreSQL", Credential="erp", SQL="SELECT 1")])
    (offline.root.parent / "other").mkdir()
    heavy = {"alembic", "babel", "deltalake", "duckdb", "fastapi", "httpx", "numpy", "psycopg", "pyarrow", *spared}
    assert not loaded_by(offline, *arguments, COMPORTA_LANG="pt_BR") & heavy


def test_lint_parses_with_duckdb_alone(offline):
    offline.table(checks=[{"sql": "ID > 0"}])
    offline.flow("SELECT 1 AS id")
    assert loaded_by(offline, "lint") & {"duckdb", "numpy", "pandas", "pyarrow", "sqlglot"} == {"duckdb"}


def test_a_run_that_finds_nothing_new_loads_only_what_it_uses(project):
    project.ready("SELECT * FROM (SELECT 1 id) t WHERE id > {LastDataPoint}", "Incremental", "ID", key=["ID"])
    assert project.run()["inserted"] == 1
    loaded = loaded_by(project, "flow", "run", "flow:1")
    assert "psycopg" in loaded
    spared = {"alembic", "duckdb", "fastapi", "httpx", "pandas", "ray", "rich.console", "ruamel.yaml", "sqlglot"}
    spared |= {"pyarrow.dataset", "sqlalchemy.orm", "sqlalchemy.dialects.postgresql"}
    spared |= {"comporta.nodes.http_request", "comporta.sources.mysql"}
    spared |= {"comporta.cli.serve", "comporta.cli.resources.sync", "comporta.workspace.push"}
    assert loaded & spared == set()


@pytest.mark.parametrize(
    ("arguments", "built"),
    [(["lint", "flow"], 1), (["flow", "run", "--help"], 1), (["flow", "rn"], len(COMMANDS)), ([], len(COMMANDS))],
)
def test_only_the_command_that_is_named_is_built(arguments, built):
    app = build_app(arguments)
    groups = [app, *(group.typer_instance for group in app.registered_groups)]
    assert sum(len(group.registered_commands) for group in groups) == built


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_on_a_terminal_a_run_shows_its_speed_and_then_what_changed(offline):
    offline.ready("SELECT * FROM range(100000)")
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "comporta", "flow", "run", "flow:1", "--no-color"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, cwd=offline.root, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    assert b"rows/s" in screen
    assert screen.split()[-6:] == [b"table_1", b"100,000", b"0", b"0", b"0", b"100,000"]


def test_the_demo_shows_each_pair_and_its_suggestions_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, output, _errors = invoke("demo")
    assert code == 0
    results = json.loads(invoke("demo", "--format", "json")[1])["data"]["results"]
    assert len({result["pair"] for result in results}) == 5
    assert {run["status"] for result in results for run in result["runs"]} == {"succeeded"}
    assert [result["runs"][1]["updated"] for result in results] == [0, 0, 1, 3, 0]
    assert invoke("demo", "comporta-demo-2")[0] == 9
    monkeypatch.chdir("comporta-demo")
    suggestions = [shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  comporta ")]
    # Verify finds the deleted order.
    assert [invoke(*arguments)[0] for arguments in suggestions] == [0, 0, 1, 0, 0, 0]
    assert json.loads(invoke("lint", "--format", "json")[1])["data"]["warningCount"] == 0


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel(tmp_path):
    """The wheel's files stand ahead of the checkout's; its dependencies are this environment's."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", ROOT]
    stamp = BUNDLE / ".built"
    built = {stamp.read_text(): stamp.stat().st_mtime_ns} if stamp.exists() else {}
    subprocess.run(pip, check=True, capture_output=True)
    if shutil.which("npm") or os.environ.get("CI"):
        bundle = tmp_path / "site" / "comporta" / "server" / "bundle"
        named = re.findall(r'"/(assets/[^"]+)"', (bundle / "index.html").read_text(encoding="utf-8"))
        assert {Path(name).suffix for name in named} >= {".js", ".css"}
        assert all((bundle / name).is_file() for name in named)
        assert "## react-dom" in (bundle / "assets" / "licenses.txt").read_text(encoding="utf-8")
        # Other tests are serving the checkout's bundle: one that was up to date is left alone.
        assert built.get(stamp.read_text()) in (None, stamp.stat().st_mtime_ns)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    del environment["COMPORTA_LANG"]

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stdout

    assert str(tmp_path) in run(sys.executable, "-c", "import comporta; print(comporta.__file__)")
    scripts = os.pathsep.join(str(tmp_path / "site" / name) for name in ("bin", "Scripts"))
    assert "Incremental + append" in run(shutil.which("comporta", path=scripts), "demo")
    assert "de acordo" in run(shutil.which("lumo", path=scripts), "status", "--workspace", "comporta-demo")
