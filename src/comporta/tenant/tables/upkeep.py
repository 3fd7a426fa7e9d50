"""Work on a table outside any flow: compaction, the vacuum and truncate."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from comporta.api.records import Upkeep
from comporta.api.runs import Progress, Watch
from comporta.catalog.leases import Holder
from comporta.lint.histories import read_only
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.flow import Flow
from comporta.model.refs import Ref, history_id, is_history, owner_id
from comporta.model.resources import Table
from comporta.tenant.copies.after import deliver_after
from comporta.tenant.runs.commit import catch_up, commit_changes
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import figures_of
from comporta.tenant.tables.sizes import note_size
from comporta.tenant.tables.states import is_behind
from comporta.tenant.tables.vectors import obstacle
from comporta.warehouse.changes import Planner, change_set
from comporta.warehouse.plans.compaction import SMALL_FILES, crowded, plan_compaction, worn
from comporta.warehouse.plans.truncate import plan_truncate
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.vacuum import vacuum
from comporta.warehouse.vector_log import allows_vectors
from comporta.warehouse.wall_times import must_relabel, plan_relabelling

_LONGEST_BETWEEN_VACUUMS = timedelta(hours=6)
_SHORTEST_BETWEEN_VACUUMS = timedelta(minutes=1)
"""For a short grace, since a vacuum reads the log of the whole retention."""
_TIDYING_SECONDS = 20


def is_due(tenant: TenantState, planner: Planner, table: Table, rows: RowSet) -> bool:
    return (
        bool(crowded(rows, SMALL_FILES, planner))
        or bool(worn(rows))
        or _must_end_vectors(tenant, planner, table)
        or must_relabel(planner.snapshot, table.wall_times == "timestamp")
        or _vacuum_is_due(tenant, planner.snapshot.table, table)
    )


def _must_end_vectors(tenant: TenantState, planner: Planner, table: Table) -> bool:
    return allows_vectors(planner.snapshot.delta) and not (table.deletion_vectors and obstacle(tenant) is None)


def _vacuum_is_due(tenant: TenantState, id: int, table: Table) -> bool:
    return _has_paused(table, tenant.catalog.vacuums.last(id).get(id))


def _has_paused(table: Table, vacuumed: datetime | None) -> bool:
    pause = min(table.kept_for / 4, max(table.files_kept_for / 2, _SHORTEST_BETWEEN_VACUUMS), _LONGEST_BETWEEN_VACUUMS)
    return vacuumed is None or datetime.now(UTC) - vacuumed > pause


def keep_up(tenant: TenantState, planner: Planner, table: Table, holder: Holder, asked: bool) -> Upkeep:
    """Compacts and vacuums a table that the caller holds. Unless `asked`, only what is due is done."""
    id, rows, ends = planner.snapshot.table, planner.snapshot.rows, _must_end_vectors(tenant, planner, table)
    plain = asked or ends or must_relabel(planner.snapshot, table.wall_times == "timestamp")
    merged = plan_compaction(planner, 2 if asked else SMALL_FILES, asked, rows.under_vectors() if plain else worn(rows))
    merged = replace(merged, ends_vectors=ends)
    commit_changes(holder, [merged], "compaction", tenant)
    if asked and (history := tenant.snapshot(history_id(id))).delta:
        states = plan_compaction(Planner(history, planner.runtime, planner.staging), 2, divide=False)
        commit_changes(holder, [states], "compaction", tenant)
    # The history first, since only the table's own labels make this due.
    for each in (history_id(id), id):
        if must_relabel(snapshot := tenant.snapshot(each), table.wall_times == "timestamp") and snapshot.rows:
            commit_changes(holder, [plan_relabelling(snapshot)], "compaction", tenant)
    deleted = freed = 0
    if asked or _vacuum_is_due(tenant, id, table):
        deleted, freed = _vacuum(tenant, id, table, holder)
    note_size(tenant, id)
    return Upkeep(
        files_merged=len(merged.remove), files_written=len(merged.add), files_deleted=deleted, bytes_freed=freed
    )


def _vacuum(tenant: TenantState, id: int, table: Table, holder: Holder) -> tuple[int, int]:
    """Vacuums a table and its history. Gives the count and the bytes of the files that went."""
    # A killed run's fate is read from the log, so it is settled before the log is cut.
    close_killed_runs(tenant)
    holder.confirm()
    now = datetime.now(UTC)
    snapshots = [each for each in map(tenant.snapshot, (id, history_id(id))) if each.delta or each.table == id]
    # A history that is behind has yet to read the table's changes, however old they are.
    horizon = datetime.fromtimestamp(0, UTC) if is_behind(tenant, id) else now - table.kept_for
    done = [vacuum(each, horizon, now - table.files_kept_for) for each in snapshots]
    tenant.catalog.vacuums.note(id, now)
    return sum(files for files, _size in done), sum(size for _files, size in done)


class _BusyError(Exception):
    pass


def tidy_idle_tables(tenant: TenantState) -> None:
    """Vacuums the tables that are due, which no run has done. Those in use, or past its time, wait for the next."""

    def give_way(_lease: str) -> None:
        raise _BusyError

    deadline, failure, last = time.monotonic() + _TIDYING_SECONDS, None, tenant.catalog.vacuums.last()
    for id, table in tenant.resources().all(Table).items():
        if time.monotonic() < deadline and _has_paused(table, last.get(id)):
            try:
                with suppress(_BusyError), tenant.work() as (holder, _), holder.hold([Ref("table", id)], give_way):
                    # As it is now, since its retention may just have been raised.
                    if (held := tenant.resources().find(Table, id)) and tenant.snapshot(id).delta:
                        _vacuum(tenant, id, held, holder)
                        note_size(tenant, id)
                    else:
                        tenant.catalog.vacuums.note(id, datetime.now(UTC))
            except (ComportaError, OSError) as error:
                failure = error
    if failure:
        raise failure


@contextmanager
def _holding(tenant: TenantState, id: int, flows: list[int], watch: Watch) -> Iterator[tuple[Holder, Planner]]:
    with (
        tenant.work(watch.cancellation) as (holder, runtime),
        holder.hold([Ref("flow", flow) for flow in flows], watch.waiting),
        holder.hold([Ref("table", id)], watch.waiting),
        tenant.storage.staging_for(holder.name) as staging,
    ):
        watch.progress(Progress(step="writing"))
        yield holder, Planner(tenant.snapshot(id), runtime, staging, tenant.resources().partitioning(id))


def truncate(tenant: TenantState, id: int, watch: Watch) -> int:
    if is_history(id):
        raise RefusedError(*read_only(id))
    resources = tenant.resources()
    resources.get(Table, id)
    with _holding(tenant, id, resources.writers(id), watch) as (holder, planner):
        change = change_set(planner, plan_truncate(planner))
        if versions := commit_changes(holder, [change], "truncate", tenant):
            figures_of(tenant).note_change(id, versions[id], rows=0)
            note_size(tenant, id)
        alone = [flow for flow in resources.writers(id) if set(resources.get(Flow, flow).table_ids) == {id}]
        tenant.catalog.writers.forget(alone)
        for flow in set(resources.writers(id)) - set(alone):
            for agent in resources.agents(flow):
                tenant.catalog.writers.disown_rows(flow, agent, "tables")
    deliver_after(tenant, [id], watch.cancellation)
    return change.plan.counts.deleted


def maintain(tenant: TenantState, id: int, watch: Watch) -> Upkeep:
    tenant.resources().get(Table, id)
    table = tenant.resources().get(Table, id := owner_id(id))
    with _holding(tenant, id, [], watch) as (holder, planner):
        catch_up(tenant, holder, id)
        return keep_up(tenant, planner, table, holder, asked=True)
