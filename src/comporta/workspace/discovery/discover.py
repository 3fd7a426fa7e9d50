"""The steps of a discovery, and its report."""

from collections import ChainMap
from dataclasses import replace

from filelock import FileLock

from comporta.api.runs import Watch
from comporta.model.errors import RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.values import Value
from comporta.workspace.copies import Checkout
from comporta.workspace.discovery.choice import Choice, chosen, label
from comporta.workspace.discovery.drafts import Draft, Origin, Plan
from comporta.workspace.discovery.files import Outcome, Placement, new_placements, refreshed
from comporta.workspace.discovery.plan import look_into, place_of, planned
from comporta.workspace.discovery.schedules import schedule_bodies, schedule_text
from comporta.workspace.discovery.survey import Survey, flows_by_table, survey
from comporta.workspace.folder import write_whole
from comporta.workspace.yaml_text import decode


class Entry(Value):
    """One source table. The pair, the key and the reason are the proposal, also where the files were kept."""

    source: str
    outcome: Outcome
    reason: str
    note: str | None = None
    """Why the files were kept."""
    load_type: str | None = None
    write_mode: str | None = None
    column: str | None = None
    key: list[str] = []
    nome: str | None = None
    flow_id: int | None = None
    flow_path: str | None = None
    table_id: int | None = None
    table_path: str | None = None


class ScheduleEntry(Value):
    id: int
    nome: str
    path: str | None
    outcome: Outcome


class Discovery(Value):
    credential: str
    dry_run: bool
    tables: list[Entry]
    schedules: list[ScheduleEntry]
    views_left_out: int


def discover(checkout: Checkout, credential_id: int, choice: Choice, dry_run: bool, watch: Watch) -> Discovery:
    credential = checkout.pushed().get(Credential, credential_id)
    database = look_into(checkout.tenant, credential_id, credential, watch)
    origin = database.origin
    plans, unwritable = planned(checkout.tenant, database, chosen(database.tables, choice), watch)
    entries = [Entry(source=label(table), outcome="skipped", reason=reason) for table, reason in unwritable]
    with FileLock(checkout.folder.private / "discover.lock"):
        found = survey(checkout)
        flows = flows_by_table(found.bodies, origin, database.dialect, database.tables)
        new = new_placements(found, origin, [plan for plan in plans if place_of(plan.table) not in flows])
        placements = [
            refreshed(found, origin, plan, ref) if (ref := flows.get(place_of(plan.table))) else next(new)
            for plan in plans
        ]
        schedules = _schedules(found, origin, placements)
        entries += [_carry_out(found, *pair, dry_run) for pair in zip(plans, placements, strict=True)]
        timetable = [_write_schedule(found, draft, dry_run) for draft in schedules]
    narrowed = choice.views or choice.include or choice.schemas
    return Discovery(
        credential=credential.key,
        dry_run=dry_run,
        tables=sorted(entries, key=lambda entry: entry.source),
        schedules=timetable,
        views_left_out=0 if narrowed else sum(table.view for table in database.tables),
    )


def _schedules(found: Survey, origin: Origin, placements: list[Placement]) -> list[Draft]:
    """The draft of one that does not change has no text."""
    flows = {
        each.flow: each.drafts[-1].body if each.drafts else found.bodies[each.flow]
        for each in placements
        if each.outcome != "kept"
    }
    hidden, ids = set(found.checkout.tenant.desks.hidden_flows()), iter(found.free_ids(2, ("schedule",)))
    drafts = []
    for ref, body in schedule_bodies(origin, found.resources, flows, hidden, ids).items():
        if ref not in found.bodies:
            text = schedule_text(origin, ref, body)
        elif body == {"flows": []} | found.bodies[ref]:
            text = ""
        elif found.is_behind(ref):
            raise RefusedError(
                _("{ref} must change, and the tenant has another version of it.", ref=ref),
                _("Nothing was written. Run 'comporta pull', then discover again."),
            )
        else:
            from comporta.workspace.yaml_writer import rewritten

            text = rewritten(found.text(ref), body)
        drafts.append(Draft(ref, body, text))
    return drafts


def _write_schedule(found: Survey, draft: Draft, dry_run: bool) -> ScheduleEntry:
    folder, name, path = found.checkout.folder, str(draft.body["nome"]), found.paths.get(draft.ref)
    if not draft.text:
        return ScheduleEntry(id=draft.ref.id, nome=name, path=path, outcome="unchanged")
    old = decode((folder.root / path).read_bytes() if path else b"")
    outcome: Outcome = "refreshed" if path else "written"
    path = path or folder.free_path(draft.ref, name)
    if not dry_run:
        write_whole(folder.root / path, replace(old, content=draft.text).encode())
    return ScheduleEntry(id=draft.ref.id, nome=name, path=path, outcome=outcome)


def _carry_out(found: Survey, plan: Plan, placement: Placement, dry_run: bool) -> Entry:
    folder, flow = found.checkout.folder, placement.flow
    paths, bodies = ChainMap({}, found.paths), ChainMap({}, found.bodies)
    for draft in placement.drafts:
        bodies[draft.ref] = draft.body
        paths[draft.ref] = paths.get(draft.ref) or folder.free_path(draft.ref, draft.body["nome"])
        if not dry_run:
            write_whole(folder.root / paths[draft.ref], draft.text.encode())
    parsed = ResourceSet({flow: bodies[flow]}).find(Flow, flow.id)
    table = Ref("table", parsed.table_ids[0]) if parsed and parsed.table_ids else None
    return Entry(
        source=label(plan.table),
        outcome=placement.outcome,
        reason=plan.proposal.reason,
        note=placement.note,
        load_type=plan.proposal.load_type,
        write_mode=plan.proposal.write_mode,
        column=plan.column,
        key=plan.key,
        nome=str(bodies[table].get("nome")) if table and table in bodies else None,
        flow_id=flow.id,
        flow_path=paths.get(flow),
        table_id=table.id if table else None,
        table_path=paths.get(table) if table else None,
    )
