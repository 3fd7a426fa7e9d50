"""The ways in which a script of any language fails."""

import re
import signal

from comporta.model.errors import DataError
from comporta.model.i18n import _, later

MAX_MESSAGE = 2000
_MAX_LINE = 200
CONFINED = later(
    "On a server or an agent, a script reads only data files and writes only in its temporary folder. "
    "Other folders need --allow-read or --allow-write there, and multiprocessing needs --allow-write /dev/shm."
)


def source_lines(script: str) -> list[str]:
    """The script's lines, as the compiler counts them."""
    return re.split(r"\r\n|\r|\n", script)


def line_text(script: str, number: int) -> str:
    lines = source_lines(script)
    return cut(lines[min(max(number, 1), len(lines)) - 1].strip(), _MAX_LINE)


def script_failed(script: str, lines: list[int], error: str, advice: str = "") -> DataError:
    """`lines` are those of the script that were running, the innermost first."""
    error = cut(error.strip(), MAX_MESSAGE)
    if not lines:
        return DataError(_("the script failed: {error}", error=error), advice or _("Correct the script."))
    first, *callers = dict.fromkeys(lines)
    shown = [_("the script failed at line {line}: {error}", line=first, error=error), f"    {line_text(script, first)}"]
    shown += [_("called from line {line}: {text}", line=line, text=line_text(script, line)) for line in callers[:5]]
    return DataError("\n".join(shown), advice or _("Correct the script."))


def out_of_memory() -> DataError:
    return DataError(
        _("the script ran out of memory."),
        _("A script holds all its rows in memory. Give it fewer rows or columns, or use SQLProcessor."),
    )


def ended_early(status: int) -> DataError:
    """The error for a script's process that ended without a result, or badly after it."""
    names = {-each.value: each.name for each in signal.Signals}
    if names.get(status) == "SIGKILL":
        return DataError(
            _("the script's process was killed (SIGKILL), as the system does when memory runs out."),
            out_of_memory().advice,
        )
    if 0 <= status <= 255:
        return DataError(
            _("the script exited, with code {code}, before its end.", code=status),
            _("Let it run to its end: an exit fails the run, whatever its code."),
        )
    return DataError(
        _("the script's process crashed ({signal}).", signal=names.get(status, hex(status))),
        _("See what it printed in the run's log. Look for an endless recursion or a faulty native library."),
    )


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
