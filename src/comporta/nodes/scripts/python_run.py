"""Runs a Python script in a child process. `python_child` is the other end."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from comporta.columnar.stream import Stream
from comporta.model.errors import DataError
from comporta.model.i18n import _, language
from comporta.model.values import decode, encode
from comporta.model.variables import EmptyCursor
from comporta.nodes.kind import Input, NodeContext
from comporta.nodes.scripts.files import own_folder, read_rows, write_rows
from comporta.nodes.scripts.kinds import ScriptOptions, script_variables
from comporta.nodes.scripts.process import import_paths, outcome_of

_START = "import sys; sys.path[:] = sys.argv[1:]; from comporta.nodes.scripts.python_child import main; main()"
_INPUT, _OUTPUT = "input-{}.arrows", "output.arrows"


@contextmanager
def transform(options: ScriptOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    """Gives the rows that the script leaves in `df`."""
    with own_folder(context.runtime) as folder:
        _run("df", options, inputs, context, folder)
        with read_rows(folder / _OUTPUT) as rows:
            yield rows


@contextmanager
def configure(options: ScriptOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    """Sets the variables that the script leaves, and passes on the rows of the first input."""
    with own_folder(context.runtime) as folder:
        context.configure(_run("variables", options, inputs, context, folder))
        if inputs:
            with read_rows(folder / _INPUT.format(0)) as rows:
                yield rows
        else:
            yield Stream(pa.schema([]), iter(()))


def _run(
    leaves: Literal["df", "variables"],
    options: ScriptOptions,
    inputs: Sequence[Input],
    context: NodeContext,
    folder: Path,
) -> dict[str, Any]:
    """Gives the variables that the script leaves. Its rows are in the folder."""
    for place, each in enumerate(inputs):
        write_rows(each.open(), folder / _INPUT.format(place))
    request = {
        "script": options.Script,
        "leaves": leaves,
        "variables": encode(script_variables(options.Script, context.rendering, context.zone)),
        "inputs": {each.id: str(folder / _INPUT.format(place)) for place, each in enumerate(inputs)},
        "output": str(folder / _OUTPUT),
        "limit": context.limit,
        "zone": context.zone.key,
        "language": language(),
    }
    command = [sys.executable, "-P", "-u", "-c", _START, *import_paths(context)]
    outcome = outcome_of(command, request, options.Timeout, {"PYTHONIOENCODING": "utf-8:replace"}, folder, context)
    if "cause" in outcome:
        advice, rendering = outcome["advice"], context.rendering
        if "LastDataPoint" in rendering.used and rendering.values["LastDataPoint"] == EmptyCursor(None):
            advice += " " + _("The cursor is empty, so LastDataPoint is 1901-01-01. With a count as lookback, it is 0.")
        raise DataError(outcome["cause"], advice)
    return {name: decode(value) for name, value in outcome["variables"].items()}
