"""A stream put on local disk, so that it can be read more than once."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from comporta.columnar.parquet import read_batches, row_groups
from comporta.columnar.stream import Stream, drain, quote_text
from comporta.model.disk import writing_to


@dataclass(frozen=True)
class Spool:
    schema: pa.Schema
    path: Path

    @classmethod
    def write(cls, stream: Stream, path: Path) -> "Spool":
        if not stream.schema.names:
            drain(stream)
            return cls(stream.schema, path)
        options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
        with (
            writing_to(path.parent),
            pq.ParquetWriter(str(path), stream.schema, store_decimal_as_integer=True, **options) as writer,
        ):
            for group in row_groups(stream.batches):
                writer.write_table(group, row_group_size=group.num_rows)
        return cls(stream.schema, path)

    def read(self) -> Stream:
        return Stream(self.schema, read_batches(str(self.path)) if self.schema.names else iter(()))

    @property
    def sql(self) -> str:
        """A DuckDB table expression."""
        # DuckDB tries a path with brackets as a pattern, and then as it is. Escaped, it would need its folders listed.
        return f"read_parquet({quote_text(str(self.path))}, hive_partitioning = false)"
