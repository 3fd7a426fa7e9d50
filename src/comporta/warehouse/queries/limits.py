"""A query's time and memory, and how many run at once."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.columnar.duck import memory_limit
from comporta.columnar.runtime import Runtime
from comporta.model.errors import CancelledError, RefusedError, UsageError
from comporta.model.i18n import _

_TIMEOUT = "COMPORTA_SQL_TIMEOUT"


def sql_timeout() -> int:
    """How many seconds a query may take."""
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text := os.environ.get(_TIMEOUT, "300").strip()):
        raise UsageError(
            _("{name} is {text}.", name=_TIMEOUT, text=text), _("Set it to a number of seconds, such as 300.")
        )
    return int(text)


def sql_workers() -> int:
    """How many of users' queries a server runs at once. Those of flows go by it too."""
    name = "COMPORTA_SQL_WORKERS"
    if not re.fullmatch(r"[2-9]|[1-9][0-9]", text := os.environ.get(name, "3").strip()):
        raise UsageError(_("{name} is {text}.", name=name, text=text), _("Set it to a number from 2 to 99."))
    return int(text)


def timed_out(seconds: int) -> RefusedError:
    return RefusedError(
        _("the query was stopped after {seconds} s.", seconds=seconds),
        _("Make it lighter, or raise {name} where the tenant runs.", name=_TIMEOUT),
    )


def worker_megabytes() -> int:
    """DuckDB's own limit, which it oversteps, and room for Python, the libraries and the rows being read."""
    return memory_limit() * 5 // 4 + 300


def too_large() -> RefusedError:
    return RefusedError(
        _("the query does not fit in {limit} MB of memory.", limit=memory_limit()),
        _("Make it lighter, or raise {name} where the tenant runs.", name="COMPORTA_MEMORY_LIMIT"),
    )


@contextmanager
def time_limited(seconds: int | None, runtime: Runtime) -> Iterator[Runtime]:
    """A runtime whose work is also stopped after so long."""
    if seconds is None:
        yield runtime
        return
    own, ended = Cancellation(), threading.Event()

    def stop_when_due() -> None:
        # Again and again: DuckDB forgets an interruption that comes between two statements.
        pause: float = seconds
        while not ended.wait(pause):
            own.cancel()
            pause = POLL_SECONDS

    threading.Thread(target=stop_when_due, daemon=True).start()
    try:
        with runtime.cancellation.interrupting(own.cancel):
            yield replace(runtime, cancellation=own)
    except CancelledError:
        runtime.cancellation.check()
        raise timed_out(seconds) from None
    finally:
        ended.set()
