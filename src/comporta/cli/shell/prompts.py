"""Asks the user. A secret comes from a prompt or standard input, since an argument stays in the shell's history."""

import sys
from typing import Annotated

import typer

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import flag
from comporta.model.errors import UsageError
from comporta.model.i18n import _

PasswordStdin = Annotated[bool, flag("--password-stdin", _("Read the password from standard input."))]


def piped_line() -> str:
    # PowerShell opens what it pipes with a byte-order mark.
    line = sys.stdin.readline().rstrip("\r\n").removeprefix("\ufeff") if sys.stdin else ""
    if not line or any("\ud800" <= char <= "\udfff" for char in line):
        raise UsageError(_("standard input does not hold the line of text that was expected."), _("Pipe it in."))
    return line


def ask(prompt: str, hidden: bool = False) -> str:
    return str(typer.prompt(prompt, hide_input=hidden, err=True))


def password(call: Call, piped: bool, prompt: str, twice: bool = False) -> str:
    if piped:
        return piped_line()
    if not call.may_ask:
        raise UsageError(_("there is no terminal on which to ask for the password."), _("Use --password-stdin."))
    while True:
        typed = ask(prompt, hidden=True)
        if not twice or typed == ask(_("Once more"), hidden=True):
            return typed
        call.err.line(_("The two differ."), "yellow")


def confirmed(question: str) -> bool:
    answer = typer.prompt(_("{question} [y/N]", question=question), default="", show_default=False, err=True)
    return answer.strip().lower() in ("y", "yes", "s", "sim")
