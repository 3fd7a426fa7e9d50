"""The table commands, and sql."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Literal

import typer

from comporta.cli.runs.records import with_caveats
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import MAX_SERIAL, Limit, argument, flag, number_option, reference, text_option
from comporta.cli.shell.progress import watching
from comporta.cli.shell.prompts import confirmed
from comporta.cli.shell.terminal import clock
from comporta.model.errors import CancelledError, InvalidError, UsageError
from comporta.model.i18n import _, later, number, rows

if TYPE_CHECKING:
    from comporta.api.records import RunWarning
    from comporta.columnar.export import Exported

TableRef = Annotated[str, reference("table")]
AsOf = Annotated[int | None, number_option(later("RUN"), MAX_SERIAL, _("Read it as it stood after this run."))]
AsUser = Annotated[
    str | None, typer.Option(metavar=later("NAME"), help=_("For an admin: show only what this user may see."))
]
FileType = Annotated[
    Literal["csv", "csv-br", "parquet", "xlsx"] | None,
    typer.Option(help=_("By default, the file's extension. csv-br is CSV as Brazilian Excel opens it.")),
]
Overwrite = Annotated[bool, flag("--force", _("Write over a file that exists."))]
_OUTPUT = typer.Option("--output", "-o", metavar=later("FILE"), help=_("The file to write, or - for standard output."))
_SHOWN_ROWS = 1000


def preview(call: Call, ref: TableRef, limit: Limit = 100, as_of: AsOf = None, as_user: AsUser = None) -> None:
    call.show_rows(call.tenant.preview_table(call.resolve(ref, "table").id, limit, as_of, as_user))


def history(call: Call, ref: TableRef, limit: Limit = 20) -> None:
    zone = call.tenant.timezone
    commits = call.tenant.table_history(call.resolve(ref, "table").id, limit)
    headings = [_("version"), _("when"), _("action"), _("run"), "flow"]
    headings += [_("inserted"), _("updated"), _("deleted"), _("rows after")]
    cells = []
    for each in commits:
        action = with_caveats(f"{each.action} {each.undoes or ''}".strip(), each.caveats)
        counts = ("" if n is None else number(n) for n in (each.inserted, each.updated, each.deleted, each.rows))
        cells.append([each.version, clock(each.at, zone), action, each.job_id or "", each.flow_id or "", *counts])
    call.out.table(headings, cells, right=[0, *range(3, 9)])
    call.out.zone(zone)
    call.answer({"results": commits})


def check(
    call: Call,
    ref: TableRef,
    sql: Annotated[str | None, text_option("SQL", _("Try this condition, and not the checks in the file."))] = None,
) -> None:
    from comporta.api.checks import TryingChecks
    from comporta.workspace.freshness import edited_body

    table = call.resolve(ref, "table")
    with edited_body(call.checkout, table) as body, watching(call) as watch:
        checks = [{"sql": sql}] if sql is not None else None if body is None else body.get("checks") or []
        if not (checks is None or (isinstance(checks, list) and all(isinstance(each, dict) for each in checks))):
            raise InvalidError(_("{ref} does not fit its schema.", ref=table), _("See why with: comporta lint"))
        results = call.tenant.try_checks(table.id, TryingChecks(checks=checks), watch)
    for each in results:
        counts = {"broken": number(each.broken or 0), "rows": number(each.rows)}
        verdict = each.problem or _("rows that break it: {broken} of {rows}.", **counts)
        call.out.line(f"{each.check}: {verdict}", "green" if each.broken == 0 else "red")
        if each.examples:
            call.out.rows(each.examples)
    if not results:
        call.out.line(_("The table has no checks."))
    call.answer({"results": results})
    if any(each.problem for each in results):
        raise SystemExit(InvalidError.exit_code)
    if any(each.broken for each in results):
        raise SystemExit(1)


def export(
    call: Call,
    ref: TableRef,
    output: Annotated[str, _OUTPUT],
    type: FileType = None,
    as_of: AsOf = None,
    as_user: AsUser = None,
    force: Overwrite = False,
) -> None:
    from comporta.library.export import export_table

    table = call.resolve(ref, "table")
    with watching(call, bars=output != "-") as watch:
        result = export_table(call.tenant, table.id, _opened(output), type, as_of, force, watch, as_user)
    _tell_written(call, output, result, [])


def _opened(output: str) -> Path | IO[bytes]:
    return sys.stdout.buffer if output == "-" else Path(output)


def _tell_written(call: Call, output: str, result: "Exported", warnings: "list[RunWarning]") -> None:
    is_piped = output == "-"
    # Nothing but the rows goes where they do.
    out = replace(call.err, muted=call.json) if is_piped else call.out
    sys.stdout.flush()
    if not is_piped:
        out.line(_("Wrote {rows} to {path}.", rows=rows(result.rows), path=output))
    for remark in result.remarks():
        out.line(remark, "yellow")
    out.warnings(warnings)
    with redirect_stdout(out.file):
        call.answer(
            {"path": output if is_piped else str(Path(output).resolve()), **asdict(result), "warnings": warnings}
        )


def maintain(call: Call, ref: TableRef) -> None:
    table = call.resolve(ref, "table")
    with watching(call) as watch:
        done = call.tenant.maintain(table.id, watch)
    text = _(
        "Small files merged: {merged}, into {written}. Old files deleted: {deleted} ({size} kB).",
        merged=number(done.files_merged),
        written=number(done.files_written),
        deleted=number(done.files_deleted),
        size=number(done.bytes_freed // 1000),
    )
    call.say(done, text)


def truncate(call: Call, ref: TableRef) -> None:
    table = call.resolve(ref, "table")
    if call.may_ask:
        payload = call.tenant.describe(table)
        question = _("Remove {rows} from {name}?", rows=rows(payload["_stored"]["rows"] or 0), name=payload["nome"])
        if not confirmed(question):
            raise CancelledError
    with watching(call) as watch:
        deleted = call.tenant.truncate(table.id, watch)
    call.say({"id": table.id, "deleted": deleted}, _("Removed {rows}.", rows=rows(deleted)))
    for copy in call.tenant.describe(table).get("_copies", ()):
        if copy["problem"]:
            call.remarks.line(f"{copy['name']}: {copy['problem']}", "yellow")


def sql(
    call: Call,
    query: Annotated[str, argument("SQL", _("One SELECT. Each table goes by the nome in its file."))],
    limit: Annotated[
        int | None, number_option("N", 10**9, _("The most rows: 1000 as text, all as JSON or in a file."))
    ] = None,
    as_of: AsOf = None,
    as_user: AsUser = None,
    output: Annotated[str | None, _OUTPUT] = None,
    type: FileType = None,
    force: Overwrite = False,
) -> None:
    if output is not None:
        from comporta.library.export import export_query

        with watching(call, bars=output != "-") as watch:
            done = export_query(call.tenant, query, limit, _opened(output), type, as_of, force, watch, as_user)
        _tell_written(call, output, *done)
        return
    if type or force:
        raise UsageError(
            _("--type and --force are for a file."), _("Name one with --output, or - for standard output.")
        )
    with watching(call) as watch:
        result = call.tenant.sql(query, limit or (None if call.json else _SHOWN_ROWS), watch, as_of, as_user)
    call.show_rows(result)
