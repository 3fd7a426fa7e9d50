"""Reads the keys of a sweep into staged files."""

from collections.abc import Iterator

import pyarrow as pa

from comporta.api.host import JobHost
from comporta.api.jobs import (
    SweepJob,
    SweepResult,
)
from comporta.columnar.outputs import node_output
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.types import columns_of
from comporta.engine.bound import in_credential
from comporta.engine.definition import address_of
from comporta.engine.graph import GraphRun
from comporta.engine.retries import retrying
from comporta.engine.session import Session
from comporta.engine.variables import warn_of
from comporta.model.errors import RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import credential_keys, variable_of
from comporta.model.sql.landing import InSql
from comporta.model.variables import Rendering, placeholders
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import sources


@retrying
def run_sweep(job: SweepJob, host: JobHost) -> SweepResult:
    session = Session(job, host)
    job = session.typed.revealed(job)
    flow = Flow.model_validate(job.flow)
    varying = _credentials_in_variables(flow)
    with session.worded(), GraphRun(job, flow, [], session) as graph:
        if varying or any(placeholders(job.sql)):
            graph.configure()
        rendering = Rendering(graph.scopes.values(), graph.scopes.zones)
        for credential in varying:
            _refuse_other_databases(credential, job.credential, rendering)
        access = session.access(session.login(job.credential))
        sql = InSql(access.source.dialect)(job.sql, rendering)
        warn_of(rendering, session.warn)
        graph.scopes.secrets.doubt_sql(rendering, lambda code, message: session.warn(code, f"key_sweep: {message}"))
        session.log(f"key_sweep: {sql.strip()}")
        with session.connect(access) as connection:
            keys = node_output(connection.query(sql), True, session.warn)
            files = write_files(Stream(keys.schema, _counted(keys.batches, host)), host.staging)
    address = address_of(access.login, access.config)
    return SweepResult(address=address, columns=columns_of(keys.schema), files=files, warnings=session.warnings)


def _counted(batches: Iterator[pa.RecordBatch], host: JobHost) -> Iterator[pa.RecordBatch]:
    seen = 0
    for batch in batches:
        seen += batch.num_rows
        host.progress("key_sweep", seen)
        yield batch


def _credentials_in_variables(flow: Flow) -> list[str]:
    """The `var-NAME`s of the flow's database extractors."""
    extractors = [
        node for node in flow.nodes.processors if (kind := node_kinds().get(node.kind)) and kind.source in sources()
    ]
    return [key for node in extractors if variable_of(key := str(node.options.get("Credential")))]


def _refuse_other_databases(credential: str, swept: str, rendering: Rendering) -> None:
    name = variable_of(credential)
    known = name in rendering.values
    keys = credential_keys(in_credential(credential, rendering), rendering, several=True) if known else []
    if len(keys) != 1:
        raise RefusedError(
            _(
                "{credential} may name several databases, and the key query reads only {key}.",
                credential=credential,
                key=swept,
            ),
            _("The rows of the others would be deleted. Give each database a flow of its own."),
        )
