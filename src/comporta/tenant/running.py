"""The one path of every run: job, stage, plan, gate, commit."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name

from comporta.api.masked import masked_record
from comporta.api.records import RunRecord
from comporta.api.runs import Progress, RunRequest, Watch
from comporta.catalog.leases import Holder
from comporta.catalog.runs import OpenRun
from comporta.columnar.workbench import Workbench
from comporta.engine.session import without_secrets
from comporta.model.errors import CancelledError, RefusedError, explain
from comporta.model.i18n import _
from comporta.model.masks import Masks
from comporta.model.refs import Ref
from comporta.tenant import upkeep
from comporta.tenant.accompanying import accompanied
from comporta.tenant.attempt import Action, Attempt
from comporta.tenant.closing import close, close_killed_runs
from comporta.tenant.committing import HeldRun
from comporta.tenant.estate import Estate
from comporta.tenant.executing import executor_for
from comporta.tenant.host import EmbeddedHost, reading
from comporta.tenant.masks import masks_for
from comporta.tenant.orders import Order, runnable_order
from comporta.tenant.reports import Changes, braked_sweep, gated_report, rehearsal, stop_on_doubts
from comporta.warehouse.changes import change_set
from comporta.warehouse.commit import StaleSnapshotError
from comporta.warehouse.gate import BrakeError

_ACTIONS = {
    "load": "runs.load:load",
    "reconcile": "runs.reconcile:reconcile",
    "verify": "runs.verify:verify",
    "repair": "runs.verify:verify",
    "sweep": "runs.sweep:sweep",
    "undo": "undoing:undo",
}
"""Imported when they are needed, since most of a small run is imports."""
_ATTEMPTS = 5
_HOPEFUL_ATTEMPTS = 2
"""Later ones hold their tables throughout, so that other writers cannot keep moving the cursor."""


def carry_out(
    estate: Estate,
    request: RunRequest,
    opened: OpenRun,
    work: tuple[Holder, Workbench],
    watch: Watch,
    comes_back: Callable[[BaseException], bool] = lambda _error: False,
    order: Order | None = None,
) -> RunRecord:
    """A run whose record the holder has. After an error that it `comes_back` from, it returns to the queue.

    `order` is the request as it was already checked, which serves for as long as no resource changes.
    """
    holder, bench = work
    with accompanied(estate.catalog.runs, opened.record.job_id, holder.name, watch) as watch:
        run = _Run(estate, holder, opened.record, request=request, watch=watch, bench=bench, order=order)
        try:
            with holder.hold([Ref("flow", request.flow_id)], run.waiting):
                watch.cancellation.check()
                close_killed_runs(estate)
                return run.to_the_end()
        except BaseException as error:
            logging.getLogger("comporta").debug("run %s failed", run.record.job_id, exc_info=True)
            run.record = masked_record(run.record, run.masks)
            shown = without_secrets(error, run.masks.text) if isinstance(error, Exception) else error
            resumed = opened.resumed + (not isinstance(error, CancelledError))
            return run.close_after(shown, resumed, again=comes_back(error))


@dataclass(kw_only=True)
class _Run(HeldRun):
    request: RunRequest
    watch: Watch
    bench: Workbench
    order: Order | None
    masks: Masks = field(default_factory=Masks)
    """The tenant quotes the job's rows in its warnings, checks and samples."""

    def to_the_end(self) -> RunRecord:
        opened = self.record
        for count in range(_ATTEMPTS):
            order = self._order()
            self.masks = masks_for(self.estate, order.resources, order.agent, order.ref.id, self.request.variables)
            self.record = opened.model_copy(update={"status": "running", "agent_id": order.agent})
            self.write_record()
            attempt = Attempt(order, self._host(order), self.bench, self.record)
            try:
                with self.holder.hold(order.table_refs if count >= _HOPEFUL_ATTEMPTS else [], self.waiting):
                    if record := self._attempt(attempt):
                        return record
            finally:
                self.record = attempt.record
            self._log(_("The flow, a table or the cursor changed during the run. Starting again."))
            self.estate.storage.clear_staging(self.holder.name)
        raise RefusedError(
            _("the flow or its tables changed during each of {count} attempts.", count=_ATTEMPTS),
            _("Run again when the changes have stopped."),
        )

    def waiting(self, lease: str) -> None:
        self._log(_("Waiting for {lease}, which other work holds.", lease=lease))
        self.watch.progress(Progress(step="waiting"))

    def _log(self, line: str) -> None:
        self.estate.catalog.runs.log(self.record.job_id, self.masks.text(line))

    def _order(self) -> Order:
        """As the resources are now."""
        if self.order is None or self.order.resources is not self.estate.resources():
            self.order = runnable_order(self.estate, self.request, self.record.started_when)
        return self.order

    def _host(self, order: Order) -> EmbeddedHost:
        earlier = self.estate.catalog.history.latest(self.request.flow_id, 5)
        like = next((run for run in earlier if run.success and run.context == order.context.text), None)
        progress = reading(self.watch, {node.id: node.rows for node in like.nodes} if like else {})
        executor = executor_for(order, self.holder, self._log)
        return EmbeddedHost(self.estate, order.resources, self.holder, order.agent, self._log, progress, executor)

    def _attempt(self, attempt: Attempt) -> RunRecord | None:
        """None if the run must start again."""
        # A store that is away shows now, and not after hours of reading.
        self.estate.storage.staging(self.holder.name)
        action: Action = resolve_name(f"comporta.tenant.{_ACTIONS[attempt.order.action]}")
        plan = action(attempt)
        with self.holder.hold(attempt.order.table_refs, self.waiting):
            self.watch.progress(Progress(step="writing"))
            order = self._order()
            snapshots = order.snapshots()
            if order.signature != attempt.order.signature or (planned := plan(order, snapshots)) is None:
                return None
            if not self.request.dry_run:
                stop_on_doubts(attempt, planned)
            changes = [
                (target, change_set(attempt.planner(snapshots[target.id]), planned.plans[target.id]))
                for target in order.targets
                if target.id in planned.plans
            ]
            if self.request.dry_run:
                return self._close(rehearsal(attempt, planned, changes))
            try:
                record = masked_record(gated_report(attempt, planned, changes), self.masks)
                record = self.commit([change for _target, change in changes], record, planned.lineage)
            except StaleSnapshotError:
                return None
            except BrakeError as error:
                if order.action != "sweep":
                    raise
                return self._close(braked_sweep(attempt, planned, [], error))
            self._keep_up(attempt, changes)
            return close(self.estate, record, self.holder.name, planned.lineage)

    def _close(self, uncommitted: RunRecord) -> RunRecord:
        return close(self.estate, masked_record(uncommitted, self.masks), self.holder.name, None)

    def _keep_up(self, attempt: Attempt, changes: Changes) -> None:
        """The rows are in place by now, so a failure here is logged and tried again by the next run."""
        for target, change in changes:
            try:
                planner = attempt.planner(change.snapshot)
                # A table that was just made has nothing to merge, and nothing old.
                if change.snapshot.delta and upkeep.is_due(self.estate, planner, target.table, change.result):
                    planner = attempt.planner(self.estate.snapshot(target.id))
                    upkeep.keep_up(self.estate, planner, target.table, self.holder, asked=False)
            except Exception as error:
                self._log(
                    _("The upkeep of {table} stopped: {reason}", table=target.table.nome, reason=explain(error).cause)
                )
