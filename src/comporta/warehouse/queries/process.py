"""A query worker as the server holds it: it sends a query, watches the process, and reads the reply."""

import os
import shutil
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import psutil
import pyarrow as pa

from comporta.api.cancellation import Cancellation
from comporta.columnar.json_rows import row_too_large
from comporta.columnar.stream import Stream
from comporta.columnar.wire import received
from comporta.model import environment
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.i18n import _, language
from comporta.warehouse.queries.limits import timed_out, too_large, worker_megabytes
from comporta.warehouse.queries.protocol import LENGTH, STOP, Request, Setup
from comporta.warehouse.queries.query import Query

_WORN_MB = 220
"""One that keeps more after a query is replaced."""
_WATCH_SECONDS = 0.02
_GRACE_SECONDS = 0.5
# Arrow's and glibc's allocators would otherwise reserve memory far ahead of its use, and keep it.
_THRIFTY = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "2"}


def _environment(setup: Setup) -> dict[str, str]:
    names = ["COMPORTA_MEMORY_LIMIT"]
    if setup.on_s3:
        names += ["HOME", "USERPROFILE", *(name for name in os.environ if name.upper().startswith("AWS_"))]
    return environment.plumbing(os.environ) | environment.named(os.environ, names) | _THRIFTY


class Worker:
    def __init__(self, setup: Setup) -> None:
        self.setup, self._spill = setup, Path(setup.scratch) / uuid.uuid4().hex
        self._spill.parent.mkdir(parents=True, exist_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "comporta.warehouse.queries.worker", self._spill.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(setup),
        )
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._watched = psutil.Process(self._process.pid)
        self._verdict: ComportaError | None = None
        """Why the query was stopped."""
        self._sent = self._answered = False
        self._write(setup.model_dump_json().encode() + b"\n")

    @property
    def is_fit(self) -> bool:
        """For another query."""
        with suppress(psutil.Error):
            # One that was killed shows as a zombie before it can be waited for.
            alive = self._process.poll() is None and self._watched.status() != psutil.STATUS_ZOMBIE
            return alive and self._megabytes() < _WORN_MB
        return False

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._spill, ignore_errors=True)

    @contextmanager
    def run(self, query: Query, cancellation: Cancellation, seconds: int, row_bytes: int) -> Iterator[Stream]:
        """The worker is as far ahead of the stream's reader as a pipe holds. `seconds` are for both."""
        self._verdict, self._sent, self._answered = None, False, False
        left, over = threading.Event(), threading.Event()
        # Worded here, in the caller's language.
        verdicts = timed_out(seconds), too_large(), CancelledError()
        watch = threading.Thread(target=self._watch, args=[cancellation, seconds, left, over, verdicts], daemon=True)
        watch.start()
        frames = self._frames(row_bytes)
        try:
            self._write(Request(query=query.model_dump_json(), language=language()).model_dump_json().encode() + b"\n")
            self._sent = True
            stream = received(frames)
            if not stream.schema.names:
                deque(stream.batches, maxlen=0)
            yield Stream(stream.schema, map(_validated, stream.batches))
        except CancelledError:
            raise self._verdict or CancelledError() from None
        finally:
            left.set()
            with suppress(ComportaError):
                deque(frames, maxlen=0)
            over.set()
            watch.join()
            if not self._answered:
                self.close()

    def _write(self, data: bytes) -> None:
        # If it has died, reading its reply says so.
        with suppress(OSError):
            self._requests.write(data)
            self._requests.flush()

    def _frames(self, most: int) -> Iterator[bytes]:
        while size := LENGTH.unpack(self._read(LENGTH.size))[0]:
            if size > most:
                raise row_too_large(most)
            yield self._read(size)
        self._answered = True

    def _read(self, size: int) -> bytes:
        if len(data := self._replies.read(size)) < size:
            raise self._verdict or ComportaError(
                _("the process that ran the query ended, most likely for lack of memory."),
                _("Try again, or make the query lighter."),
            )
        return data

    def _watch(
        self,
        cancellation: Cancellation,
        seconds: int,
        left: threading.Event,
        over: threading.Event,
        verdicts: tuple[ComportaError, ComportaError, ComportaError],
    ) -> None:
        """A query that is to end is asked to, and its process is killed if it does not."""
        late, large, cancelled = verdicts
        due, kill_at, most = time.monotonic() + seconds, float("inf"), worker_megabytes()
        while not over.wait(_WATCH_SECONDS):
            now = time.monotonic()
            if self._megabytes() > most:
                self._verdict, kill_at = self._verdict or large, now
            elif not self._verdict and (now > due or cancellation.requested or left.is_set()):
                self._verdict, kill_at = late if now > due else cancelled, now + _GRACE_SECONDS
            if now >= kill_at:
                self._process.kill()
                return
            if self._verdict and self._sent:
                # Again and again: DuckDB forgets an interruption that comes between two statements.
                self._write(STOP)

    def _megabytes(self) -> int:
        try:
            # On Windows, a virtual environment's Python only starts the real one.
            processes = [self._watched, *(self._watched.children() if os.name == "nt" else ())]
            return sum(int(each.memory_info().rss) for each in processes) >> 20
        except psutil.Error:
            return 0


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Arrow trusts the offsets in what it reads, and the server does not trust a process that ran a user's SQL."""
    batch.validate(full=True)
    return batch
