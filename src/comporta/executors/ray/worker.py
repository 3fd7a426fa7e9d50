"""A slice, on a node of the cluster."""

import pickle
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from comporta.api.cancellation import Cancellation
from comporta.api.executors import SliceContext
from comporta.columnar.startup import spare_pandas
from comporta.model.errors import ComportaError, explain
from comporta.model.i18n import choose_language, speaking

_PROGRESS_SECONDS = 0.25
_STOP_SECONDS = 5.0


def working(work: bytes, item: bytes, language: str) -> Iterator[tuple[str, Any]]:
    """Gives the rows so far, then the result or the error. An error is given, not raised, or Ray would log it."""
    stop, rows, ended, outcome = Cancellation(), [0], threading.Event(), list[tuple[str, Any]]()

    def run() -> None:
        choose_language(language)
        with speaking(language):
            try:
                spare_pandas()
                with tempfile.TemporaryDirectory(prefix="comporta-slice-", ignore_cleanup_errors=True) as scratch:
                    context = SliceContext(Path(scratch), stop, partial(rows.__setitem__, 0))
                    outcome.append(("done", pickle.dumps(pickle.loads(work)(pickle.loads(item), context))))
            except BaseException as error:
                outcome.append(("failed", _pickled(error)))
            finally:
                ended.set()

    # Ray's cancel is a SIGINT, which a node ignores if a script started it with &.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        # The cancel is raised in this thread, which a database's driver would keep from hearing it.
        threading.Thread(target=run, name="slice", daemon=True).start()
        told, over = 0, False
        while not over:
            over = ended.wait(_PROGRESS_SECONDS)
            if rows[0] != told:
                yield "rows", (told := rows[0])
    finally:
        stop.cancel()
        ended.wait(_STOP_SECONDS)
    yield outcome[0]


def _pickled(error: BaseException) -> bytes:
    """Pickles the error as itself if it survives that, or else as a ComportaError with its words."""
    with suppress(Exception):
        if isinstance(error, Exception) and str(pickle.loads(pickled := pickle.dumps(error))) == str(error):
            return pickled
    worded = explain(error)
    return pickle.dumps(ComportaError(worded.cause, worded.advice))
