"""A tenant's tables: reading them, now or as of a run, and work on them outside any flow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from itertools import islice

import pyarrow as pa

from comporta.api.jobs import Rows
from comporta.api.records import Commit, Upkeep
from comporta.api.runs import Progress, Watch
from comporta.catalog.leases import Holder
from comporta.columnar.json_rows import first_rows
from comporta.columnar.stream import Stream
from comporta.columnar.types import columns_of
from comporta.model.errors import NotFoundError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import figures_of
from comporta.tenant.tables.upkeep import keep_up
from comporta.warehouse.changes import Planner, change_set
from comporta.warehouse.commit import commit
from comporta.warehouse.gate import check_arithmetic
from comporta.warehouse.history import commits
from comporta.warehouse.plans.load import plan_truncate
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import earlier_snapshot, no_longer_kept

Take = Callable[[Stream, int | None, tzinfo], Rows]
"""Takes up to so many rows of a stream, as `first_rows` does."""


def describe_table(tenant: TenantState, id: int) -> Body:
    snapshot = tenant.snapshot(id)
    stored = {
        "version": snapshot.version,
        "rows": len(snapshot.rows),
        "columns": [column.as_json() for column in columns_of(snapshot.schema)],
    }
    return {"location": tenant.storage.location(id), "_stored": stored}


def rows_as_of(tenant: TenantState, id: int, run: int | None) -> RowSet:
    """The table as it stood when that run, of any flow, ended; without one, as it is."""
    tenant.resources().get(Table, id)
    now = tenant.snapshot(id)
    if run is None:
        return now.rows
    record = tenant.catalog.history.find(run)
    if record is None or record.finished_when is None:
        raise NotFoundError(_("no run {id} has ended.", id=run), _("See the runs with: comporta table history"))
    version = next((table.version for table in record.tables if table.id == id), None)
    oldest = 0
    for each in commits(now) if version is None else ():
        oldest = each.version
        if each.at <= record.finished_when:
            version = each.version
            break
    if version is None and oldest > 0:
        raise no_longer_kept(id)
    return earlier_snapshot(now, version).rows if version is not None else now.rows.none()


def read_table(tenant: TenantState, id: int, as_of: int | None) -> pa.RecordBatchReader:
    rows = rows_as_of(tenant, id, as_of)
    stream = rows.stream(rows.data_columns)
    return pa.RecordBatchReader.from_batches(stream.schema, stream.batches)


def preview_table(tenant: TenantState, id: int, limit: int, as_of: int | None, take: Take = first_rows) -> Rows:
    rows = rows_as_of(tenant, id, as_of)
    shown = take(rows.stream(rows.data_columns), limit, tenant.catalog.zone)
    return shown.model_copy(update={"row_count": len(rows)})


def history(tenant: TenantState, id: int, limit: int) -> list[Commit]:
    tenant.resources().get(Table, id)
    return list(islice((each for each in commits(tenant.snapshot(id)) if each.action != "schema"), limit))


@contextmanager
def _holding(tenant: TenantState, id: int, flows: list[int], watch: Watch) -> Iterator[tuple[Holder, Planner]]:
    def waiting(_lease: str) -> None:
        watch.progress(Progress(step="waiting"))

    with (
        tenant.work(watch.cancellation) as (holder, runtime),
        holder.hold([Ref("flow", flow) for flow in flows], waiting),
        holder.hold([Ref("table", id)], waiting),
        tenant.storage.staging_for(holder.name) as staging,
    ):
        watch.progress(Progress(step="writing"))
        yield holder, Planner(tenant.snapshot(id), runtime, staging, tenant.resources().partitioning(id))


def truncate(tenant: TenantState, id: int, watch: Watch) -> int:
    resources = tenant.resources()
    resources.get(Table, id)
    with _holding(tenant, id, resources.writers(id), watch) as (holder, planner):
        change = change_set(planner, plan_truncate(planner))
        if not change.is_empty:
            check_arithmetic(change)
            watch.cancellation.check()
            version = commit(change, holder.name, {"action": "truncate"})
            figures_of(tenant).note_change(id, version, rows=0)
        alone = [flow for flow in resources.writers(id) if set(resources.get(Flow, flow).table_ids) == {id}]
        tenant.catalog.writers.forget(alone)
        for flow in set(resources.writers(id)) - set(alone):
            for agent in resources.agents(flow):
                tenant.catalog.writers.disown_rows(flow, agent, "tables")
        return change.plan.counts.deleted


def maintain(tenant: TenantState, id: int, watch: Watch) -> Upkeep:
    table = tenant.resources().get(Table, id)
    with _holding(tenant, id, [], watch) as (holder, planner):
        return keep_up(tenant, planner, table, holder, asked=True)
