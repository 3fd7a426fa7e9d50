"""The tutorial, the READMEs and the guides work, step by step."""

import json
import re
import shutil
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from scripts import dev
from tests.manual.pages import README, README_PT, ROOT, TUTORIAL, Block, blocks
from tests.manual.reader import Reader
from tests.support.project import invoke

LANGUAGES = ("sh", "text", "yaml", "sql")


def data(*arguments):
    return json.loads(invoke(*arguments, "--format", "json")[1])["data"]


def localised(steps, erp):
    """With the test's database and a login of its own in place of the page's; and a trigger that is about to fire."""
    assert any(step.text.startswith("# credentials/") for step in steps)
    for step in steps:
        text = step.text.replace("leitura", f"{erp.name}_reader")
        if text.startswith("# credentials/"):
            for key in ("hostname", "port", "database"):
                text, count = re.subn(rf"\b{key}: \w+", f"{key}: {erp.config[key]}", text)
                assert count == 1, f"{step} must give {key}, or it would lead to another server"
        soon = datetime.now(UTC) + timedelta(seconds=4)
        yield replace(step, text=re.sub(r"\d{4}-\d\d-\d\dT00:00:00Z", f"{soon:%Y-%m-%dT%H:%M:%SZ}", text))


@pytest.fixture
def reader(tmp_path, monkeypatch, erp):
    monkeypatch.chdir(tmp_path)
    with Reader(tmp_path, erp) as made:
        yield made


@pytest.mark.slow
def test_the_tutorial_ends_with_a_published_flow_that_its_schedule_has_run(reader, erp):
    reader.follow(localised(blocks(TUTORIAL, *LANGUAGES), erp))
    assert data("info", "flow:pedidos")["payload"]["_state"] == "published"
    first = data("schedule", "logs", "schedule:pedidos")["lista"][-1]
    assert first["cause"] in ("trigger", "catch-up")
    assert [(step["context"], step["status"]) for step in first["steps"]] == [
        ("Incremental", "succeeded"),
        ("KeySweep", "succeeded"),
    ]
    (loaded,) = data("sql", "SELECT count(*) AS n, sum(VALOR) AS total FROM pedidos")["rows"]
    assert [tuple(loaded.values())] == erp("SELECT count(*), sum(valor)::text FROM pedidos")
    assert "change-me" not in Path("credentials/erp--1.yaml").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", [README, README_PT], ids=lambda page: page.name)
def test_the_readme_ends_with_a_loaded_table_and_a_server_that_will_load_it_again(reader, erp, page):
    reader.follow(localised([blocks(TUTORIAL, "sql")[0], *blocks(page, *LANGUAGES)], erp))
    assert data("sql", "SELECT count(*) AS n FROM pedidos")["rows"] == [{"n": 1000}]
    erp("UPDATE pedidos SET valor = 0; DELETE FROM pedidos WHERE id = 1")
    assert data("schedule", "next", "schedule:erp-hourly")["ativo"]
    data("schedule", "run", "schedule:erp-hourly")
    assert data("sql", "SELECT count(*) AS n FROM pedidos WHERE VALOR = 0")["rows"] == [{"n": 999}]
    assert data("lint")["warningCount"] == 0
    assert reader.server.poll() is None


@pytest.fixture(scope="module")
def made_demo(tmp_path_factory):
    """By the README's first command, with the tests' environment in place of a new one."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(dev, "project", lambda: Path(sys.prefix))
        dev.demo([])
    return folder / "comporta-demo"


@pytest.fixture
def demo(made_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_demo, tmp_path / made_demo.name))


@pytest.mark.parametrize("name", ["loads.md", "safeguards.md", "reading.md", "web.md"])
def test_the_guides_run_on_the_demo(demo, tmp_path, name):
    page, reader = ROOT / "docs" / name, Reader(tmp_path)
    assert blocks(page, "sh")
    reader.follow(blocks(page, "sh", "text"))


def test_the_python_example_runs_on_the_demo(demo, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs" / "reading.md", "python")[0].text, {})
    assert capsys.readouterr().out.split()[1] == "1200"


def test_the_contributors_sample_test_passes(project, erp):
    defined = {}
    exec(blocks(ROOT / "CONTRIBUTING.md", "python")[0].text, {}, defined)
    (sample,) = defined.values()
    sample(project, erp)


@pytest.mark.parametrize(
    ("typed", "promised", "fault"),
    [
        ("comporta scaffold nothing", "", "comporta scaffold nothing"),
        ("comporta scaffold table   # exit 1", "", "comporta scaffold table"),
        ("comporta scaffold table", "kind: …\nkind: flow", r"\['kind: flow'\] is not in"),
        ("curl localhost", "", "cannot follow"),
    ],
)
def test_a_step_that_does_not_hold_is_found(tmp_path, typed, promised, fault):
    with pytest.raises(AssertionError, match=fault):
        Reader(tmp_path).follow([Block(README, 1, "sh", typed), Block(README, 2, "text", promised)])
