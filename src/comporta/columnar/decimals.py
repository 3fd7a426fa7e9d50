"""Finds the scale of decimals whose source declares none, which is known only at their last row."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.convert import cannot_hold, cast
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.columnar.types import MAX_DIGITS


@dataclass
class _Digits:
    whole: int = 0
    written: int = 0
    """Digits after the point."""
    needed: int = 0
    """Digits after the point, less the trailing zeros."""

    def see(self, texts: pa.Array, column: str) -> None:
        texts = texts.drop_null()
        if not len(texts):
            return
        parts = pc.extract_regex(texts, r"^-?0*(?P<whole>\d*)\.?(?P<fraction>\d*)$")
        if parts.null_count:
            raise cannot_hold(column, texts.filter(parts.is_null())[0], "decimal")
        whole, fraction = parts.flatten()
        self.whole = max(self.whole, _longest(whole))
        self.written = max(self.written, _longest(fraction))
        self.needed = max(self.needed, _longest(pc.ascii_rtrim(fraction, "0")))
        if self.whole + self.needed > MAX_DIGITS:
            lengths = pc.binary_length(texts)
            raise cannot_hold(column, texts[pc.index(lengths, pc.max(lengths)).as_py()], f"decimal({MAX_DIGITS})")

    @property
    def scale(self) -> int:
        return self.written if self.whole + self.written <= MAX_DIGITS else self.needed


def _longest(texts: pa.Array) -> int:
    return int(pc.max(pc.binary_length(texts)).as_py())


def sized_decimals(stream: Stream, places: list[int], runtime: Runtime) -> Stream:
    """Spool the stream, and give the text columns at `places` as decimals of the scale that their values have."""
    digits = {place: _Digits() for place in places}
    names = stream.schema.names
    # Parquet cannot tell columns of one name apart, and such a clash is reported later.
    numbered = pa.schema([(f"c{place}", type) for place, type in enumerate(stream.schema.types)])

    def measured() -> Iterator[pa.RecordBatch]:
        for batch in stream.batches:
            for place, seen in digits.items():
                seen.see(batch.column(place), names[place])
            yield batch.rename_columns(numbered.names)

    spool = runtime.spool(Stream(numbered, measured()))
    schema = stream.schema
    for place, seen in digits.items():
        schema = schema.set(place, pa.field(names[place], pa.decimal128(MAX_DIGITS, seen.scale)))

    def converted() -> Iterator[pa.RecordBatch]:
        for batch in spool.read().batches:
            columns = batch.columns
            for place, seen in digits.items():
                # Arrow counts trailing zeros among the 38 digits.
                trim = seen.scale < seen.written
                texts = pc.replace_substring_regex(columns[place], r"(\.\d+?)0+$", r"\1") if trim else columns[place]
                columns[place] = cast(texts, schema.types[place], names[place])
            yield pa.record_batch(columns, schema=schema)

    return Stream(schema, converted())
