"""What is done to the rows that leave any node: names are checked and types made storable."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from comporta.columnar.convert import storable
from comporta.columnar.stream import Stream
from comporta.model.errors import DataError
from comporta.model.i18n import _, number


def node_output(stream: Stream, upper_case: bool, warn: Callable[[str, str], None]) -> Stream:
    _refuse_clashes(stream.schema.names)
    if upper_case:
        stream = stream.renamed([name.upper() for name in stream.schema.names])
    counts: dict[str, int] = {}
    examples: dict[str, str] = {}

    def nulled(column: str, count: int, example: str) -> None:
        counts[column] = counts.get(column, 0) + count
        examples.setdefault(column, example)

    converted = storable(stream, nulled)

    def batches() -> Iterator[pa.RecordBatch]:
        yield from converted.batches
        for column, count in counts.items():
            message = _(
                "dates in {column} that do not exist and became null: {count}, such as {example}.",
                column=column,
                count=number(count),
                example=examples[column],
            )
            warn("values-nulled", message)

    return Stream(converted.schema, batches())


def _refuse_clashes(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        folded = name.upper().casefold()
        if folded in seen:
            raise DataError(
                _(
                    'the columns "{one}" and "{other}" have one name, whatever its letter case.',
                    one=seen[folded],
                    other=name,
                ),
                _("Give one of them another name with AS."),
            )
        seen[folded] = name
