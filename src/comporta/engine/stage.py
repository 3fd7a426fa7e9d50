"""Checks the rows that reach a sink, stamps them and writes them as files."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import STAMPS
from comporta.api.jobs import LoadJob, Sink, Staged
from comporta.columnar.json_rows import describe_row
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream, find_column, require_column
from comporta.columnar.times import FUTURE_MARGIN, as_column_value, in_window
from comporta.columnar.types import INSTANT, STAMP_FIELDS, columns_of, is_number, is_time, type_name
from comporta.engine.context import Context
from comporta.model.contexts import OPEN, Window, midnight
from comporta.model.errors import DataError
from comporta.model.flow import Flow
from comporta.model.i18n import _, number


@dataclass
class _Tally:
    count: int = 0
    example: str = ""


class Stager:
    def __init__(
        self, job: LoadJob, flow: Flow, sink: Sink, window: Window, started_at: datetime, context: Context
    ) -> None:
        self._window = window
        self._job, self._flow, self._sink, self._started_at, self._context = job, flow, sink, started_at, context
        self._rows_in = 0
        self._discarded, self._null_cursor, self._future_cursor = _Tally(), _Tally(), _Tally()
        self._column = ""
        self._shown: list[str] = []

    def stage(self, stream: Stream) -> Staged:
        if not stream.schema.names:
            deque(stream.batches, maxlen=0)
            return Staged(table_id=self._sink.table_id, columns=[], files=[], rows_in=0, discarded=0)
        self._check_columns(stream.schema)
        schema = pa.schema([*stream.schema, *STAMP_FIELDS])
        files = write_files(Stream(schema, self._stamped(stream.batches, schema)), self._context.session.host.staging)
        self._warn()
        return Staged(
            table_id=self._sink.table_id,
            columns=columns_of(schema),
            files=files,
            rows_in=self._rows_in,
            discarded=self._discarded.count,
        )

    def _check_columns(self, schema: pa.Schema) -> None:
        for stamp in STAMPS:
            if clash := find_column(stamp, schema.names):
                raise DataError(
                    _("the column {name} has a name that Comporta keeps for itself.", name=clash),
                    _("Give it another name with AS."),
                )
        role = _("the key of table:{id}", id=self._sink.table_id)
        self._shown = [require_column(name, schema.names, role) for name in self._sink.key] or schema.names[:1]
        if self._flow.load_type != "Total":
            self._column = require_column(self._flow.load_type_column or "", schema.names, "load_type_column")
            self._shown = list(dict.fromkeys([*self._shown, self._column]))
            _check_load_column(self._flow, schema.field(self._column))
            if self._sink.keep_window and schema.field(self._column).type == INSTANT:
                self._check_zone()

    def _check_zone(self) -> None:
        zone, options = self._context.bench.zone, str([node.options for node in self._flow.nodes.processors])
        found = re.search(r"\{(Start|End)Date:unix(ms)?\}", options)
        if found and self._window != OPEN and midnight(self._window.after, zone).time() != time():
            message = _(
                "{bound} counts the day in UTC, and the table's window is cut in {zone}, so some hours are lost. "
                "Have a Configurator set the bounds, as with int(EndDate.timestamp()).",
                bound=found[0],
                zone=zone.key,
            )
            self._context.warn("window-zone", message)

    def _stamped(self, batches: Iterator[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        job = self._job
        values: list[Any] = [job.flow_id, job.agent_id, job.run_id, self._started_at]
        stamps = [pa.scalar(value, field.type) for value, field in zip(values, STAMP_FIELDS, strict=True)]
        for batch in batches:
            self._rows_in += batch.num_rows
            if self._sink.keep_window:
                inside = in_window(batch.column(self._column), self._window, self._context.bench.zone)
                if self._count(self._discarded, batch, pc.invert(inside)):
                    batch = batch.filter(inside)
            if self._flow.load_type == "Incremental":
                self._watch_cursor(batch)
            yield pa.record_batch([*batch.columns, *(pa.repeat(stamp, len(batch)) for stamp in stamps)], schema=schema)

    def _watch_cursor(self, batch: pa.RecordBatch) -> None:
        cursor = batch.column(self._column)
        self._count(self._null_cursor, batch, cursor.is_null(nan_is_null=True))
        if is_time(cursor.type):
            horizon = as_column_value(self._started_at + FUTURE_MARGIN, cursor.type, self._context.bench.zone)
            self._count(self._future_cursor, batch, pc.greater(cursor, pa.scalar(horizon, cursor.type)))

    def _count(self, tally: _Tally, batch: pa.RecordBatch, marked: pa.Array) -> bool:
        if marked.true_count and not tally.count:
            [row] = batch.select(self._shown).filter(marked).slice(0, 1).to_pylist()
            tally.example = describe_row(row, self._context.bench.zone)
        tally.count += marked.true_count
        return bool(marked.true_count)

    def _warn(self) -> None:
        texts = {
            "rows-discarded": _(
                "rows discarded because {column} is null or outside {window}: {count}, such as {example}. "
                "Make the query give only the window's rows."
            ),
            "null-cursor": _(
                "rows with a null {column}: {count}, such as {example}. Later changes to them cannot be seen; "
                "fill the column, as with COALESCE, in the query's SELECT and WHERE."
            ),
            "future-cursor": _(
                "rows whose {column} is more than a day ahead: {count}, such as {example}. "
                "They are loaded but do not move the cursor. Correct them at the source."
            ),
        }
        tallies = (self._discarded, self._null_cursor, self._future_cursor)
        for (code, text), tally in zip(texts.items(), tallies, strict=True):
            if tally.count:
                facts = {"column": self._column, "window": self._window, "example": tally.example}
                self._context.warn(code, text.format(count=number(tally.count), **facts))


def _check_load_column(flow: Flow, field: pa.Field) -> None:
    facts = {"column": field.name, "type": type_name(field.type)}
    if flow.load_type == "Temporal":
        if not is_time(field.type):
            raise DataError(
                _("the window column {column} is {type}, not a date.", **facts), _("Cast it to a date in the query.")
            )
        return
    if not (is_time(field.type) or is_number(field.type) or field.type == pa.string()):
        raise DataError(
            _("the cursor column {column} is {type}, which cannot be a cursor.", **facts),
            _("Choose a time, a number or a text that only grows."),
        )
    fits = is_time if isinstance(flow.step_back, timedelta) else is_number
    if flow.step_back and not fits(field.type):
        raise DataError(
            _("lookback is {lookback}, and the cursor column {column} is {type}.", lookback=flow.lookback, **facts),
            _("A time takes a duration such as 10m, a number takes a count such as 100, and text takes none."),
        )
