"""The one path of every run: job, stage, plan, gate, commit."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pkgutil import resolve_name

from comporta.api.masked import masked_record
from comporta.api.records import RunRecord
from comporta.api.runs import Progress, RunRequest, Watch
from comporta.catalog.database import CatalogError
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import OpenRun, Runs
from comporta.columnar.runtime import Runtime
from comporta.engine.session import without_secrets
from comporta.model.errors import CancelledError, RefusedError, explain
from comporta.model.i18n import _
from comporta.model.masks import Masks
from comporta.model.refs import Ref
from comporta.tenant.runs.attempt import Action, Attempt
from comporta.tenant.runs.commit import Ending, commit_changes
from comporta.tenant.runs.gate import Changes, braked_sweep, gated_report, rehearsal, stop_on_doubts
from comporta.tenant.runs.host import EmbeddedHost, reading
from comporta.tenant.runs.job import executor_for
from comporta.tenant.runs.record import HeldRun, close, with_versions
from comporta.tenant.runs.recovery import close_failed_run, close_killed_runs
from comporta.tenant.runs.request import RunSpec, runnable_spec
from comporta.tenant.secrets.masks import masks_for
from comporta.tenant.state import TenantState
from comporta.tenant.tables import upkeep
from comporta.warehouse.changes import change_set
from comporta.warehouse.gate import BrakeError
from comporta.warehouse.snapshot import StaleSnapshotError

_ACTIONS = {
    "load": "runs.load:load",
    "reconcile": "runs.reconcile:reconcile",
    "verify": "runs.verify:verify",
    "repair": "runs.verify:verify",
    "sweep": "runs.sweep:sweep",
    "undo": "runs.undo:undo",
}
"""Imported when they are needed, since most of a small run is imports."""
_ATTEMPTS = 5
_HOPEFUL_ATTEMPTS = 2
"""Later ones hold their tables throughout, so that other writers cannot keep moving the cursor."""


def carry_out(
    tenant: TenantState,
    request: RunRequest,
    opened: OpenRun,
    work: tuple[Holder, Runtime],
    watch: Watch,
    comes_back: Callable[[BaseException], bool] = lambda _error: False,
    spec: RunSpec | None = None,
) -> RunRecord:
    """A run whose record the holder has. After an error that it `comes_back` from, it returns to the queue.

    `order` is the request as it was already checked, which serves for as long as no resource changes.
    """
    holder, runtime = work
    with accompanied(tenant.catalog.runs, opened.record.job_id, holder.name, watch) as watch:
        run = _Run(tenant, holder, opened.record, request=request, watch=watch, runtime=runtime, spec=spec)
        try:
            with holder.hold([Ref("flow", request.flow_id)], run.waiting):
                watch.cancellation.check()
                close_killed_runs(tenant)
                return run.to_the_end()
        except BaseException as error:
            logging.getLogger("comporta").debug("run %s failed", run.record.job_id, exc_info=True)
            run.record = masked_record(run.record, run.masks)
            shown = without_secrets(error, run.masks.text) if isinstance(error, Exception) else error
            resumed = opened.resumed + (not isinstance(error, CancelledError))
            return close_failed_run(run, shown, resumed, again=comes_back(error))


@dataclass(kw_only=True)
class _Run(HeldRun):
    request: RunRequest
    watch: Watch
    runtime: Runtime
    spec: RunSpec | None
    masks: Masks = field(default_factory=Masks)
    """The tenant quotes the job's rows in its warnings, checks and samples."""

    def to_the_end(self) -> RunRecord:
        opened = self.record
        for count in range(_ATTEMPTS):
            spec = self._spec()
            self.masks = masks_for(self.tenant, spec.resources, spec.agent, spec.ref.id, self.request.variables)
            self.record = opened.model_copy(update={"status": "running", "agent_id": spec.agent})
            self.write_record()
            attempt = Attempt(spec, self._host(spec), self.runtime, self.record)
            try:
                with self.holder.hold(spec.table_refs if count >= _HOPEFUL_ATTEMPTS else [], self.waiting):
                    if record := self._attempt(attempt):
                        return record
            finally:
                self.record = attempt.record
            self._log(_("The flow, a table or the cursor changed during the run. Starting again."))
            self.tenant.storage.clear_staging(self.holder.name)
        raise RefusedError(
            _("the flow or its tables changed during each of {count} attempts.", count=_ATTEMPTS),
            _("Run again when the changes have stopped."),
        )

    def waiting(self, lease: str) -> None:
        self._log(_("Waiting for {lease}, which other work holds.", lease=lease))
        self.watch.progress(Progress(step="waiting"))

    def _log(self, line: str) -> None:
        self.tenant.catalog.runs.log(self.record.job_id, self.masks.text(line))

    def _spec(self) -> RunSpec:
        """As the resources are now."""
        if self.spec is None or self.spec.resources is not self.tenant.resources():
            self.spec = runnable_spec(self.tenant, self.request, self.record.started_when)
        return self.spec

    def _host(self, spec: RunSpec) -> EmbeddedHost:
        earlier = self.tenant.catalog.history.latest(self.request.flow_id, 5)
        like = next((run for run in earlier if run.success and run.context == spec.context.text), None)
        progress = reading(self.watch, {node.id: node.rows for node in like.nodes} if like else {})
        executor = executor_for(spec, self.holder, self._log)
        return EmbeddedHost(self.tenant, spec.resources, self.holder, spec.agent, self._log, progress, executor)

    def _attempt(self, attempt: Attempt) -> RunRecord | None:
        """None if the run must start again."""
        # A store that is away shows now, and not after hours of reading.
        self.tenant.storage.staging(self.holder.name)
        action: Action = resolve_name(f"comporta.tenant.{_ACTIONS[attempt.spec.action]}")
        plan = action(attempt)
        with self.holder.hold(attempt.spec.table_refs, self.waiting):
            self.watch.progress(Progress(step="writing"))
            spec = self._spec()
            snapshots = spec.snapshots()
            if spec.signature != attempt.spec.signature or (planned := plan(spec, snapshots)) is None:
                return None
            if not self.request.dry_run:
                stop_on_doubts(attempt, planned)
            changes = [
                (target, change_set(attempt.planner(snapshots[target.id]), planned.plans[target.id]))
                for target in spec.targets
                if target.id in planned.plans
            ]
            if self.request.dry_run:
                return self._close(rehearsal(attempt, planned, changes))
            try:
                record = masked_record(gated_report(attempt, planned, changes), self.masks)
                versions = commit_changes(
                    self.holder, [change for _target, change in changes], Ending(self, record, planned.lineage)
                )
            except StaleSnapshotError:
                return None
            except BrakeError as error:
                if spec.action != "sweep":
                    raise
                return self._close(braked_sweep(attempt, planned, [], error))
            self._keep_up(attempt, changes)
            return close(self.tenant, with_versions(record, versions), self.holder.name, planned.lineage)

    def _close(self, uncommitted: RunRecord) -> RunRecord:
        return close(self.tenant, masked_record(uncommitted, self.masks), self.holder.name, None)

    def _keep_up(self, attempt: Attempt, changes: Changes) -> None:
        """The rows are in place by now, so a failure here is logged and tried again by the next run."""
        for target, change in changes:
            try:
                planner = attempt.planner(change.snapshot)
                # A table that was just made has nothing to merge, and nothing old.
                if change.snapshot.delta and upkeep.is_due(self.tenant, planner, target.table, change.result):
                    planner = attempt.planner(self.tenant.snapshot(target.id))
                    upkeep.keep_up(self.tenant, planner, target.table, self.holder, asked=False)
            except Exception as error:
                self._log(
                    _("The upkeep of {table} stopped: {reason}", table=target.table.nome, reason=explain(error).cause)
                )


_SECONDS = 0.4


@contextmanager
def accompanied(runs: Runs, run: int, holder: str, watch: Watch) -> Iterator[Watch]:
    latest: dict[str | None, Progress] = {}
    over = threading.Event()

    def note(progress: Progress) -> None:
        latest[progress.node] = progress
        latest[None] = Progress(step=progress.step)
        watch.progress(progress)

    def keep_in_touch() -> None:
        shown: list[Progress] = []
        while not over.wait(_SECONDS):
            # The run itself will meet a catalog that stays down.
            with suppress(CatalogError):
                if runs.must_stop(run):
                    watch.cancellation.cancel()
                if (now := sorted(latest.copy().values(), key=lambda each: each.node is None)) != shown:
                    runs.show(run, holder, shown := now)

    companion = threading.Thread(target=keep_in_touch, daemon=True)
    companion.start()
    try:
        yield Watch(note, watch.cancellation)
    finally:
        over.set()
        companion.join()
