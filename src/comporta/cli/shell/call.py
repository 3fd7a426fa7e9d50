"""What every command shares: its common options, the JSON envelope, and how an error is shown."""

from __future__ import annotations

import inspect
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from comporta.cli.shell.terminal import Terminal, plain_json
from comporta.model.errors import CancelledError, ComportaError, UsageError, explain
from comporta.model.i18n import _

if TYPE_CHECKING:
    from comporta.api.jobs import Rows
    from comporta.api.tenant import Tenant
    from comporta.model.refs import Ref
    from comporta.tenant.tenants import TenantStates
    from comporta.workspace.copies import Checkout
    from comporta.workspace.folder import WorkspaceFolder


@dataclass
class Call:
    """One use of a command: its common options, its output, and the workspace and tenant that it opens."""

    command: str
    json: bool
    workspace: Path
    server: str | None
    """The URL given with --server."""
    may_ask: bool
    out: Terminal
    """Prints the answer as text. It is muted under --format json, so a command gives both forms and one is seen."""
    err: Terminal
    held: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def checkout(self) -> Checkout:
        from comporta.library.connect import open_checkout

        return self.held.enter_context(open_checkout(self.workspace, self.server))

    @property
    def tenant(self) -> Tenant:
        return self.checkout.tenant

    def own_folder(self) -> WorkspaceFolder:
        """The workspace's folder, for a command that works only on this machine's own tenants."""
        from comporta.workspace.folder import WorkspaceFolder

        self.refuse_server()
        return WorkspaceFolder.find(self.workspace)

    @cached_property
    def own_tenants(self) -> TenantStates:
        from comporta.library.connect import open_site
        from comporta.tenant.tenants import TenantStates

        folder = self.own_folder()
        return TenantStates(self.held.enter_context(closing(open_site(folder))), folder.root)

    def refuse_server(self) -> None:
        if self.server:
            raise UsageError(_("this command works on the server's own machine."), _("Run it there, without --server."))

    def resolve(self, text: str, kind: str | None = None) -> Ref:
        return self.checkout.resolve(text, kind)

    def resolve_pushed(self, text: str, kind: str, push: bool | None = None) -> Ref:
        """Resolves a reference whose files must be as they were pushed. `push` is None in a command with no --push."""
        from comporta.workspace.freshness import require_pushed

        ref = self.resolve(text, kind)
        require_pushed(self.checkout, [ref], push)
        return ref

    @property
    def remarks(self) -> Terminal:
        """Where to print what is no part of the answer: with the text, but apart from JSON."""
        return self.err if self.json else self.out

    def answer(self, data: Any) -> None:
        """Prints `data` in the JSON envelope under --format json, and otherwise nothing."""
        if self.json:
            envelope = {"schemaVersion": 1, "command": self.command, "data": plain_json(data)}
            print(json.dumps(envelope, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))

    def say(self, data: Any, text: str, style: str | None = None) -> None:
        """Prints `data` under --format json, and otherwise the text."""
        self.answer(data)
        self.out.line(text, style)

    def show_rows(self, result: Rows) -> None:
        self.answer(result)
        self.out.rows(result)

    def show_list(self, results: Sequence[Any], headings: Sequence[str], cells: Iterable[Sequence[object]]) -> None:
        """Prints a list of things, whose first column is their id."""
        self.answer({"results": results, "matched": len(results)})
        self.out.table(headings, cells, right=[0])


def _common(
    format: Annotated[Literal["text", "json"], typer.Option(help=_("The form of the output."))] = "text",
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help=_("The workspace; by default, this folder or one above it."))
    ] = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help=_("A remote tenant's server."))] = None,
    no_input: Annotated[bool, typer.Option("--no-input", help=_("Never ask."))] = False,
    no_color: Annotated[bool, typer.Option("--no-color", help=_("Print no colours."))] = False,
) -> None:
    """Declares the options that are added to every command."""


_COMMON = list(inspect.signature(_common, eval_str=True).parameters.values())


def as_command(name: str, function: Callable[..., None]) -> Callable[..., None]:
    """Wraps a function of a Call and its own parameters as a command, with the common options and error output."""
    own = list(inspect.signature(function, eval_str=True).parameters.values())[1:]

    def command(**values: Any) -> None:
        options = {parameter.name: values.pop(parameter.name) for parameter in _COMMON}
        color, as_json = not options["no_color"], options["format"] == "json"
        may_ask = not options["no_input"] and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
        out, err = Terminal(sys.stdout, color, muted=as_json), Terminal(sys.stderr, color)
        call = Call(name, as_json, options["workspace"] or Path(), options["server"], may_ask, out, err)
        try:
            with call.held:
                function(call, **values)
                sys.stdout.flush()
        except BrokenPipeError:
            # The reader has what it wanted, as `head` does.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (Exception, KeyboardInterrupt) as error:
            logging.getLogger("comporta").debug("%s failed", name, exc_info=True)
            worded = CancelledError() if isinstance(error, typer.Abort) else explain(error)
            refs = values.get("refs")
            _report(call, worded, refs[0] if refs and len(refs) == 1 else values.get("ref"))
            raise SystemExit(worded.exit_code) from None

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *_COMMON)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _report(call: Call, error: ComportaError, ref: str | None) -> None:
    from comporta.workspace.lint import LintError

    if isinstance(error, LintError):
        call.answer(error.report)
        if error.report.error_count > 1:
            call.out.issues(error.report)
    verb = call.command.rpartition(" ")[2] if ref else call.command
    call.err.line(f"Error: {verb} {ref}: {error}" if ref else f"Error: {verb}: {error}", "red")
