"""Runs a C# script in a child process. Host.cs is the other end."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes.util import find_library
from pathlib import Path
from typing import Any

from comporta.columnar.stream import Stream
from comporta.model.errors import DataError
from comporta.model.i18n import _, later
from comporta.nodes.kind import Input, NodeContext
from comporta.nodes.scripts.csharp.build import HOST, QUIET, SCRIPT, WITHOUT_ICU, build, sent_variables
from comporta.nodes.scripts.csharp.sdk import find_sdk
from comporta.nodes.scripts.csharp.tables import receive, send
from comporta.nodes.scripts.failures import CONFINED, ended_early, out_of_memory, script_failed
from comporta.nodes.scripts.files import own_folder
from comporta.nodes.scripts.kinds import ScriptOptions, script_variables
from comporta.nodes.scripts.origins import too_fine
from comporta.nodes.scripts.process import outcome_of, run_program

_REFUSALS = {
    "wide-decimal": (
        later("the column {column} holds {value}, which a C# decimal cannot hold exactly."),
        later("Cast the column in its query: to at most 28 digits, or to text."),
    ),
    "type": (
        later("the column {column} has the type {value}, which no table can hold."),
        later("Make it text, a number or a date in the script."),
    ),
    "mixed": (
        later("the column {column} mixes the types {value}."),
        later('Give it one type, as in table.Columns.Add("X", typeof(string)).'),
    ),
    "text": (
        later("the column {column} holds {value}, which is not valid text."),
        later("Do not cut a string in the middle of a surrogate pair, such as an emoji."),
    ),
    "no-table": (later("the script left no table."), later("Leave a DataTable in table.")),
    "no-columns": (later("table has rows but no columns."), later("Keep at least one column.")),
}
_ADVICE = {
    "InvalidCastException": later(
        'A null is DBNull, and a cast must name the column\'s exact type. Read it as in row.Field<decimal?>("VALOR").'
    ),
    "CultureNotFoundException": later("Check the culture's name, and that this machine has the ICU library (libicu)."),
    "UnauthorizedAccessException": CONFINED,
    "DeletedRowInaccessibleException": later("Call table.AcceptChanges() after deleting rows."),
}


@contextmanager
def transform(options: ScriptOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    """Gives the rows that the script leaves in `table`."""
    with own_folder(context.runtime) as folder:
        rows = _run(options, inputs, context, folder)
    yield rows


def _run(options: ScriptOptions, inputs: Sequence[Input], context: NodeContext, folder: Path) -> Stream:
    script, sdk = options.Script, find_sdk()
    variables = sent_variables(script, script_variables(script, context.rendering, context.zone))
    # A script that does not compile should say so before a long extraction.
    build(script, variables, sdk, folder, context)
    sent = send(inputs, folder, context.runtime)
    output = folder / "output.rows"
    request = {"script": str(folder / SCRIPT), "variables": variables, "inputs": sent.described, "output": str(output)}
    command = [str(sdk.program), "exec", str(folder / HOST)]
    settings = QUIET if _has_icu(command, folder, context) else QUIET | WITHOUT_ICU
    outcome = outcome_of(command, request, options.Timeout, settings, folder, context)
    if "columns" not in outcome:
        raise _failure(outcome, script)
    return receive(output, outcome["columns"], sent, context.limit)


def _has_icu(command: list[str], folder: Path, context: NodeContext) -> bool:
    """Whether .NET finds the ICU library, which cultures need. An SDK may bring its own, so the host is asked."""
    if sys.platform != "linux" or find_library("icuuc"):
        return True
    return run_program([*command, "icu"], folder, context, 0, settings=QUIET, log=lambda _lines: None) == 0


def _failure(outcome: dict[str, Any], script: str) -> DataError:
    if kind := outcome.get("exception"):
        advice = out_of_memory().advice if kind == "OutOfMemoryException" else _(_ADVICE.get(kind, ""))
        return script_failed(script, outcome["lines"], f"{kind}: {outcome['message']}", advice)
    reason, column, value = outcome["refused"], outcome["column"], outcome["value"][:100]
    if reason == "exit":
        return ended_early(int(value) % 256)
    if reason == "ticks":
        return too_fine(column, value, _("Cut its seventh digit, with value.AddTicks(-(value.Ticks % 10))."))
    cause, advice = _REFUSALS[reason]
    return DataError(_(cause, column=column, value=value), _(advice))
