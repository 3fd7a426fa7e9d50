import itertools
import random
import re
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


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "l:\n  # A\n  - sql: a\n  # B\n  - sql: b # B\n  # C\n  - sql: c\nk:\n  - x\n  - y\n# R\nr: 1\n",
            "l:\n  # A\n  - sql: a\n  # C\n  - sql: c\nk:\n  - x\n# R\nr: 1\n",
        ),
        ("# The file\na: 1 # A\nb: 2\n", "# The file\nb: 2\n"),
        ("l:\n# A\n- {a: 1, b: 1}\n# B\n- {a: 2, b: 2}\n", "l:\n# B\n- {a: 2, b: 3}\n"),
        ("l:\n  # A\n  - sql: a # B\n", "l:\n  # A\n  - sql: edited # B\n  - sql: added\n"),
        ("a:\n  x: 1 # X\n# B\nb: '#' # B\n# End\n", "a: null\n# B\nb: '#' # B\n# End\n"),
        ("a:\n  x: 1\n\n# B\nb: 2\n", "a:\n  x: 1\n  y:\n    k: 1\n\n# B\nb: 2\n"),
        ("a: x # A\n\n# B\nb: 2\n", "a: |+ # A\n  # x\n\n# B\nb: 2\n"),
        ("l:\n  - a\n  - b\n  # - c\nm: 1\n", "l:\n  - a\n  # - c\nm: 1\n"),
        ("l: [\n  a, # A\n  b, # B\n]\n", "l:\n  - b # B\n"),
        ("a: &x\n  k: 1 # K\n# B\nb: *x\n", "a:\n  k: 1 # K\n# B\nb:\n  k: 2\n"),
        ("a: &x\n  k: 1\nb:\n  # M\n  <<: *x\nc: 1\n", "a: &x\n  k: 1\nb:\n  # M\n  <<: *x\nc: 2\n"),
    ],
)
def test_a_comment_follows_its_entry(before, after):
    head = "id: 1\n---\n"
    assert rewritten(head + before, parse(head + after)[1].value) == head + after


SCALARS = {"1": 1, "a#b": "a#b", "'a # b'": "a # b", "[x, y]": ["x", "y"], "{}": {}, "|": "one\n\n# two\n"}
NEW_VALUES = [None, 2, "it's # so", "one\ntwo", "kept\n\n", " indented\nx\n", [], {"p": {"q": [1, 2]}}]


def commented_map(chance, names, indent, depth):
    """Its lines and its value. Each key is unique, and its comments name it."""
    lines, value, pad = [], {}, " " * indent
    for name in itertools.islice(names, chance.randint(1, 3)):
        lines += [""] * chance.randint(0, 1) + [f"{pad}# above {name}"]
        shape = chance.choice(["scalar", "map", "list"] if depth else ["scalar"])
        written = chance.choice(list(SCALARS)) if shape == "scalar" else ""
        lines.append(f"{pad}{name}: {written} # beside {name}")
        if shape == "scalar":
            value[name] = SCALARS[written]
            lines += [f"{pad}  one", "", f"{pad}  # two"] * (written == "|")
        elif shape == "map":
            inner, value[name] = commented_map(chance, names, indent + chance.choice([2, 4]), depth - 1)
            lines += inner
        else:
            value[name], dash = [], pad + chance.choice(["", "  "])
            for item in itertools.islice(names, chance.randint(1, 3)):
                inner, rest = commented_map(chance, names, len(dash) + 2, depth - 1)
                lines += [f"{dash}# above {item}", f"{dash}- key: {item} # beside {item}", *inner]
                value[name].append({"key": item, **rest})
    return lines, value


def edited(chance, value):
    if isinstance(value, list):
        items = [edited(chance, item) for item in value if chance.random() > 0.25]
        return chance.sample(items, len(items))
    if not isinstance(value, dict):
        return value
    result = {"added": chance.choice(NEW_VALUES)} if chance.random() < 0.3 else {}
    for key, item in value.items():
        if (roll := chance.random()) > 0.3 or key == "key":
            result[key] = edited(chance, item)
        elif roll > 0.1:
            result[key] = chance.choice(NEW_VALUES)
    return result


def test_any_edit_leaves_each_remaining_entry_its_comments():
    for seed in range(40):
        chance = random.Random(seed)
        lines, value = commented_map(chance, (f"n{number}" for number in itertools.count()), 0, 2)
        text, body = "\n".join(["id: 1", "---", "nome: x", *lines, ""]), {"nome": "x", **edited(chance, value)}
        assert parse(text)[1].value == {"nome": "x", **value}
        result = rewritten(text, body)
        assert parse(result)[1].value == body, seed
        lines = [line.strip() for line in result.splitlines()]
        named = [(at, found[1]) for at, line in enumerate(lines) if (found := re.match(r"(?:- key: )?(n\d+)", line))]
        for at, name in named:
            assert (lines[at - 1], lines[at].endswith(f" # beside {name}")) == (f"# above {name}", True), seed
        assert result.count("# above") == result.count("# beside") == len(re.findall(r"'n\d+'", str(body))), seed
