"""Help, and what a wrong command line is told."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from comporta.cli.commands import COMMANDS, GROUPS
from tests.support.project import invoke

MISTAKES = {
    "rn": "Error: there is no command rn.",
    "flow rn": "Error: flow: there is no command rn. Did you mean run?",
    "--format json lint": "Error: --format goes after the command's whole name.",
    "lint --formt json": "Error: lint: there is no option --formt. Did you mean --format?",
    "rm": "Error: rm: REF is missing.",
    "new flow": "Error: new flow: --name NAME is missing.",
    "completion": "Error: completion: bash|zsh|fish|powershell is missing.",
    "lint --format": "Error: lint: --format needs a value.",
    "lint --no-color=hunter2": "Error: lint: --no-color takes no value.",
    "lint --format hunter2": "Error: lint: --format must be one of text, json.",
    "init hunter2": "Error: init: TENANT_ID must be a whole number from 1 to 2,147,483,647.",
    "flow run --parallel 0": "Error: flow run: --parallel must be a whole number from 1 to 64.",
    "status hunter2": "Error: status: there are too many arguments. Put text that holds spaces in quotes.",
}
# Most help is translated as its module loads, so this needs a process of its own.
BLOTTED = """
import json, re, sys, types
from comporta.model import i18n
from scripts.messages import source_messages
blots = {text: re.sub(r"(\\{.*?\\})|[A-Za-z]", lambda found: found[1] or "·", text) for text in source_messages()}
i18n._catalogue = lambda language: types.SimpleNamespace(gettext=lambda text: blots.get(text, text))
from tests.support.project import invoke
print(json.dumps(["".join(invoke(*line.split())[1:]) for line in sys.argv[1:]]))
"""


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_named_and_no_value_is_repeated(line):
    code, output, errors = invoke(*line.split())
    assert (code, output, errors.splitlines()[0]) == (2, "", MISTAKES[line])
    assert "--help" in errors
    assert "hunter2" not in errors


def test_every_command_takes_the_common_options():
    for command in COMMANDS:
        code, output, _errors = invoke(*command.split(), "--help")
        assert code == 0
        assert all(flag in output for flag in ("--format", "--workspace", "--server", "--no-input", "--no-color"))


def test_every_word_of_help_and_of_usage_errors_comes_from_the_catalogue():
    """With each of the catalogue's messages blotted out, only what a user types is left."""
    lines = ["", "--", *GROUPS, *(f"{name} --help" for name in COMMANDS), *MISTAKES]
    done = subprocess.run([sys.executable, "-c", BLOTTED, *lines], cwd=Path(__file__).parents[2], capture_output=True)
    assert done.returncode == 0, done.stderr
    text = re.sub(r"(?<![\w-])--?[a-z][\w-]*|\S+\|\S+|[\w-]+:10", " ", "\n".join(json.loads(done.stdout)))
    typed = {word for name in COMMANDS for word in name.split()} | {"comporta", "rn", "COMPORTA_AGENT_TOKEN"}
    defaults = {"text", "json", "Total", "month", "viewer"}
    alike_in_portuguese = {"REF", "ID", "N", "DIR", "URL", "URI", "SQL", "TAG", "GLOB", "BACKUP", "K", "V"}
    assert set(re.findall(r"[A-Za-z][\w-]*", text)) - typed - defaults - alike_in_portuguese == {"Error"}
