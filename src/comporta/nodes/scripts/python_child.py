"""The process of a Python script. It reads a request from its input, and leaves its outcome or its error in a file."""

import json
import linecache
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any
from unicodedata import normalize

from comporta.model.disk import writing_to
from comporta.model.errors import DataError, explain, suggestion
from comporta.model.i18n import _, choose_language, later
from comporta.model.values import decode
from comporta.model.variables import NAME
from comporta.nodes.scripts.configured import configured
from comporta.nodes.scripts.failures import (
    CONFINED,
    MAX_MESSAGE,
    cut,
    ended_early,
    out_of_memory,
    script_failed,
    source_lines,
)

_SCRIPT = "<script>"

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


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    del sys.argv[1:]
    choose_language(request["language"])
    try:
        outcome: dict[str, Any] = {"variables": _run(request)}
    except Exception as error:
        worded = out_of_memory() if isinstance(error, MemoryError) else explain(error)
        # An exception's text may hold what is no character, and the run's record could not be stored.
        outcome = {"cause": worded.cause.encode(errors="replace").decode(), "advice": worded.advice}
    Path(request["outcome"]).write_text(json.dumps(outcome), encoding="utf-8")


def _run(request: dict[str, Any]) -> dict[str, Any]:
    script, home = request["script"], Path.cwd()
    # A module, so that what the script defines can be pickled and `if __name__ == "__main__"` holds.
    module = ModuleType("__main__")
    names = vars(module)

    def attempt(step: Callable[[], Any]) -> Any:
        try:
            return step()
        except BaseException as error:
            raise _failure(error, script, names, home) from None

    code = attempt(lambda: compile(script, _SCRIPT, "exec"))
    linecache.cache[_SCRIPT] = (len(script), None, [f"{line}\n" for line in source_lines(script)], _SCRIPT)
    given = decode(request["variables"])
    # Python reads `nº` as `no`.
    names |= {normalize("NFKC", name): value for name, value in given.items() if not name.startswith("__")}
    names |= {"Decimal": Decimal, "inputs": {}, "variables": {}}
    names.pop("df", None)
    if request["inputs"] or request["leaves"] == "df" or "pd" in NAME.findall(script):
        import pandas as pd

        from comporta.nodes.scripts.frames import read_frames, write_frame

        # It changes nothing, and pandas would only say so in the log.
        warnings.simplefilter("error", pd.errors.ChainedAssignmentError)
        frames, origins = read_frames(request["inputs"], request["zone"])
        names |= {"pd": pd, "inputs": frames}
        if frames:
            names["df"] = next(iter(frames.values())).copy(deep=False)

    sys.modules["__main__"] = module
    sys.path.append(str(home))
    sys.dont_write_bytecode = True
    attempt(lambda: exec(code, names))

    if request["leaves"] == "variables":
        return configured(names.get("variables"))
    with writing_to(Path(request["output"]).parent):
        write_frame(names.get("df"), origins, Path(request["output"]), request["limit"])
    return {}


def _failure(error: BaseException, script: str, names: dict[str, Any], home: Path) -> DataError:
    """The script's exception, told by the script's own lines."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)][::-1]
    lines = [line for file, line in frames if file == _SCRIPT]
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
