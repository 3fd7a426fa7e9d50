"""What a child process prints, on its way to the run's log."""

import threading
from collections.abc import Callable
from io import BufferedIOBase

from comporta.model.i18n import _, number

MAX_BYTES = 1_000_000


class Printed:
    """One thread drains the pipe, so that the child never waits. Another hands whole lines to the log, in batches."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._waiting = b""
        self._total = 0

    def drain(self, pipe: BufferedIOBase) -> None:
        with pipe:
            while chunk := pipe.read1():
                with self._lock:
                    self._waiting += chunk[: max(MAX_BYTES - self._total, 0)]
                    self._total += len(chunk)

    def flush(self) -> None:
        # Half a line waits for its end: half a secret could not be masked.
        with self._lock:
            lines, _newline, self._waiting = self._waiting.rpartition(b"\n")
        self._say(lines)

    def finish(self) -> None:
        self._say(self._waiting)
        if self._total > MAX_BYTES:
            self._log(
                _(
                    "The script printed {total} bytes. The log keeps the first {limit}.",
                    total=number(self._total),
                    limit=number(MAX_BYTES),
                )
            )

    def _say(self, printed: bytes) -> None:
        if text := printed.decode(errors="replace").replace("\r\n", "\n").replace("\0", "\ufffd").rstrip():
            self._log(text)
