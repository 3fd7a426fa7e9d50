"""Runs each kind of job."""

from datetime import UTC, datetime
from functools import partial

import pyarrow as pa

from comporta.api.host import JobHost
from comporta.api.jobs import (
    AnyJob,
    Counting,
    Inspection,
    InspectJob,
    LoadJob,
    LoadResult,
    PreviewJob,
    QueryJob,
    Result,
    Rows,
    SweepJob,
    SweepResult,
)
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.types import columns_of
from comporta.engine.configuring import window_of
from comporta.engine.context import Context
from comporta.engine.gathering import note_unsplit, split
from comporta.engine.graph import GraphRun
from comporta.engine.retries import retrying
from comporta.engine.scopes import printed
from comporta.engine.session import Session, config_of, source_of
from comporta.engine.sinks import Sinks
from comporta.engine.variables import warn_of
from comporta.model.errors import RefusedError, SourceError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import credential_keys, variable_of
from comporta.model.sinks import sink_digest
from comporta.model.sql_landing import InSql
from comporta.model.values import digest
from comporta.model.variables import Rendering, placeholders
from comporta.nodes.registry import node_kinds
from comporta.nodes.wiring import runs_first
from comporta.sources.registry import SERVICES, sources

_COUNT_SECONDS = 10


def run_job(job: AnyJob, host: JobHost) -> Result:
    match job:
        case LoadJob():
            return run_load(job, host)
        case SweepJob():
            return run_sweep(job, host)
        case PreviewJob():
            return run_preview(job, host)
        case QueryJob():
            return run_query(job, host)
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


def _unstaged(_context: Context, stream: Stream) -> Stream:
    return stream


@retrying
def run_sweep(job: SweepJob, host: JobHost) -> SweepResult:
    session = Session(job, host)
    seen = 0

    def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
        nonlocal seen
        seen += batch.num_rows
        host.progress("key_sweep", seen)
        return batch

    flow = Flow.model_validate(job.flow)
    databases = [
        node for node in flow.nodes.processors if (kind := node_kinds().get(node.kind)) and kind.source in sources()
    ]
    varying = [key for node in databases if variable_of(key := str(node.options.get("Credential")))]
    with session.worded(), GraphRun(job, flow, [], session, _unstaged) as graph:
        if varying or any(placeholders(job.sql)):
            graph.configure()
        rendering = Rendering(graph.scopes.values())
        for credential in varying:
            _refuse_other_databases(credential, job.credential, rendering)
        sql = InSql(source_of(host.login(job.credential)).dialect)(job.sql, rendering)
        warn_of(rendering, session.warn)
        session.log(f"key_sweep: {sql.strip()}")
        with session.connect(job.credential) as connection:
            stream = node_output(connection.query(sql), True, session.warn)
            files = write_files(Stream(stream.schema, map(counted, stream.batches)), host.staging)
    return SweepResult(columns=columns_of(stream.schema), files=files, warnings=session.warnings)


def _refuse_other_databases(credential: str, swept: str, rendering: Rendering) -> None:
    name = variable_of(credential)
    keys = credential_keys(credential, rendering, several=True) if name in rendering.values else []
    if len(keys) != 1:
        raise RefusedError(
            _(
                "{credential} may name several databases, and the key query reads only {key}.",
                credential=credential,
                key=swept,
            ),
            _("The rows of the others would be deleted. Give each database a flow of its own."),
        )


def run_preview(job: PreviewJob, host: JobHost) -> Rows:
    session = Session(job, host)
    flow = Flow.model_validate(job.flow)
    [node] = [node for node in flow.nodes.processors if node.id == job.node]
    with session.worded(), GraphRun(job, flow, [node], session, _unstaged) as graph:
        stream = graph.open(node, None if job.count_all else job.limit + 1)
        if runs_first(flow.nodes, node):
            # It has no rows to show.
            values = graph.scopes.configured.get(node.id, {})
            batch = pa.record_batch({"NAME": [*values], "VALUE": [session.redact(printed(values[n])) for n in values]})
            stream = Stream(batch.schema, iter([batch]))
        rows = first_rows(stream, job.limit, session.bench.zone, job.count_all)
    return rows.model_copy(update={"nodes": graph.figures(), "warnings": session.warnings})


def run_query(job: QueryJob, host: JobHost) -> Rows:
    session = Session(job, host)
    with session.worded(), session.connect(job.credential) as connection:
        stream = node_output(connection.query(job.sql, job.limit + 1), True, session.warn)
        rows = first_rows(stream, job.limit, session.bench.zone)
    return rows.model_copy(update={"warnings": session.warnings})


def run_inspect(job: InspectJob, host: JobHost) -> Inspection:
    session = Session(job, host)
    with session.worded():
        login = session.login(job.credential, None)
        if not job.list_tables and (service := SERVICES.get(login.type)):
            return Inspection(server=service.check(config_of(login, service.config), login.password, session.bench))
        with session.connect(job.credential) as connection:
            server, tables = connection.server(), connection.tables() if job.list_tables else []
        counts = _counts(session, job.credential, job.counting) if job.counting else {}
        return Inspection(server=server, tables=tables, counts=counts)


def _counts(session: Session, credential: str, counting: Counting) -> dict[str, int]:
    """A table that fails, or is slow to answer, is left out."""
    query = source_of(session.login(credential, None)).count_up_to
    counts: dict[str, int] = {}
    waiting = list(counting.tables)
    while query and waiting:
        before = len(waiting)
        try:
            with session.connect(credential, timeout=_COUNT_SECONDS) as connection:
                while waiting:
                    table = waiting.pop()
                    batches = connection.query(query.format(table=table, limit=counting.limit)).batches
                    [counts[table]] = [int(value) for batch in batches for value in batch.column(0).to_pylist()]
        except SourceError:
            # A failed query may spoil its connection, so the others get a new one.
            if len(waiting) == before:
                raise
    return counts
