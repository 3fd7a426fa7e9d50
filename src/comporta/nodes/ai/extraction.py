"""Counts what the input would cost, asks for it, and passes the rows on with their answers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa

from comporta.columnar.decimals import sized_decimals
from comporta.columnar.json_rows import json_rows
from comporta.columnar.stream import Stream, find_column, require_column
from comporta.formats.declared import Declared
from comporta.formats.verdicts import declared_type
from comporta.http_client.tasks import complete
from comporta.model.errors import DataError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.values import digest, to_json
from comporta.nodes.ai.answers import Answers, Asked, open_answers
from comporta.nodes.ai.options import AIOptions
from comporta.nodes.ai.requests import Asker
from comporta.nodes.kind import Input, NodeContext
from comporta.sources.llm import Config

_MAX_CHARACTERS = 1_000_000
_SLICE = 2048


@contextmanager
def extract(options: AIOptions, input: Input, context: NodeContext) -> Iterator[Stream]:
    config, key = context.service(options.Credential, "llm", Config)
    stream = input.open()
    if not stream.schema.names:
        yield stream
        return
    columns = list(dict.fromkeys(require_column(name, stream.schema.names, "Columns") for name in options.Columns))
    schema = _with_fields(stream.schema, options)
    spool = context.runtime.spool(Stream(stream.schema, _first(stream.batches, context.limit)))
    asker = Asker(options, config, context)
    question = digest([config.base_url.rstrip("/"), asker.request, [field.Type for field in options.Fields]])
    sliced = partial(_sliced, columns=columns, context=context)

    with open_answers(context.cache / "answers" / f"{question}.sqlite") as answers:
        blank = 0
        for _batch, rows in sliced(spool.read()):
            answers.want([row for row in rows if row])
            blank += rows.count(None)
        if blank:
            context.log(_("rows with nothing to read, whose fields are null: {count}.", count=number(blank)))
        _ask(asker, answers, key)
        answered = Stream(schema, (_answered(*each, answers, schema) for each in sliced(spool.read())))
        types = enumerate((field.declared for field in options.Fields), len(stream.schema))
        unsized = [place for place, type in types if type == Declared("decimal")]
        yield sized_decimals(answered, unsized, context.runtime) if unsized else answered


def _with_fields(schema: pa.Schema, options: AIOptions) -> pa.Schema:
    for field in options.Fields:
        if find_column(field.Name.upper(), schema.names):
            raise DataError(
                _("the rows have a column {name} already.", name=field.Name.upper()), _("Give that field another Name.")
            )
        # A decimal without a size is text until its values have told it.
        type = pa.string() if field.declared == Declared("decimal") else declared_type(field.declared)
        schema = schema.append(pa.field(field.Name.upper(), type))
    return schema


def _first(batches: Iterator[pa.RecordBatch], limit: int | None) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch.slice(0, limit)
        if limit is not None and (limit := limit - batch.num_rows) <= 0:
            return


def _sliced(
    stream: Stream, columns: list[str], context: NodeContext
) -> Iterator[tuple[pa.RecordBatch, list[Asked | None]]]:
    """Rows with what to ask of each. Of a row with nothing to read, a model could only make things up."""
    count = 0
    for batch in (each.slice(start, _SLICE) for each in stream.batches for start in range(0, len(each), _SLICE)):
        context.check_cancelled()
        rows = enumerate(json_rows(batch.select(columns), context.zone), count + 1)
        yield batch, [None if _is_blank(row) else _asked(place, row) for place, row in rows]
        count += len(batch)


def _is_blank(row: dict[str, Any]) -> bool:
    return all(value is None or not str(value).strip() for value in row.values())


def _asked(place: int, row: dict[str, Any]) -> Asked:
    data = to_json(row)
    if len(data) > _MAX_CHARACTERS:
        raise DataError(
            _("row {row} has more than {count} characters to read.", row=number(place), count=number(_MAX_CHARACTERS)),
            _("Cut its text in the query, or name fewer Columns."),
        )
    return Asked(place, hashlib.sha256(data.encode()).digest(), data)


def _ask(asker: Asker, answers: Answers, key: str | None) -> None:
    (cached, missing), most = answers.counts(), asker.options.MaxCalls
    if missing > most:
        raise RefusedError(
            _("the rows need {count} calls, and MaxCalls is {most}.", count=number(missing), most=number(most)),
            _("No call was made. Raise MaxCalls, or pass it fewer rows."),
        )
    try:
        if missing:
            complete(partial(asker.fill, answers, key), asker.context.runtime.cancellation)
    finally:
        line = _(
            "calls: {calls}; answers from the cache: {cached}; tokens in: {tokens_in}; tokens out: {tokens_out}.",
            calls=number(asker.calls),
            cached=number(cached),
            tokens_in=number(asker.tokens_in),
            tokens_out=number(asker.tokens_out),
        )
        asker.context.log(line)


def _answered(batch: pa.RecordBatch, rows: list[Asked | None], answers: Answers, schema: pa.Schema) -> pa.RecordBatch:
    types = schema.types[batch.num_columns :]
    columns = zip(*(answers.of(row.key) if row else [None] * len(types) for row in rows), strict=True)
    added = [_array(values, type) for values, type in zip(columns, types, strict=True)]
    return pa.record_batch([*batch.columns, *added], schema=schema)


def _array(values: tuple[Any, ...], type: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(type) or pa.types.is_temporal(type):
        read = Decimal if pa.types.is_decimal(type) else (date if type == pa.date32() else datetime).fromisoformat
        return pa.array([None if value is None else read(value) for value in values], type)
    return pa.array(values, type)
