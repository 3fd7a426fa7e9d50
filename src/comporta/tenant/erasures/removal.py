"""Carries an erasure out. It goes by the stored hashes alone, so any later work can finish one that was cut short."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import fs

from comporta.agent.config import AgentConfig, own_folder
from comporta.api.files import STAMPS, DataFile, Folder
from comporta.api.records import Counts
from comporta.catalog.erasures import StoredErasure
from comporta.catalog.leases import Holder
from comporta.catalog.rewrite import Rewriter, drop_traces
from comporta.catalog.site import AGENT_FOLDER
from comporta.columnar.labels import true_schema
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column
from comporta.model.flow import Flow
from comporta.model.refs import Ref, history_id
from comporta.model.resources import Table
from comporta.model.writer_state import WriterState
from comporta.tenant.copies.deliver import owe_whole
from comporta.tenant.erasures.cursors import moved_back, values_in
from comporta.tenant.erasures.marks import marked, secret_for
from comporta.tenant.erasures.quotes import Quotes
from comporta.tenant.erasures.reach import downstream
from comporta.tenant.runs.commit import catch_up, commit_changes
from comporta.tenant.runs.record import clear_staging
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import figures_of
from comporta.tenant.tables.removed import note_rewritten
from comporta.tenant.tables.sizes import note_size
from comporta.warehouse.changes import Plan, Planner, change_set
from comporta.warehouse.plans.compaction import SMALL_FILES, plan_compaction
from comporta.warehouse.purge import hiding, purge
from comporta.warehouse.rowset import RowSet

Pick = Callable[[RowSet], RowSet]


class Found(NamedTuple):
    """Some rows of one table, wherever it keeps them."""

    live: RowSet
    history: RowSet
    earlier: list[RowSet]
    """From the other files of both, one set for each, as its columns were then."""

    @property
    def everywhere(self) -> list[RowSet]:
        return [each for each in (self.live, self.history, *self.earlier) if each]

    def picked(self, pick: Pick) -> "Found":
        return Found(pick(self.live), pick(self.history), list(filter(None, map(pick, self.earlier))))


def all_rows(tenant: TenantState, id: int) -> Found:
    """All that the folders of a table and of its history hold. The caller holds the table."""
    live, history = (tenant.snapshot(each).rows for each in (id, history_id(id)))
    with tenant.storage.reaching():
        return Found(live, history, [*_other_files(tenant, id, live), *_other_files(tenant, history_id(id), history)])


def _other_files(tenant: TenantState, id: int, live: RowSet) -> Iterator[RowSet]:
    filesystem, folder = tenant.storage.filesystem, tenant.storage.table_path(id)
    if dead := live.dead():
        yield dead
    for found in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True)):
        is_live = found.path in live.parts or found.path in dead.parts
        if found.extension == "parquet" and "/_delta_log/" not in found.path and not is_live:
            footer = pq.read_metadata(found.path, filesystem=filesystem)
            yield RowSet.of(filesystem, true_schema(footer), [DataFile(found.path, found.size, footer.num_rows, {})])


def picker(tenant: TenantState, erasure: StoredErasure) -> Pick:
    secret = secret_for(tenant, [erasure])
    return lambda rows: marked(rows, [erasure.value, erasure.keys], secret)


def own_values(found: Found, stored: RowSet, erasure: StoredErasure) -> dict[str, set[Any]]:
    """The rows' values by column. One that other rows have too names nobody, unless it is in the key or was given."""
    names = {name for rows in found.everywhere for name in rows.schema.names} - {*STAMPS, "_valid_from", "_valid_to"}
    values = {name: values_in(found.everywhere, [name]) for name in names}
    kept = stored - found.live
    for name in kept.data_columns:
        if not find_column(name, [*erasure.columns, *erasure.keys.columns]):
            own = [each for each in found.everywhere if name in each.schema.names]
            alike = [each for each in own if each.schema.field(name).type == kept.schema.field(name).type]
            sought = pa.array(list(values_in(alike, [name])), kept.schema.field(name).type)
            for batch in kept.stream([name]).batches if len(sought) else ():
                values[name] -= set(batch[0].filter(pc.is_in(batch[0], sought)).unique().to_pylist())
    return values


def finish_erasures(tenant: TenantState, holder: Holder, runtime: Runtime, tables: list[int]) -> None:
    """Finishes those that were cut short in these tables."""
    for id in tables:
        with holder.hold([Ref("table", id)]):
            cut = [each for each in tenant.catalog.erasures.of(id) if not each.finished]
            carry_out(tenant, holder, runtime, tenant.storage.staging(holder.name), cut)


def carry_out(
    tenant: TenantState, holder: Holder, runtime: Runtime, staging: Folder, erasures: list[StoredErasure]
) -> None:
    """Removes what is left of the rows. The caller holds the tables."""
    # Their records may quote the rows, and their fate is read from logs that are about to be cut.
    close_killed_runs(tenant)
    for erasure in erasures:
        id, pick = erasure.table_id, picker(tenant, erasure)
        table = tenant.resources().find(Table, id)
        # The catalog goes first: once the rows are gone, nothing tells what to look for there.
        stored = all_rows(tenant, id)
        _clear_catalog(tenant, erasure, stored.picked(pick), stored.live)
        owe_whole(tenant, id)
        if (version := _remove(tenant, holder, runtime, staging, id, pick)) is not None:
            figures_of(tenant).note_change(id, version, rows=len(tenant.snapshot(id).rows))
        _drop_dead(tenant, holder, runtime, staging, id, pick)
        catch_up(tenant, holder, id)
        _remove(tenant, holder, runtime, staging, history_id(id), pick)
        horizon = datetime.now(UTC) - (table.kept_for if table else timedelta())
        for each in (id, history_id(id)):
            if (now := tenant.snapshot(each)).delta:
                purge(now, pick, horizon, staging)
        note_size(tenant, id)
        note_rewritten(tenant, id)
    clear_staging(tenant, None)
    if (work := tenant.catalog.site.folder / AGENT_FOLDER).exists():
        # Taking a folder there deletes those that a killed server's jobs left.
        with own_folder(AgentConfig("", "", tenant.home, work, work, jobs=0), holder.name):
            pass
    drop_traces(tenant.catalog.database)
    tenant.catalog.erasures.save(each.model_copy(update={"finished": True}) for each in erasures)


def _remove(tenant: TenantState, holder: Holder, runtime: Runtime, staging: Folder, id: int, pick: Pick) -> int | None:
    """Commits the removal of the live rows, and gives the new version if there were any. It never uses a vector."""
    snapshot = tenant.snapshot(id)
    if not (rows := pick(snapshot.rows)):
        return None
    plan = Plan(snapshot.schema, rows, rows.none(), Counts(deleted=len(rows)))
    change = change_set(Planner(snapshot, runtime, staging, tenant.resources().partitioning(id)), plan)
    return commit_changes(holder, [change], "erasure", tenant)[id]


def _drop_dead(tenant: TenantState, holder: Holder, runtime: Runtime, staging: Folder, id: int, pick: Pick) -> None:
    """Writes again the live files that hold such a row under a deletion vector."""
    snapshot = tenant.snapshot(id)
    if rows := hiding(snapshot.rows, pick):
        planner = Planner(snapshot, runtime, staging, tenant.resources().partitioning(id))
        commit_changes(holder, [plan_compaction(planner, SMALL_FILES, divide=False, also=rows)], "compaction", tenant)


def _clear_catalog(tenant: TenantState, erasure: StoredErasure, found: Found, stored: RowSet) -> None:
    catalog, resources = tenant.catalog, tenant.resources()
    rewriter = Rewriter(catalog.database, catalog.tenant)
    tables, flows = downstream(tenant, {erasure.table_id})
    names = {str(each.body.get("nome")) for each in catalog.resources.versions.like("table", "%") if each.id in tables}
    rewriter.texts(Quotes(own_values(found, stored, erasure), catalog.zone).removed, flows, names)
    writers = {id: resources.get(Flow, id).cursor_column or "" for id in resources.writers(erasure.table_id)}
    cursors = {flow: values_in(found.everywhere, [column]) for flow, column in writers.items()}
    keys, kept = values_in(found.everywhere, erasure.keys.columns), stored - found.live

    def without_values(flow: int, state: WriterState) -> WriterState:
        return moved_back(state, writers[flow], cursors[flow], keys, kept)

    rewriter.states(list(writers), without_values)
