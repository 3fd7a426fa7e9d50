"""Every command that the manual shows is one that the product takes."""

import re
import shlex

import pytest
import typer
from typer._click.exceptions import ClickException

from comporta.cli.app import build_app
from scripts import dev
from tests.manual.pages import PAGES, README, README_PT, blocks, links, spans
from tests.manual.shell import commands

TREE = typer.main.get_command(build_app())


def find(arguments):
    """The command or group that they start with, and the rest of them."""
    command, rest = TREE, list(arguments)
    while rest and rest[0] in getattr(command, "commands", {}):
        command = command.commands[rest.pop(0)]
    return command, rest


def complaint(arguments):
    command, rest = find(arguments)
    if hasattr(command, "commands") and rest and not rest[0].startswith("-"):
        return f"no command {rest[0]}"
    try:
        command.make_context("comporta", rest)
    except ClickException as error:
        return error.format_message()
    except typer.Exit as ending:  # --help and --version end with 0.
        return f"exit {ending.exit_code}" if ending.exit_code else None
    return None


def block_faults(text):
    faults = []
    for command in commands(text):
        arguments = command.arguments
        if command.words[1:2] == ("scripts/dev.py",):
            task = command.words[2]
            faults += [] if f"scripts/dev.py {task} " in dev.__doc__ else [f"dev.py has no task {task}"]
            arguments = command.words[2:] if task == "demo" else None
        if arguments is not None and (found := complaint(arguments)):
            faults.append(f"{shlex.join(command.words)}: {found}")
    return faults


def mention_faults(text):
    """A command in a sentence may leave out its arguments, so only its name and flags count."""
    if "scripts/dev.py " in text:
        return block_faults(text)
    if not re.match(r"(comporta|lumo) [a-z]", text):
        return []
    words = text.partition(" && ")[0].split()[1:]
    command, rest = find(words)
    if hasattr(command, "commands") and rest and re.fullmatch("[a-z-]+", rest[0]):
        return [f"{text}: no command {rest[0]}"]
    known = {"--help", *(flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts))}
    return [f"{text}: no flag {flag}" for flag in re.findall(r"--[a-z][a-z-]*", " ".join(rest)) if flag not in known]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_commands_parse(page):
    scripts = [block.text for block in blocks(page, "sh", "bash", "shell")]
    scripts += [typed for block in blocks(page, "console") for typed in re.findall(r"(?m)^\$ (.*)", block.text)]
    assert [fault for text in scripts for fault in block_faults(text)] == []
    assert [fault for text in spans(page) for fault in mention_faults(text)] == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("comporta flow walk flow:1", "no command walk"),
        ("cd erp && lumo push --everything   # it's all", "--everything"),
        ("comporta new flow --name x \\\n  --load-type Weekly", "must be one of"),
        ("TOKEN=$(comporta new flow)", "--name"),
        ('sudo -u etl LANG=C /opt/bin/comporta sql "SELECT\n1" two > out', "too many"),
        ("python3 scripts/dev.py dance", "no task dance"),
        ("python3 scripts/dev.py demo --loud", "--loud"),
    ],
)
def test_a_wrong_command_is_found(text, fault):
    (found,) = block_faults(text)
    assert fault in found.split(": ", 1)[-1]


def test_a_wrong_mention_is_found():
    assert mention_faults("comporta flow run <ref> [--push]") == []
    assert mention_faults("comporta flow walk") == ["comporta flow walk: no command walk"]
    assert mention_faults("comporta push [--all]") == ["comporta push [--all]: no flag --all"]


def test_the_readmes_say_the_same():
    def content(page):
        text = page.read_text(encoding="utf-8")
        prose = re.sub(r"(?s)```.*?```", "", text)
        return (
            [commands(block.text) for block in blocks(page, "sh")],
            [block.text for block in blocks(page, "yaml")],
            [link for link in links(page) if link[0] not in (README, README_PT)],
            [re.sub(r"[.,]", "", figure) for figure in re.findall(r"\d+(?:[.,]\d+)*", prose)],
        )

    assert content(README_PT) == content(README)
    assert (README_PT, "") in links(README)
    assert (README, "") in links(README_PT)
