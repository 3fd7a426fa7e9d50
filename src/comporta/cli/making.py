"""init, new, scaffold and schema."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from comporta.cli.call import Call
from comporta.cli.tenants import ExecutorOption, WarehouseOption
from comporta.model.errors import UsageError
from comporta.model.i18n import _
from comporta.model.loads import LoadType
from comporta.model.refs import MAX_ID, Ref, known_kind

Name = Annotated[str, typer.Option(help=_("The name that people see."))]
Kind = Annotated[list[str], typer.Argument(metavar="KIND", help=_("Such as 'flow', 'table' or 'node Join'."))]


def init(
    call: Call,
    tenant_id: Annotated[int, typer.Argument(min=1, max=MAX_ID, help=_("Any number; a Lumo export has its own."))],
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help=_("By default, this folder."))] = None,
    timezone: Annotated[str | None, typer.Option(help=_("The tenant's time zone; by default, this machine's."))] = None,
    catalog: Annotated[
        str | None, typer.Option(metavar="URL", help=_("Keep the catalog in PostgreSQL rather than SQLite."))
    ] = None,
    warehouse: WarehouseOption = None,
    executor: ExecutorOption = None,
) -> None:
    from comporta.library.opening import init_workspace, server_of

    server = server_of(None, call.server)
    made, zone = init_workspace(folder or call.workspace, tenant_id, timezone, server, catalog, warehouse, executor)

    def show() -> None:
        call.out.line(_("{path} is the workspace of tenant {id}, in {zone}.", path=made.root, id=tenant_id, zone=zone))
        advice = _("Next: 'comporta new credential', or 'comporta push' if it has files already.")
        call.out.line(_("Next: comporta pull") if made.server else advice, "dim")

    call.answer({"tenantId": tenant_id, "path": str(made.root), "timezone": zone}, show)


def made_resource(call: Call, created: tuple[Ref, str], advice: str) -> None:
    ref, path = created

    def show() -> None:
        call.out.line(_("Made {ref} in {path}.", ref=ref, path=path))
        call.out.line(advice, "dim")

    call.answer({"resource": {"kind": ref.kind, "id": ref.id, "path": path}}, show)


def new_flow(
    call: Call,
    name: Name,
    load_type: Annotated[LoadType, typer.Option(help=_("How much a run asks of the source."))] = "Total",
) -> None:
    from comporta.workspace import creating

    created = creating.new_flow(call.checkout, name, load_type)
    made_resource(
        call, created, _("Write its query, then: comporta new table --from-flow {ref} --node origem", ref=created[0])
    )


def new_table(
    call: Call,
    from_flow: Annotated[str, typer.Option(metavar="REF", help=_("The flow that loads it."))],
    node: Annotated[str, typer.Option(metavar="ID", help=_("The node that feeds the sink."))],
    name: Annotated[str | None, typer.Option(help=_("The table's name; by default, the flow's."))] = None,
    table_type: Annotated[Literal["table", "datalake"], typer.Option(help=_("The kind of table."))] = "table",
    key: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help=_("A column of the unique key; may be repeated."))
    ] = None,
) -> None:
    from comporta.workspace import creating

    flow = call.resolve(from_flow, "flow")
    created = creating.new_table(call.checkout, flow, node, name, table_type, key or [])
    made_resource(call, created, _("The flow's file now names it. Next: comporta flow run {ref} --push", ref=flow))


def new_credential(
    call: Call, type: Annotated[str, typer.Option(help=_("The kind of database, such as postgresql."))], name: Name
) -> None:
    from comporta.workspace import creating

    created = creating.new_credential(call.checkout, name, type)
    made_resource(call, created, _("Fill it in, then: comporta push && comporta credential test {ref}", ref=created[0]))


def _kind(words: list[str]) -> tuple[str, bool]:
    """The kind's name, and whether it is a node's."""
    match words:
        case ["node", name]:
            return name, True
        case [name] if name != "node":
            return (name, True) if name[:1].isupper() else (known_kind(name), False)
    raise UsageError(_("name one kind."), _("Such as 'flow', 'table' or 'node Join'."))


def scaffold(call: Call, kind: Kind) -> None:
    from comporta.workspace import scaffolds

    name, is_node = _kind(kind)
    text = scaffolds.node_text(scaffolds.node_kind(name)) if is_node else scaffolds.file_text(name, call.workspace)
    call.answer({"kind": name, "yaml": text}, lambda: call.out.line(text.rstrip()))


def schema(call: Call, kind: Kind) -> None:
    from comporta.workspace import scaffolds

    found: dict[str, Any] = scaffolds.json_schema(*_kind(kind))
    call.answer(found, lambda: call.out.line(json.dumps(found, indent=2, ensure_ascii=False)))
