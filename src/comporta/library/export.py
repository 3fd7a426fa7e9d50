"""Writes a tenant's table, or the rows of a query, to a file on this machine or to an open one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

import pyarrow as pa

from comporta.api.records import RunWarning
from comporta.api.runs import Progress, Watch
from comporta.api.tenant import Tenant
from comporta.columnar.export import Exported, export
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.errors import NotFoundError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.refs import Ref

Output = Path | IO[bytes]


def export_table(
    tenant: Tenant,
    table: int,
    output: Output,
    kind: str | None,
    as_of: int | None,
    force: bool,
    watch: Watch,
    as_user: str | None = None,
) -> Exported:
    kind = _checked_kind(output, kind, force)
    reader = tenant.read_table(table, as_of, as_user)
    if not reader.schema.names:
        raise NotFoundError(_("{name} has not been loaded yet.", name=Ref("table", table)), _("Run its flow first."))
    return _write(Stream(reader.schema, iter(reader)), output, kind, tenant.timezone, watch)


def export_query(
    tenant: Tenant,
    query: str,
    limit: int | None,
    output: Output,
    kind: str | None,
    as_of: int | None,
    force: bool,
    watch: Watch,
    as_user: str | None = None,
) -> tuple[Exported, list[RunWarning]]:
    checked, zone, done = _checked_kind(output, kind, force), tenant.timezone, list[Exported]()

    def take(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
        done.append(_write(Stream(schema, batches), output, checked, zone, watch))

    warnings = tenant.read_query(query, limit, take, watch, as_of, as_user)
    return done[0], warnings


def _checked_kind(output: Output, kind: str | None, force: bool) -> str:
    """The type of file, once it is known that one may be written there."""
    if not isinstance(output, Path):
        if kind in ("parquet", "xlsx") and output.isatty():
            raise UsageError(_("{type} is not for a terminal.", type=kind), _("Name a file, or redirect the output."))
        return kind or "csv"
    kind = kind or output.suffix.lower().removeprefix(".")
    if kind not in ("csv", "csv-br", "parquet", "xlsx"):
        raise UsageError(
            _("{path} does not tell its type.", path=output), _("End it in .csv, .parquet or .xlsx, or pass --type.")
        )
    if output.exists() and not (force and output.is_file()):
        raise RefusedError(_("{path} exists.", path=output), _("Choose another name, or write over it with --force."))
    if not output.parent.is_dir():
        raise NotFoundError(_("{path} does not exist.", path=output.parent), _("Make the folder first."))
    return kind


def _write(stream: Stream, output: Output, kind: str, zone: str, watch: Watch) -> Exported:
    def progress(rows: int) -> None:
        watch.progress(Progress(step="writing", node=output.name if isinstance(output, Path) else None, rows=rows))

    with tempfile.TemporaryDirectory(prefix="comporta-", ignore_cleanup_errors=True) as scratch:
        return export(stream, output, kind, Runtime(ZoneInfo(zone), Path(scratch), watch.cancellation), progress)
