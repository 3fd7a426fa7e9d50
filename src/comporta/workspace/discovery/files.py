"""Discovery in a workspace: writes, refreshes or keeps each source table's files, and reports what it did."""

from collections import ChainMap, Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from filelock import FileLock

from comporta.api.resources import Change
from comporta.api.runs import Watch
from comporta.model.bodies import at
from comporta.model.errors import RefusedError
from comporta.model.findings import FindingsError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.refs import Ref, slug
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table
from comporta.model.values import Body, Value, digest
from comporta.workspace.copies import Checkout
from comporta.workspace.discovery import drafts
from comporta.workspace.discovery.catalogue import picked
from comporta.workspace.discovery.drafts import Draft, Origin, Plan, flow_draft, label, table_draft, unsealed
from comporta.workspace.discovery.plan import Choice, chosen, look_into, place_of, planned
from comporta.workspace.discovery.schedules import misfit, schedule_bodies, schedule_text
from comporta.workspace.discovery.survey import Survey, flows_by_table, survey, vanished
from comporta.workspace.discovery.text_dates import may_hold_dates
from comporta.workspace.folder import write_whole
from comporta.workspace.yaml_text import decode

Outcome = Literal["written", "refreshed", "unchanged", "kept", "skipped"]


class Entry(Value):
    """The report on one source table. Its load, key and reason are as proposed, even if its files were kept."""

    source: str
    outcome: Outcome
    reason: str
    note: str | None = None
    """Why the files were kept, or what to do now that they are refreshed."""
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


class Vanished(Value):
    """A source table that a flow was made for, and that the login no longer finds."""

    source: str
    flow_id: int


class Discovery(Value):
    credential: str
    dry_run: bool
    tables: list[Entry]
    schedules: list[ScheduleEntry]
    views_left_out: int
    vanished: list[Vanished]


@dataclass(frozen=True)
class Placement:
    """What becomes of one source table's files."""

    outcome: Outcome
    flow: Ref
    drafts: list[Draft] = field(default_factory=list)
    """The files to write. The table comes first, so that no flow is ever left without one."""
    note: str | None = None


def discover(checkout: Checkout, credential_id: int, choice: Choice, dry_run: bool, watch: Watch) -> Discovery:
    credential = checkout.pushed().get(Credential, credential_id)
    database = look_into(checkout.tenant, credential_id, credential, watch)
    origin = database.origin
    tables = picked(checkout.tenant, credential_id, database.tables, lambda names: chosen(names, choice), watch)
    plans, unwritable = planned(checkout.tenant, database, tables, watch)
    entries = [Entry(source=label(table), outcome="skipped", reason=reason) for table, reason in unwritable]
    with FileLock(checkout.folder.private / "discover.lock"):
        found = survey(checkout)
        flows = flows_by_table(found.bodies, origin, database.dialect, database.tables)
        new = _new_placements(found, origin, [plan for plan in plans if place_of(plan.table) not in flows])
        placements = [
            _refreshed(found, origin, plan, ref) if (ref := flows.get(place_of(plan.table))) else next(new)
            for plan in plans
        ]
        schedules = _schedules(found, origin, placements)
        entries += [_write_files(found, *pair, dry_run) for pair in zip(plans, placements, strict=True)]
        timetable = [_write_schedule(found, draft, dry_run) for draft in schedules]
    narrowed = choice.views or choice.include or choice.schemas
    gone = vanished(found.bodies, flows, database.tables)
    return Discovery(
        credential=credential.key,
        dry_run=dry_run,
        tables=sorted(entries, key=lambda entry: entry.source),
        schedules=timetable,
        views_left_out=0 if narrowed else sum(table.view for table in database.tables),
        vanished=[Vanished(source=".".join(filter(None, place)), flow_id=ref.id) for place, ref in gone.items()],
    )


def _schedules(found: Survey, origin: Origin, placements: list[Placement]) -> list[Draft]:
    """The drafts of the credential's schedules. One that does not change has no text."""
    flows = {
        each.flow: each.drafts[-1].body if each.drafts else found.bodies[each.flow]
        for each in placements
        if each.outcome != "kept"
    }
    hidden, ids = set(found.checkout.tenant.desks.hidden_flows()), iter(found.free_ids(2, ("schedule",)))
    schedules = []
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
        schedules.append(Draft(ref, body, text))
    return schedules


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


def _write_files(found: Survey, plan: Plan, placement: Placement, dry_run: bool) -> Entry:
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
        reason=plan.reason,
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


def _new_placements(found: Survey, origin: Origin, plans: list[Plan]) -> Iterator[Placement]:
    taken, spare = found.slugs(), found.spare_tables()
    for plan, id, names in zip(plans, found.free_ids(len(plans)), possible_names(origin, plans), strict=True):
        for name in names:
            table = table_draft(origin, plan, name, id)
            if slug(name) not in taken:
                files = [table]
                break
            # Deleting a flow's file is how one starts over; the table's file is then still there.
            if left := spare.pop(digest(table.body), None):
                table, files = replace(table, ref=left), []
                break
        taken.add(slug(name))
        yield Placement("written", Ref("flow", id), [*files, flow_draft(origin, plan, id, table)])


def possible_names(origin: Origin, plans: list[Plan]) -> list[Iterator[str]]:
    """For each plan, an endless series of names to try for its flow and table."""
    namesakes = Counter(_identifier(plan.table.name) for plan in plans)
    return [_names(origin, plan, shared=namesakes[_identifier(plan.table.name)] > 1) for plan in plans]


def _identifier(*parts: str) -> str:
    name = slug(" ".join(parts)).replace("-", "_")[:52].rstrip("_")
    return name if name[:1].isalpha() else f"t_{name}".rstrip("_")


def _names(origin: Origin, plan: Plan, shared: bool) -> Iterator[str]:
    """Yields the names to try, the best first. `shared` says that another schema has a table of this name."""
    schema, name = plan.table.schema_name, plan.table.name
    if not shared:
        yield _identifier(name)
    stem = _identifier(schema if shared else origin.key, name)
    yield stem
    yield from (f"{stem}_{number}" for number in count(2))


def _refreshed(found: Survey, origin: Origin, plan: Plan, ref: Ref) -> Placement:
    """What becomes of the files of a source table that has a flow already."""

    def kept(note: str) -> Placement:
        return Placement("kept", ref, note=note)

    behind = _("the tenant has another version; pull, then discover again")
    old = found.bodies[ref]
    if ref not in found.paths:
        return kept(behind)
    if not drafts.flow_is_as_written(old, found.text(ref)):
        return kept(_("{path} reads it, and is not as discover writes it", path=found.paths[ref]))
    plan = _with_known_dates(plan, _options(old).get("TextDates") or [])
    table_id = at(old, ("nodes", "Processors", 1, "options", "TableID"))
    table = table_draft(origin, plan, old["nome"], table_id)
    flow = flow_draft(origin, plan, ref.id, table, by_tag=len(old["tags"]) > 1 or not drafts.pace_of(old))
    if (old_table := found.bodies.get(table.ref)) is None:
        changes = [table, flow]
    elif _has_key(old_table, plan) and not _gains_labels(found, old, table):
        changes = [] if unsealed(flow.body) == unsealed(old) else [flow]
    elif table.ref not in found.paths or drafts.table_is_as_written(old, old_table, found.text(table.ref)):
        changes = [table, flow]
    else:
        return kept(_("{path} was edited, and its key is not the source's", path=found.paths[table.ref]))
    if not changes:
        return Placement("unchanged", ref)
    if any(found.is_behind(draft.ref) for draft in changes):
        return kept(behind)
    if schedule := misfit(origin, found.resources, flow):
        return kept(_("{ref} runs it in a context that would not fit the new load; take it out there", ref=schedule))
    stored = found.stored.get(table.ref)
    in_doubt = not _has_key(stored.body, plan) if stored else old_table is None
    if in_doubt and (refusal := _refusal(found, [table, flow])):
        return kept(_("a push would refuse the new files: {reason}", reason=refusal))
    return Placement("refreshed", ref, changes, _tidying_note(old, plan) if stored else None)


def _gains_labels(found: Survey, flow: Body, table: Draft) -> bool:
    """Whether a table that nobody edited has other labels than its dictionary gives now."""
    old, text = found.bodies[table.ref], found.text(table.ref) if table.ref in found.paths else ""
    same = all(old.get(key) == table.body.get(key) for key in ("description", "columns"))
    return not same and drafts.table_is_as_written(flow, old, text)


def _options(flow: Body) -> Body:
    return dict(at(flow, ("nodes", "Processors", 0, "options")))


def _with_known_dates(plan: Plan, known: list[str]) -> Plan:
    """A date stays one unless a dictionary says otherwise, since today's sample may be blank, or may have failed."""
    if (own := plan.conventions) is None:
        return plan
    typed = {name for name, said in own.notes.items() if said.type}
    untold = [each.name for each in plan.table.columns if may_hold_dates(each) and each.name not in typed]
    dates = {*own.text_dates, *(name for name in untold if plan.spelling.outputs[name] in known)}
    ordered = [each.name for each in plan.table.columns if each.name in dates]
    return plan._replace(conventions=replace(own, text_dates=ordered))


def _tidying_note(old: Body, plan: Plan) -> str | None:
    changed = any(_options(old).get(key) != plan.tidying.get(key) for key in ("Trim", "TextDates", "UtcTimes"))
    return _("its next load changes some columns' type or padding, so check what reads the table") if changed else None


def _has_key(body: Body, plan: Plan) -> bool:
    table = problems(Table, body)[0]
    return table is not None and table.table_type == "table" and [name.upper() for name in table.key] == plan.key


def _refusal(found: Survey, changes: list[Draft]) -> str | None:
    """Why a push would refuse the changes, if it would. Only the tenant knows whether the rows can take a new key."""
    versions = {ref: stored.version for ref, stored in found.stored.items()}
    trial = [Change(ref=draft.ref, body=draft.body, base_version=versions.get(draft.ref)) for draft in changes]
    # Its entries in the schedules change with it.
    for ref, stored in found.stored.items():
        entries = stored.body.get("flows") or [] if ref.kind == "schedule" else []
        if (others := [each for each in entries if each.get("flow_etl_id") != changes[-1].ref.id]) != entries:
            trial.append(Change(ref=ref, body=stored.body | {"flows": others}, base_version=stored.version))
    try:
        found.checkout.tenant.save(trial, dry_run=True)
    except FindingsError as error:
        return next(finding.message for finding in error.findings if finding.severity == "error")
    return None
