"""The commands credential test, schema and query."""

from typing import Annotated

import typer

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import CredentialRef, Limit
from comporta.cli.shell.progress import watching
from comporta.model.errors import SourceError
from comporta.model.i18n import _


def pushed_id(call: Call, ref: str) -> int:
    from comporta.workspace.freshness import require_pushed

    credential = call.resolve(ref, "credential")
    require_pushed(call.checkout, [credential], push_first=None)
    return credential.id


def test(call: Call, ref: CredentialRef) -> None:
    id = pushed_id(call, ref)
    try:
        with watching(call) as watch:
            server = call.tenant.inspect_credential(id, False, watch).server
    except SourceError as error:
        call.answer({"ok": False, "message": str(error)}, lambda: None)
        raise
    call.say({"ok": True, "server": server}, _("Connected to {server}.", server=server))


def schema(call: Call, ref: CredentialRef) -> None:
    id = pushed_id(call, ref)
    with watching(call) as watch:
        tables = call.tenant.inspect_credential(id, True, watch).tables

    def show() -> None:
        for table in tables:
            call.out.line(f"{table.schema_name}.{table.name}", "bold")
            width = max(len(column.name) for column in table.columns)
            for column in table.columns:
                note = _("key") if column.name in table.primary_key else "" if column.nullable else _("not null")
                call.out.line(f"  {column.name:{width}}  {column.type}  {note}".rstrip())
        if not tables:
            call.out.line(_("The login can read no table."))

    call.answer({"tables": tables}, show)


def query(
    call: Call,
    ref: CredentialRef,
    sql: Annotated[str, typer.Option("--sql", metavar="SQL", help=_("One SELECT."))],
    limit: Limit = 100,
) -> None:
    id = pushed_id(call, ref)
    with watching(call) as watch:
        result = call.tenant.query_credential(id, sql, limit, watch)
    call.answer(result, lambda: call.out.rows(result))
