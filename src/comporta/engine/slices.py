"""One range of a query, read and written. It is the same on a thread and on a cluster, and needs no JobHost."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

from comporta.api.executors import Post
from comporta.api.files import DataFile, Folder
from comporta.api.host import Login
from comporta.columnar.convert import as_schema, storable
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.engine.session import config_of, secrets_of, source_of, without_secrets
from comporta.engine.slice_notes import Notes
from comporta.engine.stage import Stager, Terms, Written
from comporta.model.contexts import Window
from comporta.model.i18n import speaking
from comporta.model.redaction import Redactor
from comporta.nodes.database_query import Label, labelled
from comporta.sandbox.reach import Reach
from comporta.sources.visit import Visit


@dataclass(frozen=True)
class Slice:
    login: Login
    sql: str = field(repr=False)
    snapshot: str | None
    timeout: float | None
    window: Window | None
    zone: str
    language: str
    home: Path
    reach: Reach | None
    label: Label | None
    folder: Folder = field(repr=False)
    sinks: tuple[Terms, ...] = field(repr=False)
    """Those for which it stages its rows. With none, it writes them as they are."""


@dataclass(frozen=True)
class Sliced:
    schema: pa.Schema
    rows: int
    written: list[Written]
    """For each sink, or once."""
    notes: Notes


@dataclass(frozen=True)
class Refit:
    """A slice's file, whose decimals are to take the size that all the slices need."""

    file: DataFile
    schema: pa.Schema
    folder: Folder = field(repr=False)


def run_slice(slice: Slice, post: Post) -> Sliced:
    """Its files have new names each time, so it may run twice."""
    login, redact, notes, rows = slice.login, Redactor(), Notes(), 0
    redact.add(secrets_of(login))
    runtime = Runtime(ZoneInfo(slice.zone), post.scratch, post.cancellation, slice.reach)

    def counted(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in batches:
            post.cancellation.check()
            rows += batch.num_rows
            post.progress(rows)
            yield batch

    visit = Visit(
        login.key,
        login.password,
        slice.timeout,
        slice.home,
        runtime,
        lambda code, message: notes.warnings.append((code, redact(message))),
        lambda line: notes.lines.append(redact(line)),
        login.retries,
        slice.window,
        slice.snapshot,
        notes.nulled,
        notes.sized,
    )
    with speaking(slice.language), _masked(redact, post):
        source = source_of(login)
        with source.connect(config_of(login, source.config), visit) as connection:
            stream = labelled(connection.query(slice.sql), slice.label)
            stream = storable(stream.renamed([name.upper() for name in stream.schema.names]), notes.nulled.add)
            written = _write(Stream(stream.schema, counted(stream.batches)), slice, runtime)
    return Sliced(stream.schema, rows, written, notes)


def _write(stream: Stream, slice: Slice, runtime: Runtime) -> list[Written]:
    if not slice.sinks:
        return [Written(write_files(stream, slice.folder))]
    # The types of a slice without rows may be guesses, which the sinks must not judge.
    if (first := next((batch for batch in stream.batches if batch.num_rows), None)) is None:
        return [Written([]) for _terms in slice.sinks]
    stream = Stream(stream.schema, chain([first], stream.batches))
    stagers = [Stager(terms, stream.schema, runtime.zone) for terms in slice.sinks]
    if len(stagers) == 1:
        return [stagers[0].write(stream, slice.folder)]
    spool = runtime.spool(stream)
    written = [stager.write(spool.read(), slice.folder) for stager in stagers]
    spool.path.unlink()
    return written


@contextmanager
def _masked(redact: Redactor, post: Post) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        post.cancellation.check()
        raise without_secrets(error, redact).with_traceback(error.__traceback__) from None


def run_refit(refit: Refit, post: Post) -> list[DataFile]:
    post.cancellation.check()
    return write_files(Stream(refit.schema, file_batches(refit.file, refit.schema, refit.folder)), refit.folder)


def file_batches(file: DataFile, schema: pa.Schema, folder: Folder) -> Iterator[pa.RecordBatch]:
    with folder.filesystem.open_input_file(file.path) as opened, pq.ParquetFile(opened) as parquet:
        for group in range(parquet.num_row_groups):
            table = parquet.read_row_group(group)
            yield from as_schema(Stream(table.schema, iter(table.to_batches())), schema).batches
