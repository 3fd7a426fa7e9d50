"""Runs HTTPRequest alone, as the engine would, but without a workspace to slow a great many cases."""

from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.model.codes import is_doubt
from comporta.model.errors import ComportaError
from comporta.model.variables import Rendering
from comporta.nodes.http_request import KIND


@dataclass
class Read:
    scratch: Path
    runtime: Runtime
    rendering: Rendering = field(default_factory=lambda: Rendering({}))
    limit: None = None
    known_columns: tuple = ()
    rows: list = field(default_factory=list)
    codes: list = field(default_factory=list)
    """Of the warnings. A notice's starts with "notice "."""
    stop: str = ""
    """The words of the error and the doubts."""

    def warn(self, code, message, doubt=None):
        doubt = is_doubt(code) if doubt is None else doubt
        self.codes.append(code if doubt else f"notice {code}")
        self.stop += message * doubt

    def _ignore(self, *_given):
        pass

    log = hide = hide_in_rows = admit = check_cancelled = _ignore

    @property
    def ids(self):
        return [row["id"] for row in self.rows]


def read(folder, url, **options):
    result = Read(folder, Runtime(ZoneInfo("UTC"), folder, Cancellation()))
    try:
        with KIND.run(KIND.options(URL=url, **options), [], result) as stream:
            result.rows = [row for batch in stream.batches for row in batch.to_pylist()]
    except ComportaError as error:
        result.stop += f"{error.cause} {error.advice}"
    return result
