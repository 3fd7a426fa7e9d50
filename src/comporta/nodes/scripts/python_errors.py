"""Words a Python script's exception in terms of the script."""

import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _, later
from comporta.nodes.scripts.failures import CONFINED, MAX_MESSAGE, cut, ended_early, out_of_memory, script_failed

SCRIPT = "<script>"

# What the exception says, and the step that pandas or Python leave the user to find.
_ADVICE = {
    r"'decimal\.Decimal' and '(numpy\.)?float|float\w*' and 'decimal\.Decimal'": later(
        'A single decimal value does not mix with a float. Write Decimal("1.1") for 1.1, or work on the whole column.'
    ),
    r"boolean value of NA is ambiguous|cannot convert (float )?NaN? to integer|with missing values|NAType": later(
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
    r"No matching signature|DecimalArray|'decimal' and|dtype decimal": later(
        "pandas cannot do that to a decimal column. Use plain operators, .sort_values().head(n), or .astype(float)."
    ),
    r"^PermissionError|Permission denied|readonly database": CONFINED,
    r"^EOFError": later("A script has no keyboard. Give it the value in a variable."),
}


def failure(error: BaseException, script: str, names: dict[str, Any], home: Path) -> DataError:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)][::-1]
    lines = [line for file, line in frames if file == SCRIPT]
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and not lines:
        return script_failed(script, [error.lineno] if error.lineno else [], f"{kind}: {error.msg}")
    said = kind
    # The script's own exception may fail to print.
    with suppress(Exception):
        said += f": {error}" if str(error) else ""
    # A module that lies in the workspace is the user's own, unlike a library installed under it.
    own = [(Path(file), line) for file, line in frames if Path(file).is_relative_to(home)]
    if own := [(file, line) for file, line in own if "site-packages" not in file.parts]:
        said += " " + _("(in {file}, line {line})", file=own[0][0].relative_to(home).as_posix(), line=own[0][1])
    return script_failed(script, lines, said, _advice(error, said, names))


def _advice(error: BaseException, said: str, names: dict[str, Any]) -> str:
    match error:
        case SystemExit():
            return ended_early(0).advice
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
            known = _("The columns of df are {names}.", names=cut(", ".join(columns), MAX_MESSAGE))
            return known + suggestion(name, [*ids, *columns])
    return next((_(advice) for pattern, advice in _ADVICE.items() if re.search(pattern, said[:MAX_MESSAGE])), "")
