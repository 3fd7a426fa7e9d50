"""A table's files as DuckDB scans them: only a little ahead of the query."""

from types import SimpleNamespace
from typing import Any

import pyarrow as pa
from pyarrow import dataset

from comporta.columnar.ahead import map_ahead

_FOOTERS_AT_ONCE = 8
"""On S3, most of the time for one is waiting."""


class _Paced(dataset.FileSystemDataset):  # type: ignore[misc]
    """Arrow's own scanner reads on however slow the query is, and hundreds of megabytes pile up."""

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


def scanned(paths: list[str], schema: pa.Schema, filesystem: Any) -> Any:
    """An Arrow dataset, to which DuckDB hands its columns and filters."""
    parquet = dataset.ParquetFileFormat()
    return _Paced([parquet.make_fragment(path, filesystem) for path in paths], schema, parquet, filesystem)
