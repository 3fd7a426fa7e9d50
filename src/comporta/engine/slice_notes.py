"""What a slice notices of its rows, kept so that the slices together tell what one reader would have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.decimals import sized_decimals
from comporta.columnar.outputs import NulledDates
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream


class _KeptDates(NulledDates):
    def report(self, warn: Callable[[str, str], None]) -> None:
        """Not until the other slices' are added."""

    def add_to(self, total: NulledDates) -> None:
        for column, (count, example) in self._found.items():
            total.add(column, count, example)


@dataclass(frozen=True)
class Notes:
    warnings: list[tuple[str, str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    nulled: _KeptDates = field(default_factory=_KeptDates)
    widest: dict[int, list[str]] = field(default_factory=dict)
    """By the place of each decimal whose values decide its size, the few values that do."""

    def sized(self, stream: Stream, places: list[int], runtime: Runtime) -> Stream:
        self.widest.update({place: [] for place in places})

        def watched() -> Iterator[pa.RecordBatch]:
            for batch in stream.batches:
                for place in places:
                    seen = pa.array(self.widest[place], pa.string())
                    self.widest[place] = _widest(pa.concat_arrays([seen, batch.column(place).drop_null()]))
                yield batch

        return sized_decimals(Stream(stream.schema, watched()), places, runtime)


def _widest(texts: pa.Array) -> list[str]:
    """Those with the most digits before the point, after it, and after it but for trailing zeros."""
    if not len(texts):
        return []
    digits = pc.ascii_ltrim(texts, "-0")
    length, point = pc.binary_length(digits), pc.find_substring(digits, ".")
    whole = pc.if_else(pc.less(point, 0), length, point)
    needed = pc.binary_length(pc.ascii_rtrim(digits, "0"))
    measures = (whole, pc.subtract(length, whole), pc.subtract(needed, whole))
    return [texts[pc.index(measure, pc.max(measure)).as_py()].as_py() for measure in measures]


def with_whole_sizes(schema: pa.Schema, notes: list[Notes], runtime: Runtime) -> pa.Schema:
    """A slice's schema, with its decimals sized for the values of all."""
    for place in notes[0].widest:
        texts = pa.array([text for each in notes for text in each.widest.get(place, [])], pa.string())
        batch = pa.record_batch({schema.names[place]: texts})
        schema = schema.set(place, sized_decimals(Stream(batch.schema, iter([batch])), [0], runtime).schema.field(0))
    return schema


def tell(notes: list[Notes], warn: Callable[[str, str], None], log: Callable[[str], None]) -> None:
    for line in dict.fromkeys(line for each in notes for line in each.lines):
        log(line)
    nulled = NulledDates()
    for each in notes:
        each.nulled.add_to(nulled)
    nulled.report(warn)
    # Later slices would say the same, with other examples.
    told: set[str] = set()
    for each in notes:
        for code, message in each.warnings:
            if code not in told:
                warn(code, message)
        told.update(code for code, _message in each.warnings)
