"""A clone's rows become its original's. They keep `_loaded_at`, on which the cursor depends."""

from dataclasses import replace

import pyarrow as pa

from comporta.api.files import AGENT_ID, FLOW_ID, RUN_ID
from comporta.api.jobs import Staged
from comporta.api.records import Counts, RunRecord
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import counted, mapped
from comporta.columnar.types import columns_of
from comporta.warehouse.changes import Plan, Planner
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.plans.load import plan_load
from comporta.warehouse.rowset import RowSet


def plan_copy(planner: Planner, table: RowSet, load: Load) -> Plan:
    """Plans a load in which all the rows of another table arrive."""
    staged = Staged(
        table_id=planner.snapshot.table,
        columns=columns_of(table.schema),
        files=table.files,
        rows_in=len(table),
        discarded=0,
    )
    return plan_load(planner, staged, load)


def stamped_for(planner: Planner, plan: Plan, run: RunRecord) -> Plan:
    stamps = {FLOW_ID: run.flow_id, AGENT_ID: run.agent_id, RUN_ID: run.job_id}
    return replace(plan, added=_restamped(planner, plan.added, stamps))


def plan_hand_over(planner: Planner, rows: RowSet, flow: int) -> Plan:
    """Stamps the rows as another flow's. They count as unchanged, as in a compaction."""
    return Plan(rows.schema, rows, _restamped(planner, rows, {FLOW_ID: flow}), Counts())


def _restamped(planner: Planner, rows: RowSet, stamps: dict[str, int]) -> RowSet:
    def stamp(batch: pa.RecordBatch) -> pa.RecordBatch:
        for name, value in stamps.items():
            field = rows.schema.field(name)
            column = pa.repeat(pa.scalar(value, field.type), len(batch))
            batch = batch.set_column(rows.schema.get_field_index(name), field, column)
        return batch

    stream = counted(rows.stream(), planner.runtime.cancellation)
    files = write_files(mapped(stream, rows.schema, stamp), planner.staging)
    return RowSet.of(planner.staging.filesystem, rows.schema, files)
