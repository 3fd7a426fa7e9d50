"""The steps of a discovery, and its report."""

from collections import ChainMap

from filelock import FileLock

from comporta.api.runs import Watch
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.values import Value
from comporta.workspace.copies import Checkout
from comporta.workspace.discovery.choosing import Choice, chosen, label
from comporta.workspace.discovery.drafts import Plan
from comporta.workspace.discovery.placing import Outcome, Placement, new_placements, refreshed
from comporta.workspace.discovery.planning import look_into, place_of, planned
from comporta.workspace.discovery.survey import Survey, flows_by_table, survey
from comporta.workspace.folder import write_whole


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


class Discovery(Value):
    credential: str
    dry_run: bool
    tables: list[Entry]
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
        entries += [_carry_out(found, *pair, dry_run) for pair in zip(plans, placements, strict=True)]
    narrowed = choice.views or choice.include or choice.schemas
    return Discovery(
        credential=credential.key,
        dry_run=dry_run,
        tables=sorted(entries, key=lambda entry: entry.source),
        views_left_out=0 if narrowed else sum(table.view for table in database.tables),
    )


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
