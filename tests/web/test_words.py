"""The web app's Portuguese is complete, and holds nothing unused. ESLint sees to it that texts go through `t`."""

import json
import re
from ast import literal_eval
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "web" / "src"
TEXT = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
CALL = re.compile(rf"""\bt\(\s*{TEXT}(?:,\s*\{{\}},\s*"(\w+)")?""")


def code():
    return "\n".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.ts*") if path.name != "i18n.ts")


def fields(text):
    return set(re.findall(r"\{\{(\w+)\}\}", text))


def test_every_text_is_translated_once_and_with_its_fields():
    used = {literal_eval(text) + (f"_{context}" if context else "") for text, context in CALL.findall(code())}
    pairs = json.loads((SOURCE / "pt-BR.json").read_text(encoding="utf-8"), object_pairs_hook=list)
    known = [text for text, _translated in pairs]
    assert sorted(used - set(known)) == []
    assert sorted(set(known) - used) == []
    assert known == sorted(set(known))
    assert [text for text, translated in pairs if not translated or fields(text) != fields(translated)] == []


def test_only_literals_are_translated():
    assert re.findall(r"""\bt\(\s*[^\s"'].{0,40}""", code()) == []


def described(value):
    if isinstance(value, list):
        return {text for item in value for text in described(item)}
    if not isinstance(value, dict):
        return set()
    own = {value[key] for key in ("summary", "description") if isinstance(value.get(key), str)}
    return own | described(list(value.values()))


def test_the_forms_texts_come_from_the_server_in_each_language(served):
    english, portuguese = (
        described(served.server.api.get("kinds", headers={"Accept-Language": language}).json())
        for language in ("en", "pt-BR")
    )
    assert english
    assert english & portuguese == set()
