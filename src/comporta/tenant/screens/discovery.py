"""Discovery with no workspace: its flows, tables and schedules are made in the tenant itself."""

import re
from collections.abc import Iterable
from unicodedata import combining, normalize

from comporta.api.jobs import SourceTable
from comporta.api.resources import Change
from comporta.api.runs import Watch
from comporta.catalog.leases import RESOURCES
from comporta.model.errors import NotFoundError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.loads import LoadType, WriteMode
from comporta.model.marks import Marked
from comporta.model.refs import Ref, slug
from comporta.model.resources import Credential
from comporta.model.values import Value
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.embedded import EmbeddedTenant
from comporta.tenant.resources.impact import MOVES
from comporta.tenant.resources.save import free_ids, save_held
from comporta.tenant.state import TenantState
from comporta.workspace.discovery.catalogue import described
from comporta.workspace.discovery.drafts import flow_draft, label, table_draft
from comporta.workspace.discovery.files import possible_names
from comporta.workspace.discovery.plan import Database, look_into, place_of, planned
from comporta.workspace.discovery.schedules import schedule_bodies
from comporta.workspace.discovery.survey import flows_by_table, vanished

MOST_PROPOSED = 500
_STAR = re.compile(r"\s*SELECT\s+(\w+\.)?\*", re.IGNORECASE)


class ProposedLoad(Marked):
    load_type: LoadType
    write_mode: WriteMode
    column: str | None
    key: list[str]
    check: str
    """How the table is kept right, and what that costs."""


class ProposedTable(Value):
    place: tuple[str, str]
    """The schema, which may be empty, and the name."""
    view: bool
    rows: int | None
    load: ProposedLoad | None
    """None if no query can name the table."""
    reason: str
    discovered: bool
    flow_id: int | None
    """The flow that reads it, unless that is another user's draft."""
    new_columns: list[str]
    """Those that the source has and that flow's loaded table lacks."""
    reads_all: bool
    """That flow selects every column, so its next load brings the new ones."""


class VanishedTable(Value):
    """One that a flow was made for, and that the login no longer finds."""

    place: tuple[str, str]
    flow_id: int


class Proposals(Value):
    tables: list[ProposedTable]
    left_out: int
    """How many more match the search."""
    vanished: list[VanishedTable]


class DiscoveredTable(Value):
    place: tuple[str, str]
    nome: str
    flow_id: int
    table_id: int


class DiscoveredSchedule(Value):
    id: int
    nome: str


class Discovered(Value):
    """What was made. A table that had a flow already is left out."""

    tables: list[DiscoveredTable]
    schedules: list[DiscoveredSchedule]
    """Those that were made, or that got more flows."""


def proposals(tenant: EmbeddedTenant, credential_id: int, search: str, watch: Watch) -> Proposals:
    database = _database(tenant, credential_id, watch)
    state = tenant.state.as_it_stands()
    flows, hidden = _flows(state, database), hidden_flows(state)
    matching = [table for table in database.tables if _folded(search) in _folded(label(table))]
    # Those without a flow first, so that a large database's new tables are not left out.
    matching.sort(key=lambda table: place_of(table) in flows)
    shown = described(tenant, credential_id, matching[:MOST_PROPOSED], watch)
    plans, unwritable = planned(tenant, database, shown, watch, try_queries=False)
    seen = {place: ref.id for place, ref in flows.items() if ref.id not in hidden}

    def proposed(
        table: SourceTable, reason: str, load: ProposedLoad | None = None, columns: Iterable[str] = ()
    ) -> ProposedTable:
        flow_id = seen.get(place_of(table))
        flow = state.resources().find(Flow, flow_id) if flow_id else None
        return ProposedTable(
            place=place_of(table),
            view=table.view,
            rows=table.rows,
            load=load,
            reason=reason,
            discovered=place_of(table) in flows,
            flow_id=flow_id,
            new_columns=_lacking(state, flow, columns) if flow else [],
            reads_all=flow is not None and _reads_all(flow),
        )

    tables = [proposed(table, reason) for table, reason in unwritable]
    for plan in plans:
        pair = plan.proposal
        load = ProposedLoad(
            load_type=pair.load_type, write_mode=pair.write_mode, column=plan.column, key=plan.key, check=pair.check
        )
        tables.append(proposed(plan.table, plan.reason, load, plan.spelling.outputs.values()))
    gone = vanished(state.resources().bodies, flows, database.tables)
    return Proposals(
        tables=sorted(tables, key=lambda table: (table.discovered, not table.new_columns, table.place)),
        left_out=len(matching[MOST_PROPOSED:]),
        vanished=[VanishedTable(place=place, flow_id=seen[place]) for place in gone if place in seen],
    )


def _lacking(tenant: TenantState, flow: Flow, columns: Iterable[str]) -> list[str]:
    """The columns that none of the flow's tables has. Before its first load, none."""
    stored = {name.upper() for id in flow.table_ids for name in tenant.snapshot(id).schema.names}
    return [name for name in columns if name not in stored] if stored else []


def _reads_all(flow: Flow) -> bool:
    nodes = flow.nodes.processors
    return len(nodes) == 2 and any(_STAR.match(str(node.options.get("SQL"))) for node in nodes)


def _folded(text: str) -> str:
    """Without letter case or accents, as the web app searches."""
    return "".join(each for each in normalize("NFD", text.casefold()) if not combining(each))


def discover(tenant: EmbeddedTenant, credential_id: int, places: set[tuple[str, str]], watch: Watch) -> Discovered:
    """Makes a flow and a table for each of these source tables, with their schedules: all, or none."""
    database, state = _database(tenant, credential_id, watch), tenant.state
    named = [table for table in database.tables if table.place in places]
    plans = planned(tenant, database, described(tenant, credential_id, named, watch), watch)[0]
    if gone := places - {place_of(plan.table) for plan in plans}:
        raise NotFoundError(
            _("the database has no table {name} that a flow can read.", name=".".join(filter(None, min(gone)))),
            _("Nothing was made."),
        )
    made, changes = [], []
    with state.work(watch.cancellation) as (holder, runtime), holder.hold([RESOURCES]):
        flows, stored = _flows(state, database), state.stored()
        plans = [plan for plan in plans if place_of(plan.table) not in flows]
        taken = {slug(str(each.body.get("nome"))) for ref, each in stored.items() if ref.kind in ("flow", "table")}
        flow_ids, table_ids = free_ids(state, "flow", 0), free_ids(state, "table", 0)
        for plan, names in zip(plans, possible_names(database.origin, plans), strict=True):
            name = next(name for name in names if slug(name) not in taken)
            taken.add(slug(name))
            table = table_draft(database.origin, plan, name, next(table_ids))
            flow = flow_draft(database.origin, plan, next(flow_ids), table)
            changes += [Change(ref=draft.ref, body=draft.body, base_version=None) for draft in (table, flow)]
            made.append(
                DiscoveredTable(place=place_of(plan.table), nome=name, flow_id=flow.ref.id, table_id=table.ref.id)
            )
        schedules = _schedules(state, database, changes) if changes else []
        edited = [each for each in schedules if each.ref not in stored or stored[each.ref].body != each.body]
        if changes:
            # The flows are made to run in these schedules, on whichever agent a user gave those.
            save_held(state, changes + edited, holder, runtime, accept=[MOVES])
    timetable = [DiscoveredSchedule(id=each.ref.id, nome=each.body["nome"]) for each in schedules]
    return Discovered(tables=made, schedules=timetable)


def _schedules(tenant: TenantState, database: Database, made: list[Change]) -> list[Change]:
    flows, stored = {each.ref: each.body for each in made if each.ref.kind == "flow"}, tenant.stored()
    bodies = schedule_bodies(database.origin, tenant.resources(), flows, (), free_ids(tenant, "schedule", 0))
    return [
        Change(ref=ref, body=body, base_version=stored[ref].version if ref in stored else None)
        for ref, body in bodies.items()
    ]


def _database(tenant: EmbeddedTenant, credential_id: int, watch: Watch) -> Database:
    return look_into(tenant, credential_id, tenant.state.resources().get(Credential, credential_id), watch)


def _flows(tenant: TenantState, database: Database) -> dict[tuple[str, str], Ref]:
    return flows_by_table(tenant.resources().bodies, database.origin, database.dialect, database.tables)
