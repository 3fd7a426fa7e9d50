"""The one path of every run: read, plan, gate, commit, record. `_Run._attempt` takes those steps."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from comporta.api.masked import masked_record
from comporta.api.records import Action, RunRecord
from comporta.api.runs import Progress, RunRequest, Watch
from comporta.catalog.database import CatalogError
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import OpenRun, Runs
from comporta.columnar.runtime import Runtime
from comporta.engine.session import without_secrets
from comporta.model.errors import CancelledError, ConflictError, RefusedError, explain
from comporta.model.i18n import _
from comporta.model.masks import Masks
from comporta.model.refs import Ref
from comporta.tenant.agents.fitness import require_fit
from comporta.tenant.copies.after import with_deliveries
from comporta.tenant.copies.places import places_of
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.erasures.arrivals import after_leaving_out
from comporta.tenant.retention.clean_up import clean_up_after_run
from comporta.tenant.runs import load, reconcile, sweep, undo, verify
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.commit import Ending, commit_changes
from comporta.tenant.runs.gate import Changes, braked_sweep, dry_run_record, pass_gates, report, stop_on_doubts
from comporta.tenant.runs.host import EmbeddedHost, executor_for, progress_to, require_executor
from comporta.tenant.runs.record import HeldRun, close, with_versions
from comporta.tenant.runs.recovery import close_failed_run, close_killed_runs
from comporta.tenant.runs.request import RunSpec, runnable_spec
from comporta.tenant.runs.undo import commits_to_undo
from comporta.tenant.secrets.stored import masks_for
from comporta.tenant.state import TenantState
from comporta.tenant.tables import states, upkeep
from comporta.tenant.tables.removed import delete_expired
from comporta.tenant.tables.sizes import note_size
from comporta.warehouse.changes import change_set
from comporta.warehouse.gate import BrakeError
from comporta.warehouse.snapshot import StaleSnapshotError

Read = load.Read | reconcile.Read | verify.Read | sweep.Read | None
"""What an action has read from its source. An undo reads nothing."""

_READS: dict[Action, Callable[[Attempt], Read]] = {
    "load": load.read,
    "reconcile": reconcile.read,
    "verify": verify.read,
    "repair": verify.read,
    "sweep": sweep.read,
    "undo": lambda _attempt: None,
}
_POLL_SECONDS = 0.4
_WAITING_POLL_SECONDS = 2.0
"""Dozens of runs may be waiting, and have nothing to stop or to show."""
_ATTEMPTS = 5
_HOPEFUL_ATTEMPTS = 2
"""Later attempts hold their tables while they read too, so that other writers cannot keep moving the cursor."""


class Origin(NamedTuple):
    """The firing that asks for a run."""

    schedule: int
    """0 for a batch."""
    once: str
    """Asking again under the same name gives the first run's record, and starts nothing."""
    began: datetime | None = None
    """Its firing's start, so that all its flows together wait only so long for an agent."""
    requested_by: str | None = None
    """Who started the batch."""


def run_here(tenant: TenantState, request: RunRequest, watch: Watch, origin: Origin | None = None) -> RunRecord:
    """Checks the request, opens its record, and carries the run out in this process."""
    require_seen(tenant, Ref("flow", request.flow_id))
    spec, record = admitted(tenant, request, origin)
    with tenant.work(watch.cancellation) as (holder, runtime):
        record = tenant.catalog.runs.open(record, holder.name, once=origin.once if origin else None)
        record = carry_out(tenant, request, OpenRun(record, holder.name), holder, runtime, watch, spec=spec)
    if record.success and not request.dry_run:
        # Without a server, nothing else would.
        delete_expired(tenant)
    clean_up_after_run(tenant)
    return record


def admitted(tenant: TenantState, request: RunRequest, origin: Origin | None) -> tuple[RunSpec, RunRecord]:
    """Checks that the request can start, and gives its spec and its record, which has no id yet."""
    now = datetime.now(UTC)
    spec = runnable_spec(tenant, request, now)
    if request.version is not None and request.version != tenant.stored()[spec.ref].version:
        raise ConflictError(
            _("{ref} was saved again after you opened it.", ref=spec.ref), _("Look it over, and run it then.")
        )
    if spec.action != "undo":
        require_executor(spec)
        require_fit(spec, (origin.began or now) if origin else None)
    elif not tenant.catalog.runs.unclosed(request.flow_id):
        # With nothing to take back there is no run, so the flow's last record stays what it was.
        commits_to_undo(spec, spec.snapshots())
    return spec, RunRecord(
        job_id=0,
        flow_id=request.flow_id,
        agent_id=spec.agent,
        action=spec.action,
        context=spec.context.text,
        status="queued",
        dry_run=request.dry_run,
        forced=request.force and spec.action != "verify",
        variables=sorted(request.variables),
        schedule_id=origin.schedule if origin and origin.schedule else None,
        requested_by=tenant.actor.name if tenant.actor else origin.requested_by if origin else None,
        started_when=now,
    )


def carry_out(
    tenant: TenantState,
    request: RunRequest,
    opened: OpenRun,
    holder: Holder,
    runtime: Runtime,
    watch: Watch,
    is_retried: Callable[[BaseException], bool] = lambda _error: False,
    spec: RunSpec | None = None,
) -> RunRecord:
    """Takes a run whose record is open to its end. If `is_retried` says so of an error, it is queued again.

    `spec` saves checking the request again, for as long as no resource changes.
    """
    with _watched(tenant.catalog.runs, opened.record.job_id, holder.name, watch) as watch:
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
            return close_failed_run(run, shown, resumed, again=is_retried(error))


@dataclass(kw_only=True)
class _Run(HeldRun):
    request: RunRequest
    watch: Watch
    runtime: Runtime
    spec: RunSpec | None
    masks: Masks = field(default_factory=Masks)
    """Hides secrets in the warnings, checks and samples, which quote the job's rows."""

    def to_the_end(self) -> RunRecord:
        """Makes an attempt, and another each time that the flow or its tables changed during the last."""
        opened = self.record
        for count in range(_ATTEMPTS):
            spec = self._spec()
            self.masks = masks_for(self.tenant, spec.resources, spec.agent, spec.ref.id, self.request.variables)
            self.record = opened.model_copy(update={"status": "running", "agent_id": spec.agent})
            self.write_record()
            attempt = Attempt(spec, self._host(spec), self.runtime, self.record)
            try:
                with self.holder.hold(spec.table_refs if count >= _HOPEFUL_ATTEMPTS else [], self.waiting):
                    outcome = self._attempt(attempt)
            finally:
                self.record = attempt.record
            if outcome:
                return self._deliver_and_close(outcome, spec) if isinstance(outcome, Ending) else outcome
            self._log(_("The flow, a table or the cursor changed during the run. Starting again."))
            self.tenant.storage.clear_staging(self.holder.name)
        raise RefusedError(
            _("the flow or its tables changed during each of {count} attempts.", count=_ATTEMPTS),
            _("Run again when the changes have stopped."),
        )

    def _attempt(self, attempt: Attempt) -> RunRecord | Ending | None:
        """Takes the steps of a run, and gives its closed record. None if it must start again.

        If its tables have copies, it gives the committed Ending, which is closed after their delivery.
        """
        # A store that is away shows now, and not after hours of reading.
        self.tenant.storage.staging(self.holder.name)

        if cut := [each.id for each in attempt.spec.targets if self.tenant.catalog.erasures.is_cut(each.id)]:
            from comporta.tenant.erasures.removal import finish_erasures

            finish_erasures(self.tenant, self.holder, self.runtime, cut)
            self._log(_("Finished an erasure that was cut short."))

        # Read. No table is held, since this may take hours.
        read = _READS[attempt.spec.action](attempt)

        with self.holder.hold(attempt.spec.table_refs, self.waiting):
            # Plan, against the tables as they are now.
            self.watch.progress(Progress(step="writing"))
            spec = self._spec()
            snapshots = spec.snapshots()
            if spec.signature != attempt.spec.signature or (planned := _plan(attempt, spec, snapshots, read)) is None:
                return None
            if attempt.left_out:
                planned = after_leaving_out(attempt, snapshots, planned)
            if self.request.dry_run:
                return self._close(dry_run_record(attempt, planned, _change_sets(attempt, spec, snapshots, planned)))

            # Gate. Doubts come first, so that the brake does not advise --force on a run that is in doubt.
            stop_on_doubts(attempt, planned)
            for id, plan in planned.plans.items():
                states.prepare(self.tenant, attempt.planner(snapshots[id]), plan)
            changes = _change_sets(attempt, spec, snapshots, planned)
            try:
                warnings = pass_gates(attempt, changes)
            except BrakeError as error:
                if spec.action != "sweep":
                    raise
                return self._close(braked_sweep(attempt, planned, [], error))

            # Commit.
            record = masked_record(report(attempt, planned, changes, warnings), self.masks)
            ending = Ending(self, record, planned.lineage)
            try:
                versions = commit_changes(self.holder, [change for _target, change in changes], ending, self.tenant)
            except StaleSnapshotError:
                return None
            self._compact_and_vacuum(attempt, changes)

            record = masked_record(self.warned(record), self.masks) if self.late_warnings else record
            if any(places_of(self.tenant, target.id) for target in spec.targets):
                return ending._replace(record=with_versions(record, versions))

            # Record.
            return close(self.tenant, with_versions(record, versions), self.holder.name, planned.lineage)

    def _deliver_and_close(self, ending: Ending, spec: RunSpec) -> RunRecord:
        """No table is held by now, so a slow copy keeps no other flow waiting."""
        tables, accepted = [target.id for target in spec.targets], spec.accepted
        record = with_deliveries(self.tenant, ending.record, tables, self.holder, self._log, accepted)
        return close(self.tenant, masked_record(record, self.masks), self.holder.name, ending.lineage)

    def _close(self, uncommitted: RunRecord) -> RunRecord:
        return close(self.tenant, masked_record(uncommitted, self.masks), self.holder.name, None)

    def waiting(self, lease: str) -> None:
        self._log(_("Waiting for {lease}, which other work holds.", lease=lease))
        self.watch.waiting()

    def _log(self, line: str) -> None:
        self.tenant.catalog.runs.log(self.record.job_id, self.masks.text(line))

    def _spec(self) -> RunSpec:
        """The request's spec, made again if any resource has changed."""
        if self.spec is None or self.spec.resources is not self.tenant.resources():
            self.spec = runnable_spec(self.tenant, self.request, self.record.started_when)
        return self.spec

    def _host(self, spec: RunSpec) -> EmbeddedHost:
        earlier = self.tenant.catalog.history.latest(self.request.flow_id, 5)
        like = next((run for run in earlier if run.success and run.context == spec.context.text), None)
        progress = progress_to(self.watch, {node.id: node.rows for node in like.nodes} if like else {})
        executor = executor_for(spec, self.holder, self._log)
        return EmbeddedHost(self.tenant, spec.resources, self.holder, spec.agent, self._log, progress, executor)

    def _compact_and_vacuum(self, attempt: Attempt, changes: Changes) -> None:
        """For the tables that are due. The rows are in place by now, so a failure is only logged."""
        for target, change in changes:
            try:
                planner = attempt.planner(change.snapshot)
                # A table that was just made has nothing to merge, and nothing old.
                if change.snapshot.delta and upkeep.is_due(self.tenant, planner, target.table, change.result):
                    planner = attempt.planner(self.tenant.snapshot(target.id))
                    upkeep.keep_up(self.tenant, planner, target.table, self.holder, asked=False)
                # A history may have caught up although the table did not change.
                elif not change.is_empty or target.table.history:
                    note_size(self.tenant, target.id, change.result)
            except Exception as error:
                self._log(
                    _("The upkeep of {table} stopped: {reason}", table=target.table.nome, reason=explain(error).cause)
                )


def _plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned | None:
    """Plans by what was read, since a load may have become a reconcile. None if the run must start again."""
    match read:
        case load.Read():
            return load.plan(attempt, spec, snapshots, read)
        case reconcile.Read():
            return reconcile.plan(attempt, spec, snapshots, read)
        case verify.Read():
            return verify.plan(attempt, spec, snapshots, read)
        case sweep.Read():
            return sweep.plan(attempt, spec, snapshots, read)
        case None:
            return undo.plan(attempt, spec, snapshots)


def _change_sets(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, planned: Planned) -> Changes:
    """Turns the plans, which name rows, into the files to add and remove."""
    return [
        (target, change_set(attempt.planner(snapshots[target.id]), planned.plans[target.id]))
        for target in spec.targets
        if target.id in planned.plans
    ]


@contextmanager
def _watched(runs: Runs, run: int, holder: str, watch: Watch) -> Iterator[Watch]:
    """Shows the run's progress to other processes through the catalog, and cancels it if one of them asks."""
    latest: dict[str | None, Progress] = {}
    over = threading.Event()

    def note(progress: Progress) -> None:
        latest[progress.node] = progress
        latest[None] = Progress(step=progress.step)
        watch.progress(progress)

    def keep_in_touch() -> None:
        shown: list[Progress] = []
        while not over.wait(_WAITING_POLL_SECONDS if shown and shown[-1].step == "waiting" else _POLL_SECONDS):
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
