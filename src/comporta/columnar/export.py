"""Writes a table's rows as a file for other programs."""

import codecs
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from comporta.columnar.parquet import row_groups
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.columnar.types import INSTANT, WALL_TIME, is_number
from comporta.model.disk import writing_to

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


@dataclass
class Exported:
    rows: int = 0
    guarded: int = 0
    """Text cells of a CSV that got an apostrophe, so that no spreadsheet takes them for a formula."""


def export(stream: Stream, path: Path, kind: str, runtime: Runtime, progress: Callable[[int], None]) -> Exported:
    """Writes the rows to a file, which appears whole or not at all."""
    result = Exported()

    def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
        runtime.cancellation.check()
        result.rows += batch.num_rows
        progress(result.rows)
        return batch

    stream = Stream(stream.schema, map(counted, stream.batches))
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with writing_to(path.parent, runtime.scratch):
            if kind == "parquet":
                with pq.ParquetWriter(str(draft), stream.schema) as writer:
                    for group in row_groups(stream.batches):
                        writer.write_table(group)
            elif kind == "xlsx":
                from comporta.columnar.xlsx import write_xlsx

                write_xlsx(stream, draft, runtime)
            else:
                _write_csv(stream, draft, kind == "csv-br", runtime, result)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return result


def _write_csv(stream: Stream, path: Path, brazilian: bool, runtime: Runtime, result: Exported) -> None:
    def guarded(texts: pa.Array) -> pa.Array:
        result.guarded += pc.match_substring_regex(texts, _FORMULA).true_count
        return pc.replace_substring_regex(texts, _FORMULA, r"'\1")

    types = stream.schema.types
    names = guarded(pa.array(stream.schema.names)).to_pylist()
    options = csv.WriteOptions(delimiter=";" if brazilian else ",", eol="\r\n" if brazilian else "\n")
    with runtime.duckdb() as duck, path.open("wb") as file:
        duck.attach("rows", stream.renamed([f"c{place}" for place in range(len(types))]))
        cells = duck.stream(
            f"SELECT {', '.join(_cell(f'c{at}', type, brazilian) for at, type in enumerate(types))} FROM rows"
        )
        # Without the mark, Excel reads UTF-8 as its own code page.
        file.write(codecs.BOM_UTF8 if brazilian else b"")
        schema = cells.renamed(names).schema
        with csv.CSVWriter(file, schema, write_options=options) as writer:
            for batch in cells.batches:
                columns = [
                    guarded(each) if type == pa.string() else each
                    for each, type in zip(batch.columns, types, strict=True)
                ]
                writer.write_batch(pa.record_batch(columns, schema=schema))


def _cell(column: str, type: pa.DataType, brazilian: bool) -> str:
    if type == pa.binary():
        return f"base64({column})"
    if not brazilian:
        return f"{column}::varchar" if type in (WALL_TIME, INSTANT) or pa.types.is_decimal(type) else column
    if type in (WALL_TIME, INSTANT):
        return f"replace(strftime({column}, '%d/%m/%Y %H:%M:%S,%f'), ',000000', '')"
    if type == pa.date32():
        return f"strftime({column}, '%d/%m/%Y')"
    if type == pa.bool_():
        return f"CASE {column} WHEN true THEN 'VERDADEIRO' WHEN false THEN 'FALSO' END"
    return f"replace({column}::varchar, '.', ',')" if is_number(type) and not pa.types.is_integer(type) else column
