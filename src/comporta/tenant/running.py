"""The one path of every run: job, stage, plan, gate, commit."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from comporta.api.jobs import LoadJob, LoadResult
from comporta.api.records import RunRecord
from comporta.api.tenant import Progress, RunRequest, Watch
from comporta.catalog.leases import Holder
from comporta.catalog.runs import Intent, Lineage, OpenRun
from comporta.columnar.workbench import Workbench
from comporta.engine.jobs import run_load
from comporta.model.errors import RefusedError, explain
from comporta.model.i18n import _
from comporta.tenant.closing import close, close_cut_run, close_killed_runs, with_versions
from comporta.tenant.estate import Estate
from comporta.tenant.host import EmbeddedHost
from comporta.tenant.orders import Order, runnable_order
from comporta.tenant.reports import definition_warnings, load_report, with_result
from comporta.warehouse.changes import ChangeSet, Planner
from comporta.warehouse.commit import StaleSnapshotError, commit
from comporta.warehouse.gate import check_change
from comporta.warehouse.plan_load import Load, plan_load
from comporta.warehouse.snapshot import Snapshot

_ATTEMPTS = 5
_HOPEFUL_ATTEMPTS = 2
"""Later ones hold their tables throughout, so that other writers cannot keep moving the cursor."""


def run_flow(estate: Estate, request: RunRequest, watch: Watch) -> RunRecord:
    now = datetime.now(UTC)
    order = runnable_order(estate, request, now)
    queued = RunRecord(
        job_id=0,
        flow_id=request.flow_id,
        agent_id=order.agent,
        context=order.context.text,
        status="queued",
        dry_run=request.dry_run,
        started_when=now,
    )
    with estate.work(watch.cancellation) as (holder, bench):
        run = _Run(estate, request, watch, holder, bench, estate.catalog.runs.open(queued, holder.name))
        try:
            with holder.hold([order.ref], run.waiting):
                close_killed_runs(estate)
                return run.to_the_end()
        except BaseException as error:
            logging.getLogger("comporta").debug("run %s failed", run.record.job_id, exc_info=True)
            record = close_cut_run(estate, OpenRun(run.record, holder.name, run.intent), explain(error))
            if not isinstance(error, Exception):
                raise
            return record


@dataclass
class _Run:
    estate: Estate
    request: RunRequest
    watch: Watch
    holder: Holder
    bench: Workbench
    record: RunRecord
    intent: Intent | None = None

    def to_the_end(self) -> RunRecord:
        for attempt in range(_ATTEMPTS):
            order = self._order()
            self.record = self.record.model_copy(update={"status": "running", "agent_id": order.agent})
            self.estate.catalog.runs.update(self.record)
            with self.holder.hold(order.table_refs if attempt >= _HOPEFUL_ATTEMPTS else [], self.waiting):
                if record := self._attempt(order):
                    return record
            self._log(_("The flow, a table or the cursor changed during the run. Starting again."))
            self.estate.storage.clear_staging(str(self.record.job_id))
        raise RefusedError(
            _("the flow or its tables changed during each of {count} attempts.", count=_ATTEMPTS),
            _("Run again when the changes have stopped."),
        )

    def waiting(self, lease: str) -> None:
        self._log(_("Waiting for {lease}, which other work holds.", lease=lease))
        self.watch.progress(Progress(step="waiting"))

    def _log(self, line: str) -> None:
        self.estate.catalog.runs.log(self.record.job_id, line)

    def _order(self) -> Order:
        return runnable_order(self.estate, self.request, self.record.started_when)

    def _attempt(self, order: Order) -> RunRecord | None:
        """None if the run must start again."""
        read_on = order.snapshots()
        job = LoadJob(run_id=self.record.job_id, sinks=order.sinks, **order.job_fields(order.cursor(read_on)))
        host = self._host(order)
        result = run_load(job, host)
        self.record = with_result(self.record, result)
        with self.holder.hold(order.table_refs, self.waiting):
            self.watch.progress(Progress(step="writing"))
            current, snapshots = self._order(), order.snapshots()
            if current.signature != order.signature:
                return None
            moved = any(snapshots[id].version != read_on[id].version for id in snapshots)
            if moved and result.uses_cursor and current.cursor(snapshots) != job.cursor:
                return None
            changes = _plan(current, result, snapshots, self.bench, host)
            for change in changes:
                check_change(change)
            read_all = order.context.total or (order.flow.load_type == "Incremental" and job.cursor.value is None)
            lineage = Lineage(load_type=order.flow.load_type, definition=result.definition, read_all=read_all)
            warnings = [*result.warnings, *definition_warnings(current, result, lineage)]
            return self._commit(changes, load_report(self.record, current, changes, warnings), lineage)

    def _host(self, order: Order) -> EmbeddedHost:
        earlier = self.estate.catalog.runs.latest(self.request.flow_id, 10)
        like = next((run for run in earlier if run.success and run.context == order.context.text), None)
        expected = {node.id: node.rows for node in like.nodes} if like else {}

        def progress(node: str, rows: int) -> None:
            self.watch.progress(Progress(step="reading", node=node, rows=rows, expected=expected.get(node)))

        run = str(self.record.job_id)
        return EmbeddedHost(self.estate, order.resources, self.holder, order.agent, run, self._log, progress)

    def _commit(self, changes: list[ChangeSet], record: RunRecord, lineage: Lineage) -> RunRecord | None:
        # The last chance to cancel: past here, stopping would leave some tables old and some new.
        self.watch.cancellation.check()
        if self.request.dry_run:
            return close(self.estate, record, None)
        changes = [change for change in changes if not change.is_empty]
        if changes:
            planned_on = {change.snapshot.table: change.snapshot.version for change in changes}
            self.intent = Intent(record=record, planned_on=planned_on, lineage=lineage)
            self.estate.catalog.runs.update(self.record, self.intent)
        versions: dict[int, int] = {}
        for change in changes:
            note = {"action": "load", "run": record.job_id, "flow": record.flow_id, "agent": record.agent_id}
            try:
                versions[change.snapshot.table] = commit(change, self.holder.name, note)
            except StaleSnapshotError:
                if versions:
                    raise
                return None
        return close(self.estate, with_versions(record, versions), lineage)


def _plan(
    order: Order, result: LoadResult, snapshots: dict[int, Snapshot], bench: Workbench, host: EmbeddedHost
) -> list[ChangeSet]:
    staged = {each.table_id: each for each in result.staged}
    flow = order.flow
    changes = []
    for target in order.targets:
        load = Load(
            mode=target.mode,
            share=target.share,
            key=target.table.key,
            window=result.window,
            window_column=flow.load_type_column if flow.load_type == "Temporal" else None,
            cursor_column=flow.load_type_column if flow.load_type == "Incremental" else None,
            uses_cursor=result.uses_cursor,
        )
        changes.append(plan_load(Planner(snapshots[target.id], bench, host.staging), staged[target.id], load))
    return changes
