"""The AIExtract node: adds columns that a language model reads out of each row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from comporta.columnar.stream import Stream
from comporta.model.i18n import later
from comporta.nodes.ai.options import AIOptions
from comporta.nodes.kind import Input, NodeContext, NodeKind


@contextmanager
def run(options: AIOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    from comporta.nodes.ai.extraction import extract

    with extract(options, inputs[0], context) as stream:
        yield stream


KIND = NodeKind(
    "AIExtract",
    later("Adds columns that a language model reads out of each row."),
    AIOptions,
    run,
    min_inputs=1,
    max_inputs=1,
    source="llm",
    costly=True,
)
