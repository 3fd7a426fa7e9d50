"""Plans a backfill's slices, and checks at its end that they all still stand."""

from datetime import UTC, datetime, timedelta

from comporta.api.backfills import BackfillEnding, BackfillPlan, BackfillRequest
from comporta.api.records import RunRecord
from comporta.api.runs import Progress, Watch
from comporta.catalog.backfills import Slices
from comporta.lint.variables import unused
from comporta.model.backfills import context_of
from comporta.model.errors import RefusedError, UsageError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.tenant.backfills.basis import basis_of
from comporta.tenant.backfills.progress import Fall, first_fall
from comporta.tenant.backfills.slices import require_basis, slices_of
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.runs import wait
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.runs.request import RunSpec, runnable_spec
from comporta.tenant.state import TenantState

RESUMED_WITHIN = timedelta(days=7)
"""After that, whoever asks again means today's source, and has forgotten the backfill that stopped."""


def plan(tenant: TenantState, request: BackfillRequest, watch: Watch) -> BackfillPlan:
    """First waits for a slice that a server is still running. Slices that may not be skipped are forgotten."""
    spec, contexts = _spec(tenant, request)
    backfill = request.backfill.model_copy(update={"basis": basis_of(spec)})
    _wait_for_slices(tenant, request, watch)
    slices = slices_of(spec, backfill)
    finished, reason = ([], None) if request.restart else _skippable(tenant, spec, slices, contexts, watch)
    if not request.dry_run:
        slices.forget(but=[run.job_id for run in finished])
    return BackfillPlan(backfill=backfill, contexts=contexts, finished=finished, reason=reason)


def finish(tenant: TenantState, ending: BackfillEnding, watch: Watch) -> None:
    spec, contexts = _spec(tenant, ending.request)
    require_basis(spec, ending.request.backfill)
    slices = slices_of(spec, ending.request.backfill)
    if len(ending.job_ids) != len(contexts):
        raise _other_runs()
    if fall := _fall(tenant, spec, slices, ending.job_ids, contexts, watch):
        raise RefusedError(
            _(
                "every slice was loaded, but slice {place} no longer stands: {reason}",
                place=fall.place + 1,
                reason=fall.reason,
            )
        )
    slices.forget(but=[])


def _spec(tenant: TenantState, request: BackfillRequest) -> tuple[RunSpec, list[str]]:
    """The first slice's spec, and the contexts of all the slices."""
    require_seen(tenant, ref := Ref("flow", request.flow_id))
    contexts = [context_of(window) for window in request.backfill.windows()]
    if not (flow := tenant.resources().get(Flow, ref.id)).load_kind.has_window:
        raise UsageError(
            _("a backfill is for a Temporal flow, and this one is {type}.", type=flow.load_type),
            _("Load all its rows with: comporta flow run {ref} --context Total", ref=ref),
        )
    spec = runnable_spec(tenant, request.run(contexts[0]), datetime.now(UTC))
    if any(unused(ref, spec.flow, spec.resources)):
        raise RefusedError(
            _("no node uses StartDate or EndDate, so every slice would read the whole source."),
            _(
                "Use them in the query's WHERE, or load it all once with: comporta flow run {ref} --context Total",
                ref=ref,
            ),
        )
    return spec, contexts


def _wait_for_slices(tenant: TenantState, request: BackfillRequest, watch: Watch) -> None:
    """On a server a slice outlives the command that asked for it."""
    close_killed_runs(tenant)
    for run in tenant.catalog.runs.unclosed(request.flow_id) if tenant.serving else ():
        if run.queued and (its := run.queued.request.backfill) and its.name == request.backfill.name:
            watch.progress(Progress(step="waiting"))
            wait.ended(tenant, run.record.job_id, watch.cancellation)


def _skippable(
    tenant: TenantState, spec: RunSpec, slices: Slices, contexts: list[str], watch: Watch
) -> tuple[list[RunRecord], str | None]:
    known, finished = slices.finished(), list[RunRecord]()
    same = slices.backfill.basis, basis_of(spec, tenant.catalog.resources.typed_secrets())
    for context in contexts:
        if context not in known or (finished and known[context][0].job_id < finished[-1].job_id):
            break
        run, basis = known[context]
        if basis not in same:
            return [], _("the flow, or its variables, credentials, tables or agent, changed.")
        finished.append(run)
    if not finished:
        return [], None
    if datetime.now(UTC) - finished[-1].started_when > RESUMED_WITHIN:
        return [], _("the backfill stopped more than {days} days ago.", days=RESUMED_WITHIN.days)
    fall = _fall(tenant, spec, slices, [run.job_id for run in finished], contexts, watch)
    return (finished[: fall.place], fall.reason) if fall else (finished, None)


def _fall(
    tenant: TenantState, spec: RunSpec, slices: Slices, ids: list[int], contexts: list[str], watch: Watch
) -> Fall | None:
    def waiting(_lease: str) -> None:
        watch.progress(Progress(step="waiting"))

    # Held, so that no commit is in the log and not yet in its run's record.
    with tenant.work(watch.cancellation) as (holder, _runtime), holder.hold(spec.table_refs, waiting):
        close_killed_runs(tenant)
        runs = {each.record.job_id: each for each in slices.runs_since(min(ids))}
        own = [runs.pop(id) for id in ids if id in runs and runs[id].record.success]
        if [each.record.context for each in own] != contexts[: len(ids)]:
            raise _other_runs()
        return first_fall(spec, own, list(runs.values()))


def _other_runs() -> UsageError:
    return UsageError(_("those runs are not this backfill's slices."), _("Give each slice's run, in their order."))
