"""Rows cross to a child process and back as Arrow files, in a folder of the node's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.disk import writing_to

_BATCH_ROWS = 65_536


@contextmanager
def own_folder(runtime: Runtime) -> Iterator[Path]:
    runtime.scratch.mkdir(parents=True, exist_ok=True)
    with (
        writing_to(runtime.scratch),
        TemporaryDirectory(dir=runtime.scratch.absolute(), ignore_cleanup_errors=True) as folder,
    ):
        yield Path(folder)


def in_batches(table: pa.Table, limit: int | None) -> Stream:
    """Each batch is a copy, so that its text fits the 2 GB that Arrow's plain strings can address."""
    table = table if limit is None else table.slice(0, limit)
    starts = range(0, len(table), _BATCH_ROWS)
    return Stream(table.schema, (pa.concat_batches(table.slice(start, _BATCH_ROWS).to_batches()) for start in starts))


def write_rows(stream: Stream, path: Path) -> None:
    with path.open("wb") as file, pa.ipc.new_stream(file, stream.schema) as writer:
        for batch in stream.batches:
            writer.write_batch(batch)


def read_table(path: Path) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_stream(file).read_all()


@contextmanager
def read_rows(path: Path) -> Iterator[Stream]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_stream(file)
        yield Stream(reader.schema, iter(reader))
