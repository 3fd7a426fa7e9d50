"""Lint's verdict on a flow that is being edited, and on each load pair that it could take. Nothing is saved."""

from typing import get_args

from comporta.api.loads import LoadChoices, LoadPair
from comporta.lint import sweeps
from comporta.lint.loads import load_pair, tables_of
from comporta.lint.rules import lint
from comporta.model.bodies import editable
from comporta.model.findings import Finding
from comporta.model.flow import SINK, Flow, table_id
from comporta.model.i18n import _
from comporta.model.loads import REFUSED, LoadType, WriteMode, default_mode
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet, S
from comporta.model.resources import Table
from comporta.model.values import Body
from comporta.tenant.desks.privacy import seen
from comporta.tenant.resources.row_rules import load_rules
from comporta.tenant.state import TenantState


class _WithEdit(ResourceSet):
    """The saved resources with one flow edited. They may be thousands, so they are not parsed at each keystroke."""

    def __init__(self, saved: ResourceSet, ref: Ref, body: Body) -> None:
        super().__init__(saved.bodies | {ref: body})
        self._saved, self._flow = saved, ref.id

    def find(self, shape: type[S], id: int) -> S | None:
        return super().find(shape, id) if shape is Flow and id == self._flow else self._saved.find(shape, id)


def findings(tenant: TenantState, ref: Ref, body: Body) -> list[Finding]:
    seen(tenant, ref)
    return lint(_WithEdit(tenant.resources(), ref, editable("flow", body)), [ref])


def load_choices(tenant: TenantState, flow_id: int, table_ids: list[int], rekeyed: int | None) -> LoadChoices:
    """For the flow as it is being edited, which loads these tables. The `rekeyed` one has the other key type."""
    seen(tenant, ref := Ref("flow", flow_id))
    saved = tenant.resources()
    tables = {Ref("table", id): table for id in table_ids if (table := saved.find(Table, id))}
    bodies = {
        each: _rekeyed(saved.bodies[each], table) if each.id == rekeyed else saved.bodies[each]
        for each, table in tables.items()
    }
    graph = {"Processors": _sinks(saved.find(Flow, flow_id), [each.id for each in tables]), "Connections": []}

    def trial(load_type: LoadType, **settings: object) -> tuple[Flow, ResourceSet]:
        resources = ResourceSet(bodies | {ref: {"nome": "trial", "load_type": load_type, "nodes": graph, **settings}})
        return resources.get(Flow, flow_id), resources

    def pair(load_type: LoadType, mode: WriteMode) -> LoadPair:
        flow, resources = trial(load_type, write_mode=mode)
        keyed = {table.unique for table in tables_of(flow, resources)} or {False}
        default = any(default_mode(load_type, unique=unique) == mode for unique in keyed)
        # The bare reason: lint's advice is for a file that already has the pair.
        if reason := REFUSED.get((load_type, mode)):
            return LoadPair(load_type=load_type, mode=mode, default=default, refusal=f"{_(reason)}.")
        findings = [*load_pair(ref, flow, resources), *load_rules(tenant, [ref], saved, resources, runtime)]
        refusal = findings[0].message if findings else None
        return LoadPair(load_type=load_type, mode=mode, default=default, refusal=refusal)

    def sweepable(load_type: LoadType) -> bool:
        findings = sweeps.allowed(ref, *trial(load_type, key_sweep={"sql": "SELECT 1", "credentialId": 1}))
        return all(found.code != "sweep-not-allowed" for found in findings)

    with tenant.work() as (_holder, runtime):
        pairs = [pair(load_type, mode) for load_type in get_args(LoadType) for mode in get_args(WriteMode)]
    return LoadChoices(pairs=pairs, sweepable=list(filter(sweepable, get_args(LoadType))))


def _rekeyed(body: Body, table: Table) -> Body:
    return body | ({"key_type": "duplicate"} if table.unique else {"key_type": "unique", "key_columns": ["KEY"]})


def _sinks(saved: Flow | None, table_ids: list[int]) -> list[Body]:
    options = {table_id(node): node.options for node in saved.nodes.sinks} if saved else {}
    return [{"internalId": f"sink_{id}", "kind": SINK, "options": options.get(id, {"TableID": id})} for id in table_ids]
