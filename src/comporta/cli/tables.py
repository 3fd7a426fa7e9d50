"""table preview, table truncate and sql."""

from typing import Annotated

import typer

from comporta.cli.call import Call, reference
from comporta.cli.watching import watching
from comporta.model.errors import CancelledError
from comporta.model.i18n import _, rows

TableRef = Annotated[str, reference("table:20")]
Limit = Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help=_("The most rows to show."))]
_SHOWN_ROWS = 1000


def preview(call: Call, ref: TableRef, limit: Limit = 100) -> None:
    result = call.tenant.preview_table(call.resolve(ref, "table").id, limit)
    call.answer(result, lambda: call.out.rows(result))


def truncate(call: Call, ref: TableRef) -> None:
    table = call.resolve(ref, "table")
    if call.may_ask:
        payload = call.tenant.describe(table)
        question = _("Remove {rows} from {name}?", rows=rows(payload["_stored"]["rows"]), name=payload["nome"])
        if not typer.confirm(question, err=True):
            raise CancelledError
    with watching(call) as watch:
        deleted = call.tenant.truncate(table.id, watch)
    call.answer({"id": table.id, "deleted": deleted}, lambda: call.out.line(_("Removed {rows}.", rows=rows(deleted))))


def sql(
    call: Call,
    query: Annotated[str, typer.Argument(help=_("One SELECT. Each table goes by the nome in its file."))],
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help=_("The most rows: 1000 as text, all as JSON."))
    ] = None,
) -> None:
    with watching(call) as watch:
        result = call.tenant.sql(query, limit or (None if call.json else _SHOWN_ROWS), watch)
    call.answer(result, lambda: call.out.rows(result))
