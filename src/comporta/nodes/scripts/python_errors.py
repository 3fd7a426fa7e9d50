"""Words a Python script's exception in terms of the script."""

import re
import sys
import traceback
from pathlib import Path
from typing import Any

from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _, later

SCRIPT = "<script>"
_MAX_MESSAGE = 2000
_MAX_LINE = 200

# What the exception says, and the step that pandas or Python leave the user to find.
_ADVICE = {
    r"'decimal\.Decimal' and '(numpy\.)?float|float\w*' and 'decimal\.Decimal'": later(
        'A single decimal value does not mix with a float. Write Decimal("1.1") for 1.1, or work on the whole column.'
    ),
    r"boolean value of NA is ambiguous|cannot convert (float )?NaN? to integer|with missing values": later(
        "A value is null. Test it with pd.isna(value), or fill the column first, as in .fillna(0) or .fillna(False)."
    ),
    r"datetime64.* and date\b|datetime\.date\b.*Timestamp|Timestamp.*datetime\.date\b": later(
        "Date columns are datetime64. Compare them with pd.Timestamp(value), not with a date."
    ),
    r"(tz|offset)-naive and (tz|offset)-aware|datetime64.* and (Timestamp|datetime)": later(
        "Times reach the script without a zone, on the tenant's clock. Compare them with values that have none."
    ),
    r"Invalid value .* for dtype|cannot safely cast": later(
        "The column's type cannot hold that value. Change the type first, with .astype(), or assign a whole new column."
    ),
    r"^EOFError": later("A script has no keyboard. Give it the value in a variable."),
}


def source_lines(script: str) -> list[str]:
    """As the compiler counts them."""
    return re.split(r"\r\n|\r|\n", script)


def line_text(script: str, number: int) -> str:
    lines = source_lines(script)
    return _cut(lines[min(max(number, 1), len(lines)) - 1].strip(), _MAX_LINE)


def script_failed(script: str, lines: list[int], error: str, advice: str = "") -> DataError:
    """`lines` are those of the script that were running, the innermost first."""
    error = _cut(error.strip(), _MAX_MESSAGE)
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


def failure(error: BaseException, script: str, names: dict[str, Any], home: Path) -> DataError:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)][::-1]
    lines = [line for file, line in frames if file == SCRIPT]
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and not lines:
        return script_failed(script, [error.lineno] if error.lineno else [], f"{kind}: {error.msg}")
    said = f"{kind}: {text}" if (text := str(error)) else kind
    # A module that lies in the workspace is the user's own, unlike a library installed under it.
    own = [(Path(file), line) for file, line in frames if Path(file).is_relative_to(home)]
    if own := [(file, line) for file, line in own if "site-packages" not in file.parts]:
        said += " " + _("(in {file}, line {line})", file=own[0][0].relative_to(home).as_posix(), line=own[0][1])
    return script_failed(script, lines, said, _advice(error, said, names))


def _advice(error: BaseException, said: str, names: dict[str, Any]) -> str:
    match error:
        case SystemExit():
            return _("Let it run to its end: an exit fails the run, whatever its code.")
        case MemoryError():
            return out_of_memory().advice
        case ModuleNotFoundError():
            return _("Install it for {python}, or put its file in the workspace.", python=sys.executable)
        case NameError(name="df"):
            return _("The node has no input, so there is no df until the script makes one.")
        case NameError(name=str(name)):
            return (_("No variable has that name.") + suggestion(name, names)).strip()
        case KeyError(args=(str(name),)) if hasattr(names.get("df"), "columns"):
            columns, inputs = [str(each) for each in names["df"].columns], names.get("inputs")
            ids = [str(each) for each in inputs] if isinstance(inputs, dict) else []
            known = _("The columns of df are {names}.", names=_cut(", ".join(columns), _MAX_MESSAGE))
            return known + suggestion(name, [*ids, *columns])
    return next((_(advice) for pattern, advice in _ADVICE.items() if re.search(pattern, said[:_MAX_MESSAGE])), "")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
