"""The commands that look into a credential's database: credential test, schema and query, and discover."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from comporta.cli.resources.source_check import Unpushed, try_file, trying_source
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import CredentialRef, Limit, flag
from comporta.cli.shell.progress import watching
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.workspace.discovery.files import Discovery

_OUTCOMES = {
    "written": later("written"),
    "refreshed": later("refreshed"),
    "unchanged": later("up to date"),
    "kept": later("left alone"),
    "skipped": later("skipped"),
}


def connect(call: Call, ref: CredentialRef, unpushed: Unpushed = False) -> None:
    id = (call.resolve if unpushed else call.resolve_pushed)(ref, "credential").id
    with trying_source(call) as watch:
        found = try_file(call, id, False, watch) if unpushed else call.tenant.inspect_credential(id, False, watch)
    lines = filter(None, [_("Connected to {server}.", server=found.server), found.isolation])
    told = {"isolation": found.isolation} if found.isolation else {}
    call.say({"ok": True, "server": found.server, **told}, "\n".join(lines))


def _globs(help: str) -> Any:
    return typer.Option(metavar="GLOB", help=help + " " + _("Repeat it, or use commas."))


Schemas = Annotated[list[str] | None, _globs(_("Only these schemas."))]
Included = Annotated[list[str] | None, _globs(_("Only these tables, as name or schema.name."))]
Excluded = Annotated[list[str] | None, _globs(_("Not these tables."))]


def schema(
    call: Call, ref: CredentialRef, schema: Schemas = None, include: Included = None, exclude: Excluded = None
) -> None:
    from comporta.workspace.discovery.catalogue import picked
    from comporta.workspace.discovery.plan import Choice, chosen

    id, choice = call.resolve_pushed(ref, "credential").id, Choice(schema or (), include or (), exclude or (), True)
    with watching(call) as watch:
        tables = call.tenant.inspect_credential(id, True, watch, names_only=True).tables
        tables = picked(call.tenant, id, tables, lambda names: names and chosen(names, choice), watch)
    for table in tables:
        call.out.line(f"{table.schema_name}.{table.name}", "bold")
        width = max((len(column.name) for column in table.columns), default=0)
        for column in table.columns:
            note = _("key") if column.name in table.primary_key else "" if column.nullable else _("not null")
            call.out.line(f"  {column.name:{width}}  {column.type}  {note}".rstrip())
    if not tables:
        call.out.line(_("The login can read no table."))
    call.answer({"tables": tables})


def query(
    call: Call,
    ref: CredentialRef,
    sql: Annotated[str, typer.Option("--sql", metavar="SQL", help=_("One SELECT."))],
    limit: Limit = 100,
) -> None:
    id = call.resolve_pushed(ref, "credential").id
    with watching(call) as watch:
        result = call.tenant.query_credential(id, sql, limit, watch)
    call.show_rows(result)


def discover_tables(
    call: Call,
    ref: CredentialRef,
    schema: Schemas = None,
    include: Included = None,
    exclude: Excluded = None,
    views: Annotated[bool, flag("--views", _("Take views too."))] = False,
    dry_run: Annotated[bool, flag("--dry-run", _("Show the proposals, and write nothing."))] = False,
) -> None:
    from comporta.workspace.discovery.files import discover
    from comporta.workspace.discovery.plan import Choice

    id = call.resolve_pushed(ref, "credential").id
    with watching(call) as watch:
        found = discover(call.checkout, id, Choice(schema or (), include or (), exclude or (), views), dry_run, watch)
    steps = _next_steps(found)
    call.answer({**found.as_json(), "next": list(steps)})
    _show_discovery(call, found, steps)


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


def _show_discovery(call: Call, found: Discovery, steps: dict[str, str]) -> None:
    headings = [_("source"), _("load"), _("outcome"), _("flow"), _("table"), _("reason")]
    lines = []
    for entry in found.tables:
        load = f"{entry.load_type} {entry.write_mode}" if entry.load_type and entry.outcome != "kept" else "-"
        paths = entry.flow_path or "-", entry.table_path or "-"
        lines.append([entry.source, load, _(_OUTCOMES[entry.outcome]), *paths, entry.note or entry.reason])
    call.out.table(headings, lines, whole=True)
    counts = Counter[str](entry.outcome for entry in found.tables)
    call.out.line()
    call.out.line(", ".join(f"{_(word)}: {counts[each]}" for each, word in _OUTCOMES.items() if each in counts))
    for schedule in found.schedules:
        call.out.line(f"schedule:{schedule.id}  {_(_OUTCOMES[schedule.outcome])}  {schedule.path or schedule.nome}")
    for gone in found.vanished:
        text = _("No longer in the source: {table}, which flow:{id} reads.", table=gone.source, id=gone.flow_id)
        call.out.line(text, "yellow")
    if found.views_left_out:
        call.out.line(_("Views left out: {count}. Take them with --views.", count=found.views_left_out), "dim")
    if found.dry_run:
        call.out.line(_("Nothing was written. Run it without --dry-run to write the files."))
    if steps:
        call.out.line(_("Next:"), "bold")
    for command, purpose in steps.items():
        call.out.line(f"  {command:{max(map(len, steps))}}  # {purpose}")
