"""Runs a Python script in a child process. `python_child` is the other end."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from comporta.model.errors import DataError
from comporta.model.i18n import _, language
from comporta.model.values import decode, encode
from comporta.model.variables import EmptyCursor
from comporta.nodes.kind import Input, NodeContext
from comporta.nodes.scripts.files import write_rows
from comporta.nodes.scripts.options import ScriptOptions, script_variables
from comporta.nodes.scripts.process import import_paths, outcome_of

_START = "import sys; sys.path[:] = sys.argv[1:]; from comporta.nodes.scripts.python_child import main; main()"


def input_path(folder: Path, place: int) -> Path:
    return folder / f"input-{place}.arrows"


def output_path(folder: Path) -> Path:
    return folder / "output.arrows"


def run_python(
    leaves: Literal["df", "variables"],
    options: ScriptOptions,
    inputs: Sequence[Input],
    context: NodeContext,
    folder: Path,
) -> dict[str, Any]:
    """Gives the variables that it leaves. The rows that it leaves are at `output_path`."""
    for place, each in enumerate(inputs):
        write_rows(each.open(), input_path(folder, place))
    request = {
        "script": options.Script,
        "leaves": leaves,
        "variables": encode(script_variables(options.Script, context.rendering, context.zone)),
        "inputs": {each.id: str(input_path(folder, place)) for place, each in enumerate(inputs)},
        "output": str(output_path(folder)),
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
