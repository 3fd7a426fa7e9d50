"""JSON records as a table. Objects are flattened, and each column's type is decided on all its values."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.api.files import Column
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, find_column
from comporta.formats.declared import Declared
from comporta.formats.json_columns import JsonColumn
from comporta.formats.json_values import MAX_DEPTH, too_deep
from comporta.formats.notes import Notes
from comporta.formats.typing import as_declared
from comporta.model.disk import writing_to
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.values import to_json

MAX_COLUMNS = 2000
_CHUNK_ROWS = 20_000
_CHUNK_BYTES = 8 << 20
_CELL_BYTES = 16

Path = tuple[str, ...]


class _Chunks:
    """The records on disk as text, in pieces that each have the columns met so far."""

    def __init__(self, types: Mapping[str, Declared], runtime: Runtime) -> None:
        self.columns: dict[Path, JsonColumn] = {}
        self.objects: set[Path] = set()
        self.files: list[tuple[str, int]] = []
        self._runtime = runtime
        self._whole = {name.casefold() for name, declared in types.items() if declared.kind == "text"}
        self._cells: dict[Path, list[Any]] = {}
        self._rows = self._size = 0

    def add(self, record: Any) -> None:
        self._flatten(record if isinstance(record, dict) else {"VALUE": record}, ())
        self._rows += 1
        self._size += _CELL_BYTES * len(self._cells)
        if self._rows >= _CHUNK_ROWS or self._size >= _CHUNK_BYTES:
            self.flush()

    def _flatten(self, record: dict[str, Any], above: Path) -> None:
        for key, value in record.items():
            path = (*above, key)
            kind = type(value)
            if kind is dict and not (self._whole and "_".join(path).casefold() in self._whole):
                if len(path) >= MAX_DEPTH:
                    raise too_deep(path[0])
                if value:
                    self.objects.add(path)
                    self._flatten(value, path)
                    continue
                value = None
            elif kind is dict or kind is list:
                value = _nested_text(value, path)
            elif kind is float:
                value = Decimal(repr(value))
            if (cells := self._cells.get(path)) is None:
                cells = self._cells[path] = self._new_cells(path)
            if len(cells) < self._rows:
                cells += [None] * (self._rows - len(cells))
            cells.append(value)
            if type(value) is str:
                self._size += len(value)

    def _new_cells(self, path: Path) -> list[Any]:
        self.columns.setdefault(path, JsonColumn("_".join(path)))
        if len(self.columns) > MAX_COLUMNS:
            raise DataError(
                _(
                    "the records have more than {limit} fields, such as {name}.",
                    limit=number(MAX_COLUMNS),
                    name=".".join(path),
                ),
                _("If an object's keys are data, declare it as text in Types, or take its values in DataPath."),
            )
        return []

    def flush(self) -> None:
        self._runtime.cancellation.check()
        if not self._rows:
            return
        texts = {
            str(place): column.see(cells + [None] * (self._rows - len(cells)))
            for place, (path, column) in enumerate(self.columns.items())
            if (cells := self._cells.get(path))
        }
        batch = pa.record_batch(texts)
        self.files.append((str(self._runtime.scratch / f"{uuid.uuid4().hex}.arrow"), self._rows))
        with (
            writing_to(self._runtime.scratch),
            pa.ipc.new_stream(
                self.files[-1][0], batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
            ) as file,
        ):
            file.write_batch(batch)
        self._cells, self._rows, self._size = {}, 0, 0


def _nested_text(value: Any, path: Path) -> str:
    try:
        return to_json(value)
    except RecursionError:
        raise too_deep(".".join(path)) from None


def table_of(
    records: Iterable[Any], types: Mapping[str, Declared], runtime: Runtime, notes: Notes, known: Iterable[Column] = ()
) -> Stream:
    chunks = _Chunks(types, runtime)
    for record in records:
        chunks.add(record)
    chunks.flush()
    # An object that is null in some records is not a column beside its own fields.
    kept = {path: column for path, column in chunks.columns.items() if column.kinds or path not in chunks.objects}
    _refuse_clashes(kept)
    if chunks.files and not kept:
        raise DataError(_("the records have no fields."), _("Point DataPath at the list of rows."))
    places = {path: str(place) for place, path in enumerate(chunks.columns)}
    columns = {places[path]: column for path, column in kept.items()}
    absent = [name for name in types if not find_column(name, (column.name for column in kept.values()))]
    if absent and chunks.files:
        notes.log(_("No record has these columns of Types, which are null: {names}.", names=", ".join(absent)))
    columns |= {f"absent {name}": JsonColumn(name) for name in absent}

    declared = {each.name: types[name] for each in columns.values() if (name := find_column(each.name, types))}
    before = {column.name.upper(): column.type for column in known}
    own = {
        each.name: each.type(declared.get(each.name), before.get(each.name.upper()), notes) for each in columns.values()
    }
    schema = pa.schema([(name, type or pa.string()) for name, type in own.items()])

    def batches() -> Iterator[pa.RecordBatch]:
        for file, rows in chunks.files:
            with pa.OSFile(file) as source:
                texts = pa.ipc.open_stream(source).read_next_batch()
            arrays = [
                column.converted(texts.column(place), field.type)
                if place in texts.schema.names
                else pa.nulls(rows, field.type)
                for (place, column), field in zip(columns.items(), schema, strict=True)
            ]
            yield pa.record_batch(arrays, schema=schema)

    stream = Stream(schema, batches())
    left = {name: declared[name] for name, type in own.items() if type is None}
    return as_declared(stream, left, runtime, notes) if left else stream


def _refuse_clashes(columns: Mapping[Path, JsonColumn]) -> None:
    seen: dict[str, Path] = {}
    for path, column in columns.items():
        if (other := seen.setdefault(column.name.upper().casefold(), path)) != path:
            raise DataError(
                _("the fields {one} and {other} would be one column.", one=".".join(other), other=".".join(path)),
                _("Name them apart in DataPath, or declare the object around one of them as text in Types."),
            )
