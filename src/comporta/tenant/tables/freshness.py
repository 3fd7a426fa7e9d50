"""How fresh each table is, and when its rows last equalled their source. No table is opened to tell."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple, get_args
from weakref import WeakKeyDictionary

from comporta.api.copies import CopyState
from comporta.catalog.runs.figures import Figures, TableState
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.marks import Marked
from comporta.model.messages import advise, sentences
from comporta.model.resource_set import ResourceSet
from comporta.model.schedules import Schedule
from comporta.model.values import Value
from comporta.model.writer_state import WriterState
from comporta.tenant.copies.states import copy_states
from comporta.tenant.desks.privacy import sees
from comporta.tenant.state import TenantState
from comporta.tenant.tables.rules import has_every_row
from comporta.tenant.tables.sizes import sizes

Unproved = Literal["off", "by-period", "unscheduled", "pending", "not-loaded"]


class ProofState(Marked):
    """Of several writers: the oldest of their proofs, and the sums of their counts."""

    proved_when: datetime | None = None
    """When the rows last equalled the source, but for the `extra` ones."""
    proved_by: int | None = None
    """That run's id."""
    missing: int | None = 0
    different: int | None = 0
    removed: int | None = 0
    """These three are the rows that the proof had to mend. No count is given to a viewer who may not see every row."""
    extra: int | None = 0
    """Rows that the source lacks, and that were kept."""
    progress: float | None = None
    """Of a proof in slices that is under way, from 0 to 1."""
    unproved: Unproved | None = None
    """Why there is no proof, or why none will cover the loads since the last."""
    reason: str | None = None
    """The same in words, with the next step."""


class Policy(NamedTuple):
    """What a server does by itself to prove a flow."""

    interval: timedelta | None = None
    obstacle: Unproved | None = None


_policies: WeakKeyDictionary[ResourceSet, dict[int, Policy]] = WeakKeyDictionary()


def _reason(why: Unproved, id: int) -> str:
    if why == "off":
        cause = _("Unproved: reconcile is off for flow:{id}.", id=id)
        advice = advise(
            _("Run it with --context Reconcile, or set reconcile: 1d."),
            _("Turn it on in the flow's Load tab, or reconcile it now."),
            "run",
            ("flow", id),
            "Reconcile",
        )
    elif why == "by-period":
        cause = _("Unproved: flow:{id} computes each period by itself.", id=id)
        advice = advise(
            _("It is reconciled only with --context Reconcile."),
            _("It is reconciled only when you ask."),
            "run",
            ("flow", id),
            "Reconcile",
        )
    elif why == "unscheduled":
        cause = _("Unproved: no active schedule runs flow:{id}.", id=id)
        advice = advise(
            _("Add it to one, or run it with --context Reconcile."),
            _("Add it to one, or reconcile it now."),
            "run",
            ("flow", id),
            "Reconcile",
        )
    else:
        return _("Unproved until flow:{id} has read all of its source.", id=id)
    return sentences(cause, advice)


def policy_of(resources: ResourceSet, id: int) -> Policy:
    """A flow's policy. It is cached, since it takes parsing the flow's SQL."""
    known = _policies.setdefault(resources, {})
    if id not in known:
        known[id] = _policy(resources.get(Flow, id), resources)
    return known[id]


def computes_by_period(resources: ResourceSet, id: int) -> bool:
    """Such a flow is never loaded as Total."""
    return policy_of(resources, id).obstacle == "by-period"


def _policy(flow: Flow, resources: ResourceSet) -> Policy:
    if not flow.load_kind.partial:
        # Each of its runs is a proof.
        return Policy()
    from comporta.lint.traits import reconcile_interval, traits_of

    traits = traits_of(flow, resources)
    if traits.by_period:
        return Policy(obstacle="by-period")
    interval = reconcile_interval(flow, traits)
    return Policy(interval, None if interval else "off")


def writer_states(tenant: TenantState) -> dict[int, dict[int, WriterState]]:
    """By flow and agent. A flow that moved keeps its last agent's, as its next run will."""
    resources, stored = tenant.resources(), dict[int, dict[int, WriterState]]()
    for (flow, agent), state in tenant.catalog.writers.all().items():
        if resources.find(Flow, flow):
            stored.setdefault(flow, {})[agent] = state
    found = {}
    for flow, states in stored.items():
        agents = resources.agents(flow)
        left = [state for agent, state in states.items() if agent not in agents]
        found[flow] = {agent: states.get(agent) or left[-1] for agent in agents if agent in states or left}
    return found


def scheduled_writers(resources: ResourceSet) -> dict[tuple[int, int], list[int]]:
    """The active schedules of each flow on each agent."""
    found: dict[tuple[int, int], dict[int, None]] = {}
    for id, schedule in resources.all(Schedule).items():
        for entry in resources.flows_of(schedule) if schedule.ativo else ():
            if flow := resources.find(Flow, entry.flow_id):
                found.setdefault((entry.flow_id, schedule.token_id or resources.own_agent(flow)), {})[id] = None
    return {writer: list(ids) for writer, ids in found.items()}


class Proofs:
    """The proofs of a tenant's flows and tables, as the catalog has them when this is made."""

    def __init__(self, tenant: TenantState) -> None:
        self._tenant, figures = tenant, figures_of(tenant)
        self._resources, self._states = tenant.resources(), writer_states(tenant)
        self._tables, self._have_run = figures.tables(), figures.last_runs().keys()

    @cached_property
    def _scheduled(self) -> set[int]:
        return {flow for flow, _agent in scheduled_writers(self._resources)}

    def of_table(self, id: int) -> ProofState:
        return self._of(self._resources.writers(id), [id])

    def of_flow(self, id: int) -> ProofState:
        flow = self._resources.find(Flow, id)
        return self._of([id], list(flow.table_ids)) if flow else self._of([], [])

    def _of(self, flows: list[int], tables: list[int]) -> ProofState:
        writers = [(flow, state) for flow in flows for state in self._writers(flow, tables)]
        last_load = max((self._tables[id].loaded_by or 0 for id in tables if id in self._tables), default=0)
        if not any(flow in self._states or last_load for flow, _state in writers):
            return ProofState(unproved="not-loaded", reason=_("Unproved: nothing has been loaded."))
        under_way = [state.proving.done for _flow, state in writers if state.proving]
        found: dict[str, object] = {"progress": min(under_way, default=None)}
        if gaps := [(why, flow) for flow, state in writers if (why := self._gap(flow, state, last_load))]:
            why, flow = min(gaps, key=lambda gap: get_args(Unproved).index(gap[0]))
            found |= {"unproved": why, "reason": _reason(why, flow)}
        proofs = [state.proof for _flow, state in writers if state.proof]
        if len(proofs) == len(writers):
            oldest = min(proofs, key=lambda proof: proof.at)
            found |= {"proved_when": oldest.at, "proved_by": oldest.job_id}
            distinct = {proof.job_id: proof for proof in proofs}.values()
            is_counted = all(has_every_row(self._tenant, id) for id in tables)
            for name in ("missing", "different", "removed", "extra"):
                found[name] = sum(getattr(proof, name) for proof in distinct) if is_counted else None
        return ProofState.model_validate(found)

    def _writers(self, flow: int, tables: list[int]) -> list[WriterState]:
        """A flow that never ran is none. What was proved of other tables says nothing of these."""
        states = self._states.get(flow, {}).values() or ([WriterState()] if flow in self._have_run else [])
        return [state if not state.tables or set(tables) <= set(state.tables) else WriterState() for state in states]

    def _gap(self, flow: int, state: WriterState, last_load: int) -> Unproved | None:
        if state.proof and state.proof.job_id >= last_load:
            return None
        policy = policy_of(self._resources, flow)
        if policy.obstacle or state.proof:
            return policy.obstacle
        return "unscheduled" if policy.interval and flow not in self._scheduled else "pending"


class Freshness(Value):
    table_id: int
    nome: str
    loaded_when: datetime | None
    """The end of the last load that succeeded, even if it changed no row. No other action counts."""
    loaded_by: int | None
    """That run's id."""
    changed_when: datetime | None
    """When anything last changed its rows."""
    rows: int | None
    """None until a run has reached the table, and for a viewer who may not see every row."""
    proof: ProofState
    copies: list[CopyState] = []
    live_bytes: int | None = None
    retained_bytes: int | None = None
    """As in `TableSize`. None until the table is measured, and for a viewer who may not see every row."""


def freshness(tenant: TenantState) -> list[Freshness]:
    """The freshness of each table that the caller sees."""
    known, proofs = figures_of(tenant).tables(), Proofs(tenant)
    bytes_of = {size.table_id: size.model_dump(exclude={"table_id"}, by_alias=False) for size in sizes(tenant)}
    return [
        Freshness(
            table_id=ref.id,
            nome=str(stored.body["nome"]),
            proof=proofs.of_table(ref.id),
            copies=copy_states(tenant, ref.id) if stored.body.get("deliver") else [],
            **bytes_of.get(ref.id, {}),
            **known.get(ref.id, TableState())._asdict() | ({} if has_every_row(tenant, ref.id) else {"rows": None}),
        )
        for ref, stored in tenant.stored().items()
        if ref.kind == "table" and sees(tenant.actor, stored)
    ]


def figures_of(tenant: TenantState) -> Figures:
    return Figures(tenant.catalog.database, tenant.catalog.tenant)
