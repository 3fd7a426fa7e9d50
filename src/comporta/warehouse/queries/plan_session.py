"""A worker's DuckDB session for the endpoint's plans. It is kept between them, since they only read."""

import glob
import json
import os
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
from fsspec.implementations.arrow import ArrowFSWrapper  # type: ignore[import-untyped]

from comporta.api.cancellation import Cancellation
from comporta.columnar.duck import FEW_ROWS, Duck, OutOfMemoryError, duckdb_error
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import quote_name, quote_text
from comporta.model.errors import DiskFullError, RefusedError, SourceError
from comporta.model.i18n import _, choose_language, speaking
from comporta.pgsql.errors import PgError, as_pg_error, from_duckdb, is_marked
from comporta.pgsql.rows import messages
from comporta.pgsql.run import Runner
from comporta.pgsql.types import of_arrow
from comporta.warehouse.queries.limits import limit_spill, too_large, too_much_disk
from comporta.warehouse.queries.plan_protocol import FAILED, ROWS, STARTED, PlanRequest
from comporta.warehouse.queries.protocol import QueryTable, Setup
from comporta.warehouse.queries.query import attach
from comporta.warehouse.vectors import split

_OF_A_FILE = re.compile(r"\.parquet\b|deletion_vector_|TProtocolException|[Dd]ecompression fail")
_GONE = re.compile(r"^IO Error: (No files found|Cannot open file .*\.parquet)")


class _Store(ArrowFSWrapper):  # type: ignore[misc]
    """Under its own name, since DuckDB would ask for an extension to read `s3://`."""

    protocol = "store"

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path.removeprefix("store://")


class PlanSession:
    def __init__(self, setup: Setup, duck: Duck, filesystem: Any, spill: Path) -> None:
        self._setup, self._connection, self._filesystem, self._spill = setup, duck.connection, filesystem, spill
        self._runner = Runner(duck.connection)
        self.is_sound = True
        """After a fault of its own, DuckDB refuses every statement."""
        # A file never changes under its name. Parquet's bounds leave NaN out, and DuckDB would skip rows by them.
        duck.execute("SET parquet_metadata_cache = true; SET parquet_can_have_nan = true")
        if setup.on_s3:
            duck.connection.register_filesystem(_Store(filesystem))
        elif setup.readable:
            # Files are named from here, since DuckDB takes `[`, `*` and `?` in a path for a pattern.
            os.chdir(setup.warehouse)
        self._root = "store://" + setup.warehouse.removeprefix("s3://") if setup.on_s3 else "."
        duck.confine([self._root, *setup.readable], [], ["TimeZone", "max_temp_directory_size"])

    def _answers(self) -> bool:
        with suppress(duckdb.Error):
            return bool(self._connection.execute("SELECT 1").fetchall())
        return False

    def reply(self, line: bytes, cancellation: Cancellation) -> Iterator[list[bytes | memoryview]]:
        """The frames that answer a request, each in parts."""
        request = PlanRequest.of(line)
        duck = Duck(self._connection, cancellation, self._spill)
        yield [bytes([STARTED])]
        # For the functions in Python, which DuckDB also calls from threads of its own.
        choose_language(request.language)
        with speaking(request.language):
            try:
                with duck.results, cancellation.interrupting(self._connection.interrupt):
                    for each in messages(self._started(request, duck), request.fields, request.copy):
                        cancellation.check()
                        yield [bytes([ROWS]), *each.framed()]
                    # Rows that an interruption cut short must not pass for all of them.
                    cancellation.check()
            except Exception as failure:
                error, self.is_sound = self._worded(duck.input_failure or failure), self._answers()
                yield [bytes([FAILED]), json.dumps([error.code, error.cause, error.advice]).encode()]

    def _started(self, request: PlanRequest, duck: Duck) -> pa.RecordBatchReader:
        """Whatever it attaches goes with `duck.results`, so the next plan finds nothing of this one's."""
        limit_spill(duck, self._spill, self._setup.at_once)
        runtime = Runtime(ZoneInfo(self._setup.zone), self._spill, duck.cancellation)
        whole = []
        for name, table in request.tables.items():
            if table.select is None and not table.has_labels and not any(split(path)[1] for path in table.paths):
                whole.append(f"{name} AS NOT MATERIALIZED ({self._stored(table)})")
            else:
                duck.results.callback(self._connection.unregister, name)
                attach(duck, name, table, self._filesystem, runtime)
        for name, rows in request.catalog.items():
            duck.results.callback(self._connection.unregister, name)
            duck.attach(name, rows)
        sql = f"WITH {', '.join(whole)} SELECT * FROM ({request.sql})" if whole else request.sql
        return duck.results.enter_context(self._runner.start(sql, request.zone, FEW_ROWS))

    def _stored(self, table: QueryTable) -> str:
        """A query for the rows of its files. An older file lacks the newer columns, which are then null."""
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(table.columns)))
        types = {each.name: of_arrow(each.type).storage for each in schema}
        if not table.paths:
            nulls = ", ".join(f"CAST(NULL AS {type}) AS {quote_name(name)}" for name, type in types.items())
            return f"SELECT {nulls or 'NULL'} WHERE false"
        root = self._setup.warehouse.removeprefix("s3://")
        files = ", ".join(quote_text(self._root + glob.escape(each.removeprefix(root))) for each in table.paths)
        columns = ", ".join(
            f"{quote_text(name)}: {{name: {quote_text(name)}, type: '{type}', default_value: NULL}}"
            for name, type in types.items()
        )
        return f"SELECT * FROM read_parquet([{files}], schema = MAP {{{columns}}}, hive_partitioning = false)"

    def _worded(self, failure: BaseException) -> PgError:
        if isinstance(failure, duckdb.Error | OSError | MemoryError | pa.ArrowException):
            if is_marked(text := str(failure)):
                return from_duckdb(text)
            if isinstance(failure := duckdb_error(failure, self._spill), SourceError):
                error = from_duckdb(text)
                if _GONE.search(text) or (error.code == "0A000" and _OF_A_FILE.search(error.cause)):
                    return _unreadable()
                return _disk_failed() if text.startswith("IO Error") else error
        match failure:
            case OutOfMemoryError():
                return as_pg_error(too_large())
            case DiskFullError():
                return as_pg_error(too_much_disk())
            case RefusedError():
                return PgError("42501", failure.cause, failure.advice)
        return as_pg_error(failure)


def _disk_failed() -> PgError:
    """Not in DuckDB's words, which name the server's folders."""
    return PgError("58030", _("the server could not write or read the query's files."), _("Try again."))


def _unreadable() -> PgError:
    return PgError(
        "58030",
        _("a data file of one of the query's tables cannot be read."),
        _(
            "Try again, in a new transaction: a replaced file stays only for its table's grace. "
            "If it fails again, 'comporta sql' names the file."
        ),
    )
