"""Runs each kind of job."""

from datetime import UTC, datetime

import pyarrow as pa

from comporta.api.host import JobHost
from comporta.api.jobs import (
    Inspection,
    InspectJob,
    LoadJob,
    LoadResult,
    PreviewJob,
    QueryJob,
    Rows,
    Staged,
    SweepJob,
    SweepResult,
)
from comporta.columnar.json_rows import first_rows
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.types import columns_of
from comporta.engine.graph import Context, GraphRun
from comporta.engine.outputs import node_output
from comporta.engine.session import Session
from comporta.engine.stage import Stager
from comporta.engine.variables import job_variables, warn_of
from comporta.model.flow import Flow
from comporta.model.sql_landing import InSql
from comporta.model.values import digest
from comporta.model.variables import Rendering


def run_load(job: LoadJob, host: JobHost) -> LoadResult:
    session = Session(job, host)
    flow = Flow.model_validate(job.flow)
    sinks = {sink.node: sink for sink in job.sinks}
    ends = [node for node in flow.nodes.sinks if node.id in sinks]
    started_at = datetime.now(UTC)
    staged: dict[str, Staged] = {}

    def stage(context: Context, stream: Stream) -> Stream:
        staged[context.node.id] = Stager(job, flow, sinks[context.node.id], started_at, context).stage(stream)
        return Stream(stream.schema, iter(()))

    with session.worded(), GraphRun(flow.nodes, ends, job_variables(job, flow, session), session, stage) as graph:
        for node in ends:
            graph.open(node)
    kept = {node: {"rows": result.rows_in - result.discarded} for node, result in staged.items()}
    return LoadResult(
        started_at=started_at,
        window=job.window,
        staged=list(staged.values()),
        nodes=[figures.model_copy(update=kept.get(figures.id)) for figures in graph.figures()],
        warnings=session.warnings,
        uses_cursor=graph.uses("LastDataPoint"),
        definition={
            **graph.definitions(),
            "load_type_column": digest((flow.load_type_column or "").casefold()),
            **{
                f"table:{sink.table_id}": digest([sink.table_id, sorted(map(str.upper, sink.key))])
                for sink in job.sinks
            },
        },
    )


def run_sweep(job: SweepJob, host: JobHost) -> SweepResult:
    session = Session(job, host)
    seen = 0

    def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
        nonlocal seen
        seen += batch.num_rows
        host.progress("key_sweep", seen)
        return batch

    with session.worded():
        rendering = Rendering(job_variables(job, Flow.model_validate(job.flow), session))
        sql = InSql(session.source(host.login(job.credential)).dialect)(job.sql, rendering)
        warn_of(rendering, session.warn)
        session.log(f"key_sweep: {sql.strip()}")
        with session.connect(job.credential, None, None) as connection:
            stream = node_output(connection.query(sql), True, session.warn)
            files = write_files(Stream(stream.schema, map(counted, stream.batches)), host.staging)
    return SweepResult(columns=columns_of(stream.schema), files=files, warnings=session.warnings)


def run_preview(job: PreviewJob, host: JobHost) -> Rows:
    session = Session(job, host)
    flow = Flow.model_validate(job.flow)
    [node] = [node for node in flow.nodes.processors if node.id == job.node]
    with session.worded():
        variables = job_variables(job, flow, session)
        with GraphRun(flow.nodes, [node], variables, session, lambda _context, stream: stream) as graph:
            stream = graph.open(node, None if job.count_all else job.limit + 1)
            rows = first_rows(stream, job.limit, session.bench.zone, job.count_all)
    return rows.model_copy(update={"nodes": graph.figures(), "warnings": session.warnings})


def run_query(job: QueryJob, host: JobHost) -> Rows:
    session = Session(job, host)
    with session.worded(), session.connect(job.credential, None, None) as connection:
        stream = node_output(connection.query(job.sql, job.limit + 1), True, session.warn)
        rows = first_rows(stream, job.limit, session.bench.zone)
    return rows.model_copy(update={"warnings": session.warnings})


def run_inspect(job: InspectJob, host: JobHost) -> Inspection:
    session = Session(job, host)
    with session.worded(), session.connect(job.credential, None, None) as connection:
        return Inspection(server=connection.server(), tables=connection.tables() if job.list_tables else [])
