from pathlib import Path

import pytest

from comporta.workspace import yaml_reader
from comporta.workspace.yaml_reader import parse
from comporta.workspace.yaml_writer import rewritten

ROOT = Path(__file__).parents[2]
ODD = 'a: "é ção"\nb: [x:y, 010, 0o7, yes, 1_000, 1e3, ~, 2026-01-01, 1:30]\nc: |\n  ç\n\n  x\n---\né: {a: b}\n'


def test_both_parsers_give_the_same_values_and_places(monkeypatch):
    files = [*ROOT.glob("examples/*/*/*.yaml"), *ROOT.glob("src/comporta/demo/workspace/*/*.yaml")]
    texts = [ODD, *(file.read_text(encoding="utf-8") for file in files)]
    quick = list(map(yaml_reader.parse, texts))
    monkeypatch.setattr(yaml_reader, "_QUICK_BRACKETS", 0)
    assert quick == list(map(yaml_reader.parse, texts))


@pytest.mark.parametrize(
    "last", ["y: 1", "y: 1 # mine", "y: [{var: A}]", "y:\n      z: 1\n      # w: 2", "y: |\n      text"]
)
def test_a_new_key_does_not_part_a_comment_from_what_follows_it(last):
    text = f"id: 1\n---\nitems:\n  - key: a\n    {last}\n\n  # On b.\n  - key: b\n"
    body = parse(text)[1].value
    body["items"][0] |= {"new": 2, "newer": 3}
    assert rewritten(text, body) == text.replace("\n\n", "\n    new: 2\n    newer: 3\n\n")
