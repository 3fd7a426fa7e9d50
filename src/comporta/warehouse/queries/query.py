"""Runs one query over the files of its tables, in a DuckDB session."""

import shutil
from base64 import b64decode
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
from pyarrow import dataset

from comporta.columnar.ahead import map_ahead
from comporta.columnar.duck import Duck
from comporta.columnar.stream import Stream
from comporta.warehouse.queries.protocol import Query

_FOOTERS_AT_ONCE = 8
"""On S3, most of the time for one is waiting."""


def run_query(query: Query, duck: Duck, filesystem: Any, scratch: Path, at_once: int = 1) -> Stream:
    """Starts the query. `at_once` queries may be spilling; together they leave half of the free disk for the loads."""
    free = shutil.disk_usage(next(each for each in (scratch, *scratch.parents) if each.exists())).free
    duck.execute(f"SET max_temp_directory_size = '{free // (2 * at_once)}B'")
    duck.lock(scope="tables")
    parquet = dataset.ParquetFileFormat()
    for name, table in query.tables.items():
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(table.columns)))
        files = [parquet.make_fragment(path, filesystem) for path in table.paths]
        duck.attach(name, _Paced(files, schema, parquet, filesystem))
    return duck.stream(query.sql, query.limit, exact_quotients=True)


class _Paced(dataset.FileSystemDataset):  # type: ignore[misc]
    """A table's files, to which DuckDB hands its columns and filters. They are read only a little ahead of the query.

    Arrow's own scanner reads on however slow the query is, and hundreds of megabytes pile up.
    """

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> Any:
        schema = self.schema
        wanted = schema if columns is None else pa.schema([schema.field(name) for name in columns])

        def groups(file: Any) -> Any:
            return file.split_by_row_group(filter, schema)

        def read(group: Any) -> Any:
            return group.to_table(schema, columns=columns, filter=filter, use_threads=False)

        found = (group for each in map_ahead(groups, self.get_fragments(), _FOOTERS_AT_ONCE) for group in each)
        batches = (batch for table in map_ahead(read, found) for batch in table.to_batches())
        return SimpleNamespace(to_reader=lambda: pa.RecordBatchReader.from_batches(wanted, batches))
