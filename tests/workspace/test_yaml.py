from pathlib import Path

from comporta.workspace import yaml_reader

ROOT = Path(__file__).parents[2]
ODD = 'a: "é ção"\nb: [x:y, 010, 0o7, yes, 1_000, 1e3, ~, 2026-01-01, 1:30]\nc: |\n  ç\n\n  x\n---\né: {a: b}\n'


def test_both_parsers_give_the_same_values_and_places(monkeypatch):
    files = [*ROOT.glob("examples/*/*/*.yaml"), *ROOT.glob("src/comporta/demo/workspace/*/*.yaml")]
    texts = [ODD, *(file.read_text(encoding="utf-8") for file in files)]
    quick = list(map(yaml_reader.parse, texts))
    monkeypatch.setattr(yaml_reader, "_QUICK_BRACKETS", 0)
    assert quick == list(map(yaml_reader.parse, texts))
