"""The Backfills of a tenant in this process."""

from dataclasses import dataclass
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
from comporta.tenant import following
from comporta.tenant.backfills.basis import basis_of
from comporta.tenant.backfills.marking import require_basis, slices_of
from comporta.tenant.backfills.standing import Fall, first_fall
from comporta.tenant.closing import close_killed_runs
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.estate import Estate
from comporta.tenant.orders import Order, runnable_order

RESUMED_WITHIN = timedelta(days=7)
"""After that, whoever asks again means today's source, and has forgotten the backfill that stopped."""


@dataclass(frozen=True)
class EmbeddedBackfills:
    estate: Estate

    def plan(self, request: BackfillRequest, watch: Watch) -> BackfillPlan:
        order, contexts = self._order(request)
        backfill = request.backfill.model_copy(update={"basis": basis_of(order)})
        self._wait_for_slices(request, watch)
        slices = slices_of(order, backfill)
        finished, reason = ([], None) if request.restart else self._skippable(order, slices, contexts, watch)
        if not request.dry_run:
            slices.forget(but=[run.job_id for run in finished])
        return BackfillPlan(backfill=backfill, contexts=contexts, finished=finished, reason=reason)

    def finish(self, ending: BackfillEnding, watch: Watch) -> None:
        order, contexts = self._order(ending.request)
        require_basis(order, ending.request.backfill)
        slices = slices_of(order, ending.request.backfill)
        if len(ending.job_ids) != len(contexts):
            raise _other_runs()
        if fall := self._fall(order, slices, ending.job_ids, contexts, watch):
            raise RefusedError(
                _(
                    "every slice was loaded, but slice {place} no longer stands: {reason}",
                    place=fall.place + 1,
                    reason=fall.reason,
                )
            )
        slices.forget(but=[])

    def _order(self, request: BackfillRequest) -> tuple[Order, list[str]]:
        """That of the first slice, and the contexts of all."""
        require_seen(self.estate, ref := Ref("flow", request.flow_id))
        contexts = [context_of(window) for window in request.backfill.windows()]
        if (load_type := self.estate.resources().get(Flow, ref.id).load_type) != "Temporal":
            raise UsageError(
                _("a backfill is for a Temporal flow, and this one is {type}.", type=load_type),
                _("Load all its rows with: comporta flow run {ref} --context Total", ref=ref),
            )
        order = runnable_order(self.estate, request.run(contexts[0]), datetime.now(UTC))
        if any(unused(ref, order.flow, order.resources)):
            raise RefusedError(
                _("no node uses StartDate or EndDate, so every slice would read the whole source."),
                _(
                    "Use them in the query's WHERE, or load it all once with: comporta flow run {ref} --context Total",
                    ref=ref,
                ),
            )
        return order, contexts

    def _wait_for_slices(self, request: BackfillRequest, watch: Watch) -> None:
        """On a server a slice outlives the command that asked for it."""
        close_killed_runs(self.estate)
        for run in self.estate.catalog.runs.unclosed(request.flow_id) if self.estate.serving else ():
            if run.queued and (its := run.queued.request.backfill) and its.name == request.backfill.name:
                watch.progress(Progress(step="waiting"))
                following.ended(self.estate, run.record.job_id, watch.cancellation)

    def _skippable(
        self, order: Order, slices: Slices, contexts: list[str], watch: Watch
    ) -> tuple[list[RunRecord], str | None]:
        known, finished = slices.finished(), list[RunRecord]()
        same = slices.backfill.basis, basis_of(order, self.estate.catalog.resources.typed_secrets())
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
        fall = self._fall(order, slices, [run.job_id for run in finished], contexts, watch)
        return (finished[: fall.place], fall.reason) if fall else (finished, None)

    def _fall(self, order: Order, slices: Slices, ids: list[int], contexts: list[str], watch: Watch) -> Fall | None:
        def waiting(_lease: str) -> None:
            watch.progress(Progress(step="waiting"))

        # Held, so that no commit is in the log and not yet in its run's record.
        with self.estate.work(watch.cancellation) as (holder, _bench), holder.hold(order.table_refs, waiting):
            close_killed_runs(self.estate)
            runs = {each.record.job_id: each for each in slices.runs_since(min(ids))}
            own = [runs.pop(id) for id in ids if id in runs and runs[id].record.success]
            if [each.record.context for each in own] != contexts[: len(ids)]:
                raise _other_runs()
            return first_fall(order, own, list(runs.values()))


def _other_runs() -> UsageError:
    return UsageError(_("those runs are not this backfill's slices."), _("Give each slice's run, in their order."))
