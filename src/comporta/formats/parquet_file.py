"""Reads Parquet files as one table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from comporta.columnar.convert import cannot_hold, cast, storable
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.columnar.types import common_type, type_name
from comporta.formats.cells import text_scalar
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.tabular import Settings, file_column_taken, note_differences
from comporta.formats.typing import as_declared, by_column, declared_for
from comporta.model.errors import DataError
from comporta.model.i18n import _

_BATCH_ROWS = 16_384


def parquet_table(files: Sequence[File], settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    schemas = {}
    for file in files:
        with _opened(file) as source:
            schemas[file] = source.schema_arrow
    types = _united(schemas, settings, notes)
    by_column(settings.types, list(types))
    file_column = settings.file_column.upper() if settings.file_column else None
    schema = pa.schema([*types.items(), *([(file_column, pa.string())] if file_column else [])])

    def batches() -> Iterator[pa.RecordBatch]:
        for file in files:
            with _opened(file) as source:
                if source.schema_arrow != schemas[file]:
                    raise unreadable(file.name, _("its columns changed while it was being read"))
                _refuse_nanoseconds(file, source)
                for batch in source.iter_batches(_BATCH_ROWS):
                    batch.validate(full=True)
                    found = {name.upper(): batch.column(name) for name in batch.schema.names}
                    found |= {file_column: pa.repeat(text_scalar(file.name), len(batch))} if file_column else {}
                    columns = [_as_field(found.get(field.name), len(batch), field) for field in schema]
                    yield pa.record_batch(columns, schema=schema)

    return as_declared(Stream(schema, batches()), settings.types, runtime, notes)


@contextmanager
def _opened(file: File, int96_unit: str = "us") -> Iterator[pq.ParquetFile]:
    """In nanoseconds, an INT96 time after 2262 wraps around."""
    with holding_still(file), file.path.open("rb") as handle:
        try:
            yield pq.ParquetFile(
                handle,
                buffer_size=1 << 20,
                pre_buffer=False,
                page_checksum_verification=True,
                coerce_int96_timestamp_unit=int96_unit,
            )
        except (pa.ArrowException, OSError) as error:
            raise unreadable(file.name, error) from None


def _refuse_nanoseconds(file: File, source: pq.ParquetFile) -> None:
    """Reading INT96 in microseconds cuts them. The two readings wrap alike, so they differ only by those."""
    names = [each.path for each in source.schema if each.physical_type == "INT96" and each.path == each.name]
    if not names:
        return
    with _opened(file, "ns") as finer:
        for cut, whole in zip(*(each.iter_batches(columns=names) for each in (source, finer)), strict=True):
            for name in names:
                same = pc.equal(pc.multiply(cut[name].view(pa.int64()), 1000), whole[name].view(pa.int64()))
                if same.false_count:
                    value = whole[name].filter(pc.invert(same)).cast(pa.string())[0]
                    raise cannot_hold(name, value, type_name(cut[name].type))


def _united(schemas: dict[File, pa.Schema], settings: Settings, notes: Notes) -> dict[str, pa.DataType]:
    """By upper-case name. A declared column is text, from which it takes its type."""
    types: dict[str, pa.DataType] = {}
    for file, schema in schemas.items():
        names = [name.upper() for name in schema.names]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise DataError(
                _("two columns are named {name} at {place}.", name=twice, place=file.name), _("Rename one of them.")
            )
        if settings.file_column and settings.file_column.upper() in names:
            raise file_column_taken(settings.file_column, file.name)
        if types and types.keys() != set(names):
            note_differences(file.name, names, types, notes)
        for name, type in zip(names, schema.types, strict=True):
            type = pa.string() if declared_for(settings.types, name) else type
            types[name] = _common(name, types.get(name, pa.null()), type, file)
    return types


def _common(name: str, before: pa.DataType, type: pa.DataType, file: File) -> pa.DataType:
    if before in (type, pa.null()) or type == pa.null():
        return before if type == pa.null() else type
    pair = storable(Stream(pa.schema([(name, before), (name, type)]), iter(())), lambda *_nulled: None).schema.types
    if (common := common_type(*pair)) is None:
        facts = {"column": name, "file": file.name, "type": type_name(type), "before": type_name(before)}
        raise DataError(
            _("the column {column} is {type} in {file}, and {before} in the files before it.", **facts),
            _("Give it one type in Types."),
        )
    return common


def _as_field(values: pa.Array | None, rows: int, field: pa.Field) -> pa.Array:
    return pa.nulls(rows, field.type) if values is None else cast(values, field.type, field.name)
