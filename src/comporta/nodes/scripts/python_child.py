"""The process of a Python script. It reads a request from its input, and leaves an outcome in a file."""

import json
import linecache
import sys
import warnings
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any
from unicodedata import normalize

from comporta.model.disk import writing_to
from comporta.model.errors import explain
from comporta.model.i18n import choose_language
from comporta.model.values import decode
from comporta.model.variables import NAME
from comporta.nodes.scripts.configured import configured
from comporta.nodes.scripts.failures import out_of_memory, source_lines
from comporta.nodes.scripts.python_errors import SCRIPT, failure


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
            raise failure(error, script, names, home) from None

    code = attempt(lambda: compile(script, SCRIPT, "exec"))
    linecache.cache[SCRIPT] = (len(script), None, [f"{line}\n" for line in source_lines(script)], SCRIPT)
    given = decode(request["variables"])
    # Python reads `nº` as `no`.
    names |= {normalize("NFKC", name): value for name, value in given.items() if not name.startswith("__")}
    names |= {"Decimal": Decimal, "inputs": {}, "variables": {}}
    names.pop("df", None)
    if request["inputs"] or request["leaves"] == "df" or "pd" in NAME.findall(script):
        import pandas as pd

        from comporta.nodes.scripts.frames_in import read_frames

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
    from comporta.nodes.scripts.frames_out import write_frame

    with writing_to(Path(request["output"]).parent):
        write_frame(names.get("df"), origins, Path(request["output"]), request["limit"])
    return {}
