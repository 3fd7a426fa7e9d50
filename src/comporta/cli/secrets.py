"""The approve command."""

import re
from typing import TYPE_CHECKING, Annotated

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import AnyRef, text_option
from comporta.cli.shell.prompts import confirmed
from comporta.cli.shell.terminal import Terminal
from comporta.model.errors import CancelledError, UsageError
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.resources import Waiting

_TITLES = {
    "script": later("The script of the node {name}:"),
    "odbc": later("The ODBC connection {name}:"),
    "alert": later("The alert URL {name}:"),
    "value": later("The value of {name}, in an alert's URL:"),
}


def approve(
    call: Call,
    ref: AnyRef,
    digest: Annotated[
        str | None, text_option("TEXT", _("Do not ask: approve what was shown with this digest."))
    ] = None,
) -> None:
    found = call.tenant.waiting(call.resolve(ref))
    if not found.texts:
        call.say(found, _("Nothing in {ref} waits for approval.", ref=found.ref))
        return
    if digest is None and not call.may_ask:
        call.answer(found)
        _show(call.out, found)
        raise UsageError(
            _("nothing was approved, since there is no terminal on which to ask."),
            _("Approve what is shown with: comporta approve {ref} --digest {digest}", ref=ref, digest=found.digest),
        )
    if digest is None:
        _show(call.err, found)
        if not confirmed(_("Approve this?")):
            raise CancelledError
    done = call.tenant.approve(found.ref, found.digest if digest is None else digest)
    names = ", ".join(each.name for each in done.texts)
    text = _("Approved in {ref}, version {version}: {names}.", ref=done.ref, version=done.version, names=names)
    call.say(done, text, "green")


def _show(terminal: Terminal, found: "Waiting") -> None:
    terminal.line(_("{ref}, version {version}", ref=found.ref, version=found.version), "bold")
    secret = _("A secret that an editor gave, which cannot be shown. If in doubt, give it a value yourself.")
    for each in found.texts:
        terminal.line()
        terminal.line(_(_TITLES[each.kind], name=_visible(each.name)), "bold")
        if each.text is None:
            terminal.line(secret, "yellow")
            continue
        for line in re.split(r"\r?\n", each.text.rstrip("\n")):
            terminal.line(f"| {_visible(line)}")


def _visible(line: str) -> str:
    """Escapes the characters that could hide part of a line, or turn its direction."""
    return "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in line)
