"""Notices a call into DuckDB that takes far more memory than its limit, as one huge list or text does.

DuckDB neither counts such a value nor can be interrupted while it makes it, so only the process's end stops it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_WATCH_SECONDS = 0.02
is_watched = threading.Event()


@dataclass(eq=False)
class _Call:
    megabytes: int | None = None
    """The process's memory when the call was first seen."""


_calls: set[_Call] = set()


@contextmanager
def watched_call() -> Iterator[None]:
    _calls.add(call := _Call())
    try:
        yield
    finally:
        _calls.discard(call)


def watch(most: int, stop: Callable[[], None]) -> None:
    """From now on, calls `stop` if the process grows by `most` megabytes within one call."""
    import psutil

    def look() -> None:
        process = psutil.Process()
        while True:
            time.sleep(_WATCH_SECONDS)
            for call in (calls := _calls.copy()):
                now = process.memory_info().rss >> 20
                call.megabytes = call.megabytes or now
                if now - call.megabytes > most * len(calls):
                    stop()

    is_watched.set()
    threading.Thread(target=look, daemon=True).start()
