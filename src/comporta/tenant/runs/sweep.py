"""The sweep, which removes the rows whose keys the source no longer has, and its test.

A sweep also notes the keys that the source has and the table lacks. The next load must bring them.
"""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from comporta.api.jobs import Cursor, RunMode, SweepJob, SweepResult
from comporta.api.records import Counts, RunWarning
from comporta.api.runs import RunRequest, SweepTest, Watch
from comporta.catalog.runs.records import Lineage
from comporta.columnar.stream import find_column
from comporta.lint.rules import obstacles
from comporta.model import sweep_messages
from comporta.model.errors import ComportaError
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.messages import sentences
from comporta.model.refs import Ref
from comporta.model.values import Body, digest
from comporta.model.variables import plain
from comporta.model.writer_state import MissingKeys, WriterState
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.erasures.arrivals import keys_without_erased
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.doubts import doubt_in
from comporta.tenant.runs.host import EmbeddedHost, progress_to
from comporta.tenant.runs.read import lint_warnings, perform
from comporta.tenant.runs.record import unchanged
from comporta.tenant.runs.request import RunSpec, Target, edited_resources, no_sweep, refuse_unfinished, spec_for
from comporta.tenant.runs.second_look import confirmed_keys
from comporta.tenant.runs.writer import stored_state
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import Plan, Planner
from comporta.warehouse.filters import in_share
from comporta.warehouse.gate import BrakeError, brake
from comporta.warehouse.plans.sweep import Sweep, SweepRefusedError, column_gaps, plan_sweep
from comporta.warehouse.rowset import RowSet

_MOST_LOOKED_THROUGH = 200_000


class Read(NamedTuple):
    result: SweepResult
    state: WriterState | None
    warnings: list[RunWarning]


def read(attempt: Attempt) -> Read:
    result = confirmed_keys(attempt, lambda: read_keys(attempt.spec, attempt.host))
    attempt.note(rows_in=result.keys)
    state = stored_state(attempt.spec)
    warnings = result.warnings + lint_warnings(attempt.spec, "sweep") + _moved(attempt.spec, state, result)
    return Read(result, state, warnings)


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned:
    """Plans the removal of the rows whose keys were not read. A sweep that cannot be trusted has no plans."""
    result, state, warnings = read
    if doubt := doubt_in(warnings, spec.accepted):
        return refused_sweep(spec, doubt, warnings)
    try:
        sweeps = {each.id: _sweep(spec, each, attempt.planner(snapshots[each.id]), result) for each in spec.targets}
    except SweepRefusedError as error:
        return refused_sweep(spec, error, warnings)
    attempt.note(missing=sum(each.missing for each in sweeps.values()))
    reaches = [each.plan.reach for each in sweeps.values() if each.plan.reach]
    before = sum(len(reach.before) for reach in reaches)
    message = sweep_messages.marked(before - sum(each.after for each in reaches), before)
    after = state and state.model_copy(update={"missing": _missing(spec, sweeps)})
    return Planned({id: each.plan for id, each in sweeps.items()}, message, warnings, Lineage(state=after))


def _sweep(spec: RunSpec, target: Target, planner: Planner, keys: SweepResult) -> Sweep:
    kept = keys_without_erased(spec.tenant, target, keys, planner.staging)
    if keys.files and not (kept.files or planner.snapshot.rows):
        # The source has only erased rows, which is not a query that gave no key.
        nothing = planner.snapshot.rows
        return Sweep(Plan(nothing.schema, nothing, nothing, Counts()), 0, nothing)
    return plan_sweep(planner, kept, target.key, target.share)


def _moved(spec: RunSpec, state: WriterState | None, result: SweepResult) -> list[RunWarning]:
    """Gives a doubt if the flow's credential now leads to another database, whose keys say nothing of these rows."""
    key = spec.sweep_credential
    known = state.definition.get("address", "").split() if state else []
    own = any(node.options.get("Credential") == key for node in spec.flow.nodes.processors)
    message = _("the source's address changed since the last load. Run the load first.")
    moved = own and known and result.address and result.address not in known
    return [RunWarning(code="definition-changed", message=message)] if moved else []


def _missing(spec: RunSpec, sweeps: dict[int, Sweep]) -> MissingKeys | None:
    keys: set[str] | None = set()
    for place, target in enumerate(spec.targets):
        absent = sweeps[target.id].absent
        keys = None if keys is None or absent is None else keys | _hashed(place, absent, target.key)
    count = sum(each.missing for each in sweeps.values())
    return MissingKeys(count=count, keys=None if keys is None else sorted(keys)) if count else None


def sweep_refusal(error: ComportaError, *state: str) -> RunWarning:
    return RunWarning(
        code="sweep-refused", message=sweep_messages.refused(sentences(error.cause, *state, error.advice))
    )


def refused_sweep(spec: RunSpec, error: ComportaError, warnings: list[RunWarning]) -> Planned:
    # A dry run says so itself.
    refusal = sweep_refusal(error) if spec.request.dry_run else sweep_refusal(error, unchanged(spec.traits.has_code))
    return Planned({}, refusal.message, [*warnings, refusal])


def read_keys(spec: RunSpec, host: EmbeddedHost) -> SweepResult:
    query = spec.flow.key_sweep
    assert query is not None
    mode: RunMode = "dry-run" if spec.request.dry_run else "load"
    job = SweepJob(credential=spec.sweep_credential, sql=query.sql, mode=mode, **spec.job_fields(Cursor()))
    return perform(job, host, SweepResult)


def test_sweep(tenant: TenantState, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
    require_seen(tenant, ref := Ref("flow", flow_id))
    resources = edited_resources(tenant, ref, body)
    refuse_unfinished(obstacles(resources, ref))
    if resources.get(Flow, flow_id).key_sweep is None:
        raise no_sweep()
    spec = spec_for(tenant, resources, RunRequest(flow_id=flow_id, context="KeySweep", dry_run=True), datetime.now(UTC))
    with tenant.work(watch.cancellation) as (holder, runtime), tenant.storage.staging_for(holder.name) as staging:
        host = EmbeddedHost(tenant, resources, holder, spec.agent, on_progress=progress_to(watch))
        result = read_keys(spec, host)
        with holder.hold(spec.table_refs):
            return [
                _test(Planner(tenant.snapshot(each.id), runtime, staging), result, spec, each) for each in spec.targets
            ]


def _test(planner: Planner, result: SweepResult, spec: RunSpec, target: Target) -> SweepTest:
    lacking, surplus = column_gaps(result, target.key)
    rows = len(in_share(planner.snapshot.rows, target.share))
    test = SweepTest(
        table_id=target.id,
        nome=target.table.nome,
        ok=False,
        message="",
        missing_columns=lacking,
        surplus_columns=surplus,
        keys=result.keys,
        rows=rows,
    )
    if doubt := doubt_in(result.warnings + lint_warnings(spec, "sweep"), spec.accepted):
        test = test.model_copy(update={"message": doubt.cause})
    try:
        planned = _sweep(spec, target, planner, result)
        test = test.model_copy(update={"deleted": planned.plan.counts.deleted, "missing": planned.missing})
        brake(planned.plan, target.table, spec.flow.loss_limit)
    except (SweepRefusedError, BrakeError) as error:
        return test.model_copy(update={"message": sentences(error.cause, error.advice)})
    if doubt:
        return test
    message = _(
        "The columns match the key of {table}. A sweep would remove {gone} of its {rows} rows.",
        table=test.nome,
        gone=number(planned.plan.counts.deleted),
        rows=number(rows),
    )
    return test.model_copy(update={"ok": True, "message": message})


def _hashed(place: int, rows: RowSet, key: list[str]) -> set[str]:
    """A short hash of each row's key. `place` is the table's position among the flow's tables."""
    columns = [find_column(name, rows.schema.names) or name for name in key]
    found = (row.values() for batch in rows.stream(columns).batches for row in batch.to_pylist())
    return {digest([place, *map(_text, values)])[:12] for values in found}


def _text(value: Any) -> str:
    """A key's value as text, which is the same for equal numbers of any type."""
    text = plain(value)
    return text.rstrip("0").rstrip(".") if isinstance(value, Decimal | float) and "." in text else text


def still_missing(missing: MissingKeys | None, brought: list[tuple[RowSet, list[str]]]) -> MissingKeys | None:
    """The keys still missing after each table got these rows. Where they are too many, only counts are compared."""
    if missing is None:
        return None
    count = sum(len(rows) for rows, _key in brought)
    if missing.keys is None or count > _MOST_LOOKED_THROUGH:
        return MissingKeys(count=missing.count - count, keys=None) if missing.count > count else None
    came = {each for place, (rows, key) in enumerate(brought) if rows and key for each in _hashed(place, rows, key)}
    keys = sorted(set(missing.keys) - came)
    return MissingKeys(count=len(keys), keys=keys) if keys else None


def unexplained(missing: MissingKeys | None, outside: MissingKeys | None) -> int:
    """How many of the missing keys are not among those that a reconcile showed to be `outside` the flow's query."""
    if missing is None or outside is None:
        return missing.count if missing else 0
    if missing.keys is None or outside.keys is None:
        return max(missing.count - outside.count, 0)
    return len(set(missing.keys) - set(outside.keys))
