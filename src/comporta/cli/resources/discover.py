"""The discover command."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from comporta.cli.resources.credentials import pushed_id
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import CredentialRef
from comporta.cli.shell.progress import watching
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.workspace.discovery.discover import Discovery

_OUTCOMES = {
    "written": later("written"),
    "refreshed": later("refreshed"),
    "unchanged": later("up to date"),
    "kept": later("left alone"),
    "skipped": later("skipped"),
}


def _globs(help: str) -> Any:
    return typer.Option(metavar="GLOB", help=help + " " + _("Repeat it, or use commas."))


def discover(
    call: Call,
    ref: CredentialRef,
    schema: Annotated[list[str] | None, _globs(_("Only these schemas."))] = None,
    include: Annotated[list[str] | None, _globs(_("Only these tables, as name or schema.name."))] = None,
    exclude: Annotated[list[str] | None, _globs(_("Not these tables."))] = None,
    views: Annotated[bool, typer.Option("--views", help=_("Take views too."))] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=_("Show the proposals, and write nothing."))] = False,
) -> None:
    from comporta.workspace.discovery import choice as choosing
    from comporta.workspace.discovery import discover as discovering

    id, choice = pushed_id(call, ref), choosing.Choice(schema or (), include or (), exclude or (), views)
    with watching(call) as watch:
        found = discovering.discover(call.checkout, id, choice, dry_run, watch)
    steps = _next_steps(found)
    call.answer({**found.as_json(), "next": list(steps)}, lambda: _show(call, found, steps))


def _next_steps(found: Discovery) -> dict[str, str]:
    """The commands to run next, and what each is for."""
    outcomes = {entry.outcome for entry in found.tables} | {entry.outcome for entry in found.schedules}
    if found.dry_run or not outcomes & {"written", "refreshed"}:
        return {}
    return {
        "comporta push": _("save the files"),
        f"comporta flow run --tag {shlex.quote(found.credential)}": _("load the tables"),
        "comporta serve": _("run the schedules, which keep the tables right"),
    }


def _show(call: Call, found: Discovery, steps: dict[str, str]) -> None:
    headings = [_("source"), _("load"), _("outcome"), _("flow"), _("table"), _("reason")]
    lines = [
        [
            entry.source,
            f"{entry.load_type} {entry.write_mode}" if entry.load_type and entry.outcome != "kept" else "-",
            _(_OUTCOMES[entry.outcome]),
            entry.flow_path or "-",
            entry.table_path or "-",
            entry.note or entry.reason,
        ]
        for entry in found.tables
    ]
    call.out.table(headings, lines, whole=True)
    counts = Counter[str](entry.outcome for entry in found.tables)
    call.out.line()
    call.out.line(", ".join(f"{_(word)}: {counts[each]}" for each, word in _OUTCOMES.items() if each in counts))
    for schedule in found.schedules:
        call.out.line(f"schedule:{schedule.id}  {_(_OUTCOMES[schedule.outcome])}  {schedule.path or schedule.nome}")
    if found.views_left_out:
        call.out.line(_("Views left out: {count}. Take them with --views.", count=found.views_left_out), "dim")
    if found.dry_run:
        call.out.line(_("Nothing was written. Run it without --dry-run to write the files."))
    if steps:
        call.out.line(_("Next:"), "bold")
    for command, purpose in steps.items():
        call.out.line(f"  {command:{max(map(len, steps))}}  # {purpose}")
