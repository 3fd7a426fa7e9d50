"""One query and the files of its tables, and how it is run in a DuckDB session."""

import shutil
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

import pyarrow as pa

from comporta.columnar.duck import Duck
from comporta.columnar.stream import Stream
from comporta.model.values import Value


class QueryTable(Value):
    columns: str
    """An Arrow schema, in base64."""
    paths: list[str]

    @classmethod
    def of(cls, schema: pa.Schema, paths: list[str]) -> "QueryTable":
        return cls(columns=b64encode(schema.serialize()).decode(), paths=paths)


class Query(Value):
    sql: str
    tables: dict[str, QueryTable]
    limit: int | None = None


def run_query(query: Query, duck: Duck, filesystem: Any, scratch: Path, at_once: int = 1) -> Stream:
    """`at_once` is how many queries may be spilling; together they leave half of the free disk for the loads."""
    from comporta.warehouse.queries.scan import scanned

    free = shutil.disk_usage(next(each for each in (scratch, *scratch.parents) if each.exists())).free
    duck.execute(f"SET max_temp_directory_size = '{free // (2 * at_once)}B'")
    duck.lock(scope="tables")
    for name, table in query.tables.items():
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(table.columns)))
        duck.attach(name, scanned(table.paths, schema, filesystem))
    return duck.stream(query.sql, query.limit, exact_quotients=True)
