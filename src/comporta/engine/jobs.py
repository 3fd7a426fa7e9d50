"""Runs each kind of job."""

from datetime import UTC, datetime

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
from comporta.api.masked import masked_rows
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream
from comporta.engine.configurators import window_of
from comporta.engine.definition import definition
from comporta.engine.graph import GraphRun
from comporta.engine.inspection import run_inspect
from comporta.engine.retries import retrying
from comporta.engine.scopes import printed
from comporta.engine.session import Session
from comporta.engine.sinks import Sinks
from comporta.engine.slice_results import note_unsplit
from comporta.engine.sweep import run_sweep
from comporta.model.flow import Flow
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
    job = session.typed.revealed(job)
    flow = Flow.model_validate(job.flow)
    sinks = Sinks(job, flow, datetime.now(UTC))
    note_unsplit(sinks, session)
    with session.worded(), GraphRun(job, flow, sinks.nodes, session, sinks) as graph:
        for node in sinks.nodes:
            graph.open(node)
    kept = {node: {"rows": rows} for node, rows in sinks.rows.items()}
    scopes, keys = graph.scopes, [sink.key for sink in job.sinks]
    uses_cursor = bool(sinks.cursor) and scopes.uses("LastDataPoint")
    readings = scopes.readers.readings(scopes.follows_cursor, sinks.arrived(), session.warn) if uses_cursor else {}
    return LoadResult(
        started_at=sinks.started_at,
        window=window_of(graph.scopes.values()),
        staged=list(sinks.staged.values()),
        nodes=[figures.model_copy(update=kept.get(figures.id)) for figures in graph.figures()],
        warnings=session.warnings,
        uses_cursor=uses_cursor,
        definition=definition(flow, sinks.nodes, keys, scopes.node_hashes(), session.addresses, graph.source_columns),
        readings=readings,
    )


def _run_preview(job: PreviewJob, host: JobHost) -> Rows:
    session = Session(job, host)
    job = session.typed.revealed(job)
    flow = Flow.model_validate(job.flow)
    [node] = [node for node in flow.nodes.processors if node.id == job.node]
    with session.worded(), GraphRun(job, flow, [node], session) as graph:
        stream = graph.open(node, None if job.count_all else job.limit + 1)
        if runs_first(flow.nodes, node):
            # It has no rows to show.
            values = graph.scopes.configured.get(node.id, {})
            batch = pa.record_batch({"NAME": [*values], "VALUE": [session.redact(printed(values[n])) for n in values]})
            stream = Stream(batch.schema, iter([batch]))
        rows = first_rows(
            stream, job.limit, session.runtime.zone, job.count_all, for_server=bool(session.runtime.reach)
        )
    return masked_rows(rows.model_copy(update={"nodes": graph.figures(), "warnings": session.warnings}), session.masks)


def _run_query(job: QueryJob, host: JobHost) -> Rows:
    session = Session(job, host)
    with session.worded(), session.connect(session.access(session.login(job.credential))) as connection:
        stream = node_output(connection.query(job.sql, job.limit + 1), True, session.warn)
        rows = first_rows(stream, job.limit, session.runtime.zone, for_server=bool(session.runtime.reach))
    return masked_rows(rows.model_copy(update={"warnings": session.warnings}), session.masks)
