"""Checks a request to run a flow, and makes its spec: the flow, agent, context and tables as they are now."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from comporta.api.jobs import Cursor, Sink
from comporta.api.records import Action
from comporta.api.runs import RunRequest
from comporta.lint.rules import obstacles
from comporta.lint.traits import Traits, traits_of
from comporta.model.bodies import editable
from comporta.model.contexts import Context, resolve_context
from comporta.model.errors import RefusedError, UsageError
from comporta.model.findings import Finding, FindingsError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.loads import MODES, ModeTraits, WriteMode
from comporta.model.messages import advise, joined
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table
from comporta.model.share import Share
from comporta.model.sinks import sink_key, sink_mode
from comporta.model.table_reads import flow_mentions, named_tables
from comporta.model.values import Body, digest
from comporta.nodes.registry import node_kinds
from comporta.tenant.state import TenantState
from comporta.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Target:
    """A table that the run writes to."""

    node: str
    id: int
    table: Table
    mode: WriteMode
    share: Share
    key: list[str]

    @property
    def writes(self) -> ModeTraits:
        return MODES[self.mode]


@dataclass(frozen=True)
class RunSpec:
    tenant: TenantState
    resources: ResourceSet
    request: RunRequest
    flow: Flow
    agent: int
    context: Context
    targets: list[Target]

    @property
    def ref(self) -> Ref:
        return Ref("flow", self.request.flow_id)

    @property
    def action(self) -> Action:
        if self.request.action != "run":
            return self.request.action
        return "sweep" if self.context.sweep else "reconcile" if self.context.reconcile else "load"

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.flow, self.resources, self.request.variables)

    @property
    def scheduled_contexts(self) -> set[str | None]:
        """The contexts in which the active schedules run the flow on this agent."""
        own, places = self.resources.own_agent(self.flow), self.resources.schedules_of(self.ref.id)
        return {place.context for _id, each, place in places if each.ativo and (each.token_id or own) == self.agent}

    @property
    def accepted(self) -> frozenset[str]:
        """The codes of the warnings that the flow or the request accepts."""
        return frozenset([*self.flow.accept_warnings, *self.request.accept])

    @property
    def table_refs(self) -> list[Ref]:
        return [Ref("table", target.id) for target in self.targets]

    @cached_property
    def signature(self) -> str:
        """A hash of the agent, the flow and its tables. If it changes during a run, the run starts again."""
        return digest([self.agent, *(self.resources.bodies[ref] for ref in (self.ref, *self.table_refs))])

    @property
    def sinks(self) -> list[Sink]:
        windowed = self.flow.load_kind.has_window
        return [
            Sink(node=each.node, table_id=each.id, key=each.key, keep_window=windowed and not each.writes.needs_key)
            for each in self.targets
        ]

    @property
    def sweep_credential(self) -> str | None:
        """The key of the credential that runs the key query. None runs it on the tenant's tables."""
        id = self.flow.key_sweep and self.flow.key_sweep.credential_id
        return self.resources.get(Credential, id).key if id else None

    def snapshots(self) -> dict[int, Snapshot]:
        return {target.id: self.tenant.snapshot(target.id) for target in self.targets}

    def job_fields(self, cursor: Cursor) -> dict[str, Any]:
        """The fields that every job of this flow has."""
        infers = any(kind.infers for node in self.flow.nodes.processors if (kind := node_kinds().get(node.kind)))
        last = self.tenant.catalog.history.last_load(self.request.flow_id) if infers else None
        stored = self.resources.plain_values(self.flow, self.agent)
        named = named_tables(flow_mentions(self.flow), self.resources.called_in_sql)
        return {
            "tables": {name: ids[0] for name, ids in named.items() if len(ids) == 1},
            "known_columns": {node.id: node.columns for node in (last.nodes if last else []) if node.columns},
            "timezone": self.tenant.catalog.zone.key,
            "tenant_id": self.tenant.catalog.tenant,
            "flow_id": self.request.flow_id,
            "agent_id": self.agent,
            "flow": self.resources.bodies[self.ref],
            "context": self.context.text,
            "window": self.context.window,
            "cursor": cursor,
            "variables": stored | self.request.variables,
            "overridden": {name: stored.get(name) for name in self.request.variables},
            "by_admin": self.tenant.by_admin and not self.tenant.for_editor,
        }


def runnable_spec(tenant: TenantState, request: RunRequest, now: datetime) -> RunSpec:
    resources = tenant.resources()
    resources.get(Flow, request.flow_id)
    if request.action != "undo":
        refuse_unfinished(obstacles(resources, Ref("flow", request.flow_id)))
    return spec_for(tenant, resources, request, now)


def edited_resources(tenant: TenantState, ref: Ref, body: Body | None) -> ResourceSet:
    """The tenant's resources, with a flow as it is being edited."""
    resources = tenant.resources()
    if body is not None:
        resources = ResourceSet(resources.bodies | {ref: editable("flow", body)}, resources.clones)
    if ref in resources.bodies and (errors := [each for each in obstacles(resources, ref) if each.severity == "error"]):
        raise FindingsError(errors)
    resources.get(Flow, ref.id)
    return resources


def refuse_unfinished(findings: list[Finding]) -> None:
    if findings:
        cause = joined("\n", (found.message for found in findings))
        raise RefusedError(
            _("the flow is unfinished: {cause}", cause=cause),
            advise(_("See each place with: comporta lint"), _("The flow's Problems show each place."), "open"),
        )


def spec_for(tenant: TenantState, resources: ResourceSet, request: RunRequest, now: datetime) -> RunSpec:
    flow = resources.get(Flow, request.flow_id)
    context = _context(request, flow, now.astimezone(tenant.catalog.zone).date())
    agent = request.agent_id or resources.own_agent(flow)
    if agent not in (agents := resources.agents(request.flow_id)) and not request.dry_run:
        names = ", ".join(map(str, sorted(agents)))
        raise RefusedError(
            _("the flow runs on agent {agents}, not on {agent}.", agents=names, agent=agent),
            advise(
                _("Try that agent with --dry-run, or move it by changing its tokenId."),
                _("Try that agent in a dry run, or move the flow to it in its settings."),
            ),
        )
    targets = []
    for node, id, table in resources.sinks(flow):
        mode = sink_mode(flow, node, table) if request.action == "run" else "replace_window"
        mode = "replace_all" if context.total else mode
        share = resources.share(request.flow_id, agent, id)
        targets.append(Target(node.id, id, table, mode, share, sink_key(node, table)))
    return RunSpec(tenant, resources, request, flow, agent, context, targets)


def _context(request: RunRequest, flow: Flow, today: date) -> Context:
    if request.action == "undo":
        return Context("Undo")
    if request.action != "run" and not (request.context or "Total").startswith(("Total", "Temporal")):
        raise UsageError(
            _("verify compares all rows, or one window."),
            advise(_("Leave out --context, or give a Temporal one."), _("Choose Total, or a window.")),
        )
    context = resolve_context(request.context or (None if request.action == "run" else "Total"), flow.load_type, today)
    if context.sweep and flow.key_sweep is None:
        raise no_sweep()
    return context


def no_sweep() -> RefusedError:
    return RefusedError(
        _("the flow has no key_sweep."),
        advise(_("Add one, with its sql and credentialId, and push."), _("Set one up in the flow's Load tab.")),
    )
