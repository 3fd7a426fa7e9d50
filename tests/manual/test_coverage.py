"""The manual names all that the product has, and no file that it lacks."""

import ast
import re
import tomllib

import pytest

from comporta.cli.commands import COMMANDS
from comporta.model.codes import CODES
from scripts import reference
from tests.manual.pages import CODE, PAGES, ROOT, spans

MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))


def test_every_command_is_documented():
    assert [name for name in COMMANDS if f"| `{name}" not in MANUAL] == []


def test_every_code_and_setting_is_documented():
    codes = set(CODE.findall(SOURCE))
    settings = set(re.findall(r'"(COMPORTA_[A-Z_]+)"', SOURCE))
    assert {"keys-taken", "join-fanout", "edges-disagree"} <= codes
    assert [name for name in codes | settings if f"`{name}`" not in MANUAL] == []


def test_every_warning_is_a_doubt_or_a_notice():
    """A code that the table lacks would pass for a notice."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "src").rglob("*.py"))
    calls = (each for tree in trees for each in ast.walk(tree) if isinstance(each, ast.Call))
    raised = {
        given.value
        for call in calls
        if re.search(r"(warn|[wW]arning)$", getattr(call.func, "attr", getattr(call.func, "id", "")))
        for given in (*call.args, *(each.value for each in call.keywords if each.arg == "code"))
        if isinstance(given, ast.Constant) and re.fullmatch(r"[a-z]+(-[a-z]+)*", str(given.value))
    }
    assert {"join-fanout", "window-bounds"} <= raised
    assert raised - {"incomplete"} - set(CODES) == set()


def test_the_generated_pages_follow_the_code():
    """`python3 scripts/dev.py docs` rewrites them."""
    pages = reference.pages()
    assert [page.name for page, text in pages.items() if page.read_text(encoding="utf-8") != text] == []
    assert [page.name for page, text in pages.items() if "| None" in text or "<!-- generated" not in text] == []


def test_the_guides_stay_short():
    """Tables of cases and limits belong in docs/reference/."""
    words = {page.name: len(page.read_text(encoding="utf-8").split()) for page in (ROOT / "docs").glob("*.md")}
    assert 0 < sum(words.values()) < 25_000, words


@pytest.mark.parametrize("name", ["ARCHITECTURE.md", "CONTRIBUTING.md"])
def test_the_files_that_it_names_exist(name):
    paths = [text for text in spans(ROOT / name) if re.fullmatch(r"[a-z.][\w.]*/[\w./-]*", text)]
    assert len(paths) > 10
    assert [path for path in paths if not any((start / path).exists() for start in (ROOT, ROOT / "src/comporta"))] == []


def test_the_architecture_lists_the_layers_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    section = (ROOT / "ARCHITECTURE.md").read_text(encoding="utf-8").partition("## Layers")[2]
    listed = [" | ".join(re.findall(r"\w+", cell)) for cell in re.findall(r"(?m)^\| (`.*?`) \|", section)]
    assert [listed] == [each["layers"] for each in settings["tool"]["importlinter"]["contracts"] if "layers" in each]


def test_each_promise_of_security_names_a_test():
    rows = [line for line in (ROOT / "SECURITY.md").read_text(encoding="utf-8").splitlines() if line.startswith("| ")]
    promises = [row for row in rows if not row.endswith("| test |")]
    assert len(promises) > 20
    for row in promises:
        file, name = re.search(r"`([\w/.]+)::(\w+)` \|$", row).groups()
        assert f"def {name}(" in (ROOT / "tests" / file).read_text(encoding="utf-8"), row
