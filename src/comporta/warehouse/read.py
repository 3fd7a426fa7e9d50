"""SQL over tables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from comporta.api.files import STAMPS
from comporta.columnar.stream import Stream
from comporta.columnar.types import data_fields
from comporta.columnar.workbench import Workbench
from comporta.model.errors import UsageError
from comporta.model.i18n import _
from comporta.warehouse.rowset import RowSet, damaged


@contextmanager
def query_tables(sql: str, tables: Mapping[str, RowSet], limit: int | None, bench: Workbench) -> Iterator[Stream]:
    """The query sees these tables and no file. It sees the stamps only if it names one."""
    from pyarrow import dataset

    with bench.duckdb() as duck:
        if not duck.is_one_query(sql):
            raise UsageError(_("the SQL is not one query."), _("Write a single SELECT; tables change through flows."))
        for name, rows in tables.items():
            stamped = any(stamp in sql.casefold() for stamp in STAMPS)
            schema = rows.schema if stamped else pa.schema(data_fields(rows.schema))
            paths = list(rows.parts)
            for found in rows.filesystem.get_file_info(paths):
                if not found.is_file:
                    raise damaged(found.path)
            duck.attach(name, dataset.dataset(paths, schema, "parquet", rows.filesystem))
        duck.execute("SET enable_external_access = false; SET lock_configuration = true")
        yield duck.stream(sql, limit and limit + 1)
