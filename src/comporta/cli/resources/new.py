"""The commands init, new, scaffold and schema."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from comporta.cli.shell import completion, options
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import Name, argument, offering, text_option
from comporta.model.errors import UsageError
from comporta.model.i18n import _, later
from comporta.model.loads import KINDS, LoadType
from comporta.model.refs import Ref, known_kind

Kind = Annotated[
    list[str], argument(later("KIND"), _("Such as 'flow', 'table' or 'node Join'."), completion.kinds_or_nodes)
]


def init(
    call: Call,
    tenant_id: options.NewTenantId,
    folder: Annotated[Path | None, argument("DIR", _("By default, this folder."))] = None,
    timezone: options.Timezone = None,
    catalog: Annotated[str | None, text_option("URL", _("Keep the catalog in PostgreSQL rather than SQLite."))] = None,
    warehouse: options.Warehouse = None,
    executor: options.TenantExecutor = None,
) -> None:
    from comporta.library.connect import init_workspace, server_of
    from comporta.workspace.schemas import SCHEMAS, SETTINGS, set_up_editor

    server = server_of(None, call.server)
    made, zone = init_workspace(folder or call.workspace, tenant_id, timezone, server, catalog, warehouse, executor)
    call.out.line(_("{path} is the workspace of tenant {id}, in {zone}.", path=made.root, id=tenant_id, zone=zone))
    advice = _("Next: 'comporta new credential', or 'comporta push' if it has files already.")
    call.out.line(_("Next: comporta pull") if made.server else advice, "dim")
    call.answer({"tenantId": tenant_id, "path": str(made.root), "timezone": zone})
    if not set_up_editor(made):
        text = _(
            "{settings} could not be set up. For completion in the editor, add to yaml.schemas the files of {path}."
        )
        call.err.line(text.format(settings=SETTINGS, path=SCHEMAS), "yellow")


def resource_json(ref: Ref | None, path: str | None) -> dict[str, Any]:
    """Names a resource in JSON output. A file that cannot be read has no kind, and the variables have no id."""
    return {"kind": ref and ref.kind, "id": (ref and ref.id) or None, "path": path}


def made_resource(call: Call, created: tuple[Ref, str], advice: str) -> None:
    ref, path = created
    call.say({"resource": resource_json(ref, path)}, _("Made {ref} in {path}.", ref=ref, path=path))
    call.out.line(advice, "dim")


def new_flow(
    call: Call,
    name: Name,
    load_type: Annotated[LoadType, typer.Option(help=_("How much a run asks of the source."))] = "Total",
) -> None:
    from comporta.workspace import create

    created = create.new_flow(call.checkout, name, load_type)
    advice = _("Write its query, then: comporta new table --from-flow {ref} --node origem", ref=created[0])
    if KINDS[load_type].has_cursor:
        why = _("--key is the column that tells rows apart. Without it, a changed row is added again.")
        advice += f" --key ID\n{why}"
    made_resource(call, created, advice)


def new_table(
    call: Call,
    from_flow: Annotated[str, text_option("REF", _("The flow that loads it."), offering("flow"))],
    node: Annotated[str, text_option("ID", _("The node that feeds the sink."))],
    name: Annotated[str | None, text_option(later("NAME"), _("The table's name; by default, the flow's."))] = None,
    table_type: Annotated[Literal["table", "datalake"], typer.Option(help=_("The kind of table."))] = "table",
    key: Annotated[
        list[str] | None, text_option(later("COLUMN"), _("A column of the unique key; may be repeated."))
    ] = None,
) -> None:
    from comporta.workspace import create

    flow = call.resolve(from_flow, "flow")
    created = create.new_table(call.checkout, flow, node, name, table_type, key or [])
    made_resource(call, created, _("The flow's file now names it. Next: comporta flow run {ref} --push", ref=flow))


def new_credential(
    call: Call,
    type: Annotated[
        str, text_option(later("TYPE"), _("The kind of database, such as postgresql."), completion.credential_types)
    ],
    name: Name,
) -> None:
    from comporta.workspace import create, scaffolds

    created = create.create(call.checkout, "credential", scaffolds.credential_text(name, type))
    text = _("Replace its example values, add any password, then: comporta push && comporta credential test {ref}")
    made_resource(call, created, text.format(ref=created[0]))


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
    call.say({"kind": name, "yaml": text}, text.rstrip())


def schema(call: Call, kind: Kind) -> None:
    from comporta.model.resources import SHAPES
    from comporta.workspace.scaffolds import node_kind
    from comporta.workspace.schemas import json_schema

    name, is_node = _kind(kind)
    found = json_schema(node_kind(name).options if is_node else SHAPES[name])
    call.say(found, json.dumps(found, indent=2, ensure_ascii=False))
