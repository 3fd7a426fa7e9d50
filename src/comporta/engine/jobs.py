"""Runs each kind of job."""

from datetime import UTC, datetime
from functools import partial

import pyarrow as pa

from comporta.api.host import JobHost
from comporta.api.jobs import (
    AnyJob,
    InspectJob,
    LoadJob,
    LoadResult,
    PreviewJob,
    QueryJob,
    Result,
    Rows,
    SweepJob,
)
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream
from comporta.engine.configuring import window_of
from comporta.engine.gathering import note_unsplit, split
from comporta.engine.graph import GraphRun
from comporta.engine.inspection import run_inspect
from comporta.engine.retries import retrying
from comporta.engine.scopes import printed
from comporta.engine.session import Session
from comporta.engine.sinks import Sinks
from comporta.engine.sweep import run_sweep
from comporta.model.flow import Flow
from comporta.model.sinks import sink_digest
from comporta.model.values import digest
from comporta.nodes.wiring import runs_first


def run_job(job: AnyJob, host: JobHost) -> Result:
    match job:
        case LoadJob():
            return run_load(job, host)
        case SweepJob():
            return run_sweep(job, host)
        case PreviewJob():
            return _run_preview(job, host)
        case QueryJob():
            return _run_query(job, host)
        case InspectJob():
            return run_inspect(job, host)


@retrying
def run_load(job: LoadJob, host: JobHost) -> LoadResult:
    session = Session(job, host)
    flow = Flow.model_validate(job.flow)
    sinks = Sinks(job, flow, datetime.now(UTC))
    note_unsplit(sinks, session)
    with session.worded(), GraphRun(job, flow, sinks.nodes, session, sinks.stage, partial(split, sinks)) as graph:
        for node in sinks.nodes:
            graph.open(node)
    kept = {node: {"rows": rows} for node, rows in sinks.rows.items()}
    return LoadResult(
        started_at=sinks.started_at,
        window=window_of(graph.scopes.values()),
        staged=list(sinks.staged.values()),
        nodes=[figures.model_copy(update=kept.get(figures.id)) for figures in graph.figures()],
        warnings=session.warnings,
        uses_cursor=graph.scopes.uses("LastDataPoint"),
        definition={
            **graph.scopes.definitions(),
            "load_type_column": digest((flow.load_type_column or "").casefold()),
            **{f"table:{sink.table_id}": sink_digest(sink.table_id, sink.key) for sink in job.sinks},
        },
    )


def _run_preview(job: PreviewJob, host: JobHost) -> Rows:
    session = Session(job, host)
    flow = Flow.model_validate(job.flow)
    [node] = [node for node in flow.nodes.processors if node.id == job.node]
    with session.worded(), GraphRun(job, flow, [node], session) as graph:
        stream = graph.open(node, None if job.count_all else job.limit + 1)
        if runs_first(flow.nodes, node):
            # It has no rows to show.
            values = graph.scopes.configured.get(node.id, {})
            batch = pa.record_batch({"NAME": [*values], "VALUE": [session.redact(printed(values[n])) for n in values]})
            stream = Stream(batch.schema, iter([batch]))
        rows = first_rows(stream, job.limit, session.bench.zone, job.count_all)
    return rows.model_copy(update={"nodes": graph.figures(), "warnings": session.warnings})


def _run_query(job: QueryJob, host: JobHost) -> Rows:
    session = Session(job, host)
    with session.worded(), session.connect(session.access(session.login(job.credential))) as connection:
        stream = node_output(connection.query(job.sql, job.limit + 1), True, session.warn)
        rows = first_rows(stream, job.limit, session.bench.zone)
    return rows.model_copy(update={"warnings": session.warnings})
