"""The HTTPRequest node: reads the rows of a JSON API."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from comporta.columnar.stream import Stream
from comporta.model.i18n import later
from comporta.model.variables import Rendering, as_written
from comporta.nodes.http.options import HTTPOptions
from comporta.nodes.kind import Input, NodeContext, NodeKind


@contextmanager
def run(options: HTTPOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    from comporta.nodes.http.read import read

    yield read(options, inputs, context)


def _unrecorded(text: str, _rendering: Rendering) -> str:
    """As written, and no part of the flow's definition: a new password brings the same rows."""
    return text


KIND = NodeKind(
    "HTTPRequest",
    later("Reads the rows of a JSON API."),
    HTTPOptions,
    run,
    max_inputs=1,
    landings={**dict.fromkeys(("URL", "Query", "Headers", "Body", "Loop"), as_written), "Auth": _unrecorded},
    upper_case=True,
    infers=True,
    costly=True,
)
