"""Progress bars for a long call, and Ctrl-C as a request to stop it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING

from comporta.cli.shell.call import Call
from comporta.cli.shell.terminal import Terminal, printable
from comporta.columnar.startup import spare_pandas
from comporta.model.i18n import _, number, rows

if TYPE_CHECKING:
    from rich.progress import TaskID

    from comporta.api.cancellation import Cancellation
    from comporta.api.runs import Progress, Watch


@contextmanager
def watching(call: Call, bars: bool = True) -> Iterator["Watch"]:
    """Gives the Watch for one long call."""
    with watching_parts(call, 0, bars) as (watch, _parts):
        yield watch


@contextmanager
def watching_parts(call: Call, count: int, bars: bool = True) -> Iterator[tuple["Watch", "Parts"]]:
    """Gives the Watch for `count` long calls in a row, with a bar for the whole."""
    from comporta.api.runs import Watch

    spare_pandas()
    with ExitStack() as stack:
        shown = _Bars(call, stack, count) if bars and sys.stderr.isatty() else None
        watch = Watch(shown.show) if shown else Watch()
        stack.enter_context(_signals_cancel(watch.cancellation))
        yield watch, Parts(call.remarks, shown)


@dataclass(frozen=True)
class Parts:
    """Reports the parts of a long call, above its bars if it has any."""

    out: Terminal
    bars: "_Bars | None"

    def begin(self, place: int, title: str, figures: str) -> None:
        if self.bars:
            self.bars.begin(place, title, figures)

    def line(self, text: str, style: str) -> None:
        if self.bars and self.out.file.isatty():
            self.bars.display.console.print(printable(text), style=style, soft_wrap=True)
        else:
            self.out.line(text, style)
            self.out.file.flush()


@contextmanager
def _signals_cancel(cancellation: "Cancellation") -> Iterator[None]:
    def cancel(number: int, _frame: FrameType | None) -> None:
        # A second one ends the process, which is safe at any moment.
        signal.signal(number, signal.SIG_DFL)
        cancellation.cancel()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, cancel) for number in numbers}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class _Bars:
    """One bar for the step, and one for each node that has given rows. With `parts`, one for those first."""

    def __init__(self, call: Call, stack: ExitStack, parts: int) -> None:
        from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
        from rich.progress import Progress as Display

        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[figures]}", markup=False),
        )
        self.display = stack.enter_context(Display(*columns, console=call.err.console, transient=True))
        self._whole = self.display.add_task("", total=parts, visible=False, figures="")
        self._step = self.display.add_task(_("Reading"), total=None, figures="")
        self._nodes: dict[str, TaskID] = {}

    def begin(self, place: int, title: str, figures: str) -> None:
        self.display.update(self._whole, description=title, completed=place - 1, visible=True, figures=figures)
        self.display.reset(self._step, description=_("Reading"), figures="")
        while self._nodes:
            self.display.remove_task(self._nodes.popitem()[1])

    def show(self, progress: "Progress") -> None:
        steps = {"waiting": _("Waiting for other work"), "reading": _("Reading"), "writing": _("Writing")}
        self.display.update(self._step, description=steps[progress.step])
        if progress.node is None:
            return
        if progress.node not in self._nodes:
            self._nodes[progress.node] = self.display.add_task(f"  {printable(progress.node)}", total=None, figures="")
        speed = round(progress.rows / max(self.display.tasks[self._step].elapsed or 0, 0.001))
        self.display.update(
            self._nodes[progress.node],
            completed=progress.rows,
            total=max(progress.expected, progress.rows + 1) if progress.expected else None,
            figures=_("{rows}, {speed} rows/s", rows=rows(progress.rows), speed=number(speed)),
        )
