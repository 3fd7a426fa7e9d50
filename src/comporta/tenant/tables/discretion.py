"""What a viewer is told about tables that they do not see whole, and about the flows that load or read those.

A message may quote any value, in words that a source, a script or a plug-in chose. So none is searched for values:
all but a listed few facts of such a flow's runs are withheld.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from weakref import WeakKeyDictionary

from comporta.api.records import RunRecord, RunWarning
from comporta.api.resources import Stored
from comporta.api.schedules import Firing
from comporta.model.bodies import maps
from comporta.model.i18n import _
from comporta.model.redaction import MASK
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.tenant.tables.descent import tables_in
from comporta.tenant.tables.rules import every_version, is_bound, names_caller, own_rules

_TOLD = (
    *("job_id", "flow_id", "agent_id", "action", "context", "status", "dry_run", "schedule_id", "requested_by"),
    *("started_when", "finished_when", "duration", "undoes", "undone_by", "forced"),
)
_LINKS = ("TableID", "Credential")
_touched: WeakKeyDictionary[ResourceSet, dict[int, set[int]]] = WeakKeyDictionary()


def withheld() -> str:
    return _("Details are withheld: the flow uses a table that you may not see in full.")


def guarded_flows(tenant: TenantState) -> Callable[[int], bool]:
    """Tells whether a flow's runs are withheld from the caller."""
    if not is_bound(tenant):
        return lambda _flow: False
    tenant = tenant.as_it_stands()
    is_restricted = cache(lambda table: own_rules(tenant, table) is not None)
    return lambda flow: any(map(is_restricted, _tables_of(tenant, flow)))


def _tables_of(tenant: TenantState, flow: int) -> set[int]:
    """Those that any version of it loads or reads, since its runs outlive their version, and the flow itself."""
    known = _touched.setdefault(tenant.resources(), {})
    if flow not in known:
        now = tenant.stored().get(ref := Ref("flow", flow))
        earlier = [] if now and now.version == 1 else every_version(tenant, ref)
        known[flow] = {id for each in (now, *earlier) if each for ids in tables_in(tenant, each.body) for id in ids}
    return known[flow]


def told_runs(tenant: TenantState, records: list[RunRecord]) -> list[RunRecord]:
    is_guarded = guarded_flows(tenant)
    return [_bare(each) if is_guarded(each.flow_id) else each for each in records]


def _bare(record: RunRecord) -> RunRecord:
    facts = {name: getattr(record, name) for name in _TOLD}
    return RunRecord(**facts, withheld=True, message=withheld(), warnings=_codes(record.warnings))


def _codes(warnings: list[RunWarning]) -> list[RunWarning]:
    return [each.model_copy(update={"message": withheld()}) for each in warnings]


def told_firing(tenant: TenantState, firing: Firing) -> Firing:
    is_guarded = guarded_flows(tenant)
    steps = [
        step.model_copy(update={"message": step.message and withheld(), "warnings": _codes(step.warnings)})
        if is_guarded(step.flow_id)
        else step
        for step in firing.steps
    ]
    return firing.model_copy(update={"steps": steps})


def told_resource(tenant: TenantState, stored: Stored) -> Stored:
    if (body := told_body(tenant, stored.ref, stored.body)) is stored.body:
        return stored
    # Of no version, so that a file pulled like this is never pushed over the real one with a stronger token.
    return Stored.model_construct(ref=stored.ref, version=0, body=body, managed=stored.managed)


def told_body(tenant: TenantState, ref: Ref, body: Body) -> Body:
    """A body less others' rules, and less conditions and options, into which rows or their values may be typed."""
    if not is_bound(tenant):
        return body
    if ref.kind == "table" and body.get("access"):
        table = ResourceSet({ref: body}).find(Table, ref.id)
        own = [each for each in (table and table.access) or () if names_caller(tenant, each)]
        rules = [each.model_dump(exclude_defaults=True) | ({"rows": MASK} if each.rows else {}) for each in own]
        return body | {"access": rules}
    if ref.kind == "flow" and guarded_flows(tenant)(ref.id):
        body = deepcopy(body)
        for _place, node in maps(body.get("nodes"), "Processors"):
            options = node.get("options") or {}
            node["options"] = {key: value if key in _LINKS else MASK for key, value in options.items()}
        for _place, variable in maps(body, "development_variables"):
            variable["value"] = MASK
        if body.get("key_sweep"):
            body["key_sweep"]["sql"] = MASK
    return body
