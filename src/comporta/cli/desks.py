"""The commands new dw-desk, clone, and flow publish, versions and restore."""

from typing import Annotated

from comporta.cli.resources.new import made_resource, resource_json
from comporta.cli.runs.records import show_record
from comporta.cli.shell import options
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import FlowRef, flag, number_option, text_option
from comporta.cli.shell.progress import watching
from comporta.cli.shell.terminal import clock
from comporta.model.i18n import _, later
from comporta.model.refs import MAX_ID, Ref


def new_desk(call: Call, name: options.Name) -> None:
    from comporta.workspace.create import create
    from comporta.workspace.yaml_writer import dump

    created = create(call.checkout, "dw-desk", dump({"nome": name, "descricao": None}))
    made_resource(call, created, _("Put a flow on it with: comporta flow publish <ref> --desk {id}", id=created[0].id))


def clone(
    call: Call,
    ref: FlowRef,
    name: Annotated[str | None, text_option(later("NAME"), _("The clone's name; by default, from the flow's."))] = None,
) -> None:
    from comporta.workspace import desks

    made, paths = desks.clone(call.checkout, call.resolve(ref, "flow"), name)
    flow = made.flow.target
    for each, path in paths.items():
        call.out.line(_("Made {ref} in {path}.", ref=each, path=path))
    advice = _(
        "Edit and run it. To put it in the place of flow:{id}: comporta flow publish {ref} --desk <id>",
        id=flow.managed["cloned_from"],
        ref=flow.ref,
    )
    call.out.line(advice, "dim")
    tables = [resource_json(each.target.ref, paths.get(each.target.ref)) for each in made.tables]
    origin = {key: flow.managed.get(key) for key in ("cloned_from", "originalTableId")}
    call.answer({"resource": resource_json(flow.ref, paths.get(flow.ref)), "tables": tables, **origin})


def publish(
    call: Call,
    ref: FlowRef,
    desk: Annotated[str, text_option("ID", _("The desk; a slug works too."), options.offering("dw-desk"))],
    new: Annotated[bool, flag("--new", _("Publish a clone as a flow of its own."))] = False,
    copy_data: Annotated[bool, flag("--copy-data", _("Put a clone's rows in the place of its original's."))] = False,
    force: options.Force = False,
    accept: options.Confirm = None,
) -> None:
    from comporta.api.desks import Publishing
    from comporta.model.resource_set import not_found
    from comporta.workspace import desks

    named, place = call.resolve(ref, "flow"), call.resolve(desk, "dw-desk")
    if missing := [each for each in (named, place) if not each.id]:
        raise not_found(missing[0])
    asked = Publishing(desk_id=place.id, new=new, copy_data=copy_data, force=force, accept=accept or [])
    with watching(call) as watch:
        done, paths = desks.publish(call.checkout, named, asked, watch)
    flow = done.flow.target
    if done.run:
        show_record(call.out, done.run)
        call.out.line()
    call.out.line(_("Published {ref} on {desk}.", ref=flow.ref, desk=place), "green")
    if done.removed:
        call.out.line(_("It took its clone's definition. Removed {refs}.", refs=", ".join(map(str, done.removed))))
    for note in done.notes:
        call.out.line(note, "yellow")
    data = {
        "resource": resource_json(flow.ref, paths.get(flow.ref)),
        "deskId": place.id,
        "version": flow.version,
        "tables": [resource_json(each.target.ref, paths.get(each.target.ref)) for each in done.tables],
        "removed": [{"kind": each.kind, "id": each.id} for each in done.removed],
    }
    call.answer({**data, "run": done.run, "notes": done.notes})


def versions(
    call: Call,
    ref: FlowRef,
    show: Annotated[int | None, number_option("N", MAX_ID, _("Print this version, and what changed since."))] = None,
    limit: Annotated[int, number_option("N", MAX_ID, _("How many versions to list."))] = 20,
) -> None:
    flow = call.resolve(ref, "flow")
    if show:
        _show_version(call, flow, show)
        return
    found = call.tenant.desks.versions(flow, limit)
    zone = call.tenant.timezone
    cells = [[each.version, clock(each.saved_when, zone), each.saved_by or "", each.action] for each in found]
    call.out.table([_("version"), _("when"), _("user"), _("action")], cells, [0])
    call.out.zone(zone)
    call.answer({"results": [each.model_dump(mode="json", exclude={"body"}) for each in found]})


def _show_version(call: Call, flow: Ref, number: int) -> None:
    from comporta.workspace.yaml_writer import dump, unified_diff

    then, [now] = call.tenant.desks.version(flow, number), call.tenant.desks.versions(flow, 1)
    diff = unified_diff(then.body, now.body, f"{flow} v{then.version}", f"{flow} v{now.version}")
    call.say({**then.as_json(), "body": then.body, "diff": diff}, dump(then.body).rstrip())
    call.out.diff(diff and f"\n{diff}")


def restore(
    call: Call,
    ref: FlowRef,
    version: Annotated[int, number_option("N", MAX_ID, _("As 'flow versions' lists it."))],
    discard_local: options.DiscardLocal = False,
) -> None:
    from comporta.workspace import desks

    flow = call.resolve(ref, "flow")
    saved, paths = desks.restore(call.checkout, flow, version, discard_local)
    now = saved.resources[0]
    warnings = [{"code": found.code, "message": found.message} for found in saved.findings]
    text = _("{ref} is as it was in version {old}, and is now at version {new}. No row was changed.")
    call.out.line(text.format(ref=flow, old=version, new=now.version))
    for found in saved.findings:
        call.out.line(f"{found.code}: {found.message}", "yellow")
    facts = {"restored": version, "version": now.version, "_state": now.managed["_state"], "warnings": warnings}
    call.answer({"resource": resource_json(flow, paths.get(flow)), **facts})
