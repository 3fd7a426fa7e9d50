"""The manual keeps up with the product."""

import re
import shlex
from pathlib import Path

import pytest

from comporta.cli.app import COMMANDS
from scripts import reference
from tests.support.project import invoke

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "examples" / "README.md"]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_every_command_is_documented():
    assert [name for name in COMMANDS if f"| `{name}" not in MANUAL] == []


def test_every_code_and_setting_is_documented():
    codes = set(re.findall(r'(?:code=|warn\(\s*|failing\(|\), |where, )"([a-z]+(?:-[a-z]+)+)",', SOURCE))
    settings = set(re.findall(r'"(COMPORTA_[A-Z_]+)"', SOURCE))
    assert {"keys-taken", "join-fanout", "edges-disagree"} <= codes
    assert [name for name in codes | settings if f"`{name}`" not in MANUAL] == []


def test_the_node_pages_follow_their_models():
    """`python3 scripts/dev.py docs` rewrites them."""
    pages = reference.pages()
    assert [page.name for page, text in pages.items() if page.read_text(encoding="utf-8") != text] == []
    assert [page.name for page, text in pages.items() if "| None" in text or "<!-- generated" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([\w./-]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_python_example_runs_on_the_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert invoke("demo")[0] == 0
    exec(*blocks("commands.md", "python"), {})
    assert capsys.readouterr().out.split()[1] == "1200"


@pytest.mark.parametrize("page", ["choosing.md", "deletions.md", "mismatch.md"])
def test_the_guides_run_on_the_demo(tmp_path, monkeypatch, page):
    assert invoke("demo", tmp_path / "demo")[0] == 0
    monkeypatch.chdir(tmp_path / "demo")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    results = [invoke(*shlex.split(line, comments=True)[1:]) for line in lines]
    assert [code for code, _output, _errors in results] == [int(line.endswith("# exit 1")) for line in lines]
    for quoted in re.findall(r"reports `(.*?)`", (ROOT / "docs" / page).read_text(encoding="utf-8")):
        assert quoted in results[-1][1]
