"""A server's query workers. They start when first needed, stay warm, and end with the server."""

import atexit
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from threading import Event, Lock, Thread
from typing import IO, cast

import psutil

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.places import Places
from comporta.columnar.duck import memory_limit
from comporta.columnar.json_rows import ROW_BYTES, row_too_large
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, drain, watched
from comporta.columnar.wire import received
from comporta.model import environment
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.i18n import _, language
from comporta.model.values import digest
from comporta.sandbox.groups import own_group
from comporta.sandbox.reach import resolved
from comporta.warehouse.queries.askers import Asker
from comporta.warehouse.queries.limits import sql_timeout, sql_workers, timed_out, too_large, worker_megabytes
from comporta.warehouse.queries.protocol import BATCH_BYTES, LENGTH, STOP, Query, QueryTable, Request, Setup
from comporta.warehouse.vectors import stored_paths

_WORN_MB = 220
"""One that keeps more after a query is replaced."""
_WATCH_SECONDS = 0.02
_GRACE_SECONDS = 0.5
# Arrow's and glibc's allocators would otherwise reserve memory far ahead of its use, and keep it. Without glibc's
# setting, a worker keeps 8% more after a query (159 MB against 147, on two cores); its peak is the same.
_THRIFTY = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "2"}
LONG_ROW_BYTES = 64 << 20
_IDLE_SECONDS = 300
_STALE_SECONDS = 86_400


def _environment(setup: Setup) -> dict[str, str]:
    names = ["COMPORTA_MEMORY_LIMIT"]
    if setup.on_s3:
        names += ["HOME", "USERPROFILE", *(name for name in os.environ if name.upper().startswith("AWS_"))]
    return environment.plumbing(os.environ) | environment.named(os.environ, names) | _THRIFTY


class Worker:
    """One worker as the server holds it: it sends a query, watches the process, and reads the reply."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self._spill = setup, Path(setup.scratch) / uuid.uuid4().hex
        self._spill.parent.mkdir(parents=True, exist_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "comporta.warehouse.queries.worker", self._spill.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(setup),
            **own_group(),
        )
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        if sys.platform == "linux":
            import fcntl

            # A frame then crosses in one step, and the worker makes the next meanwhile.
            with suppress(OSError):
                fcntl.fcntl(self._replies, fcntl.F_SETPIPE_SZ, BATCH_BYTES)
        self._watched = psutil.Process(self._process.pid)
        self._verdict: ComportaError | None = None
        """Why the query was stopped."""
        self._sent = self._answered = False
        self.for_load = False
        """Its last query was a load's."""
        self.due = 0.0
        """When the query's time is up."""
        self._write(setup.model_dump_json().encode() + b"\n")

    @property
    def is_fit(self) -> bool:
        """Whether it can take another query."""
        with suppress(psutil.Error):
            # One that was killed shows as a zombie before it can be waited for.
            alive = self._process.poll() is None and self._watched.status() != psutil.STATUS_ZOMBIE
            # A session that is kept also keeps some memory, which its next plan uses.
            return alive and self._megabytes() < _WORN_MB + self.setup.for_plans * memory_limit() // 2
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
        request = Request(query=query, language=language()).model_dump_json().encode() + b"\n"
        self.start_clock(seconds)
        with self.exchange(request, cancellation, seconds, row_bytes) as frames:
            stream = received(frames)
            if not stream.schema.names:
                drain(stream)
            # Arrow trusts the offsets in what it reads, and the server does not trust a process that ran a user's SQL.
            yield watched(stream, lambda batch: batch.validate(full=True))

    def start_clock(self, seconds: float) -> None:
        self.due = time.monotonic() + seconds

    @property
    def is_stopped(self) -> bool:
        """Whether its query was told to end. A CancelledError inside `exchange` then becomes the reason."""
        return self._verdict is not None

    @contextmanager
    def exchange(
        self, request: bytes, cancellation: Cancellation, seconds: float, row_bytes: int
    ) -> Iterator[Iterator[bytes]]:
        """Sends a line, and gives the frames of the reply. When `due`, it fails with an error that names `seconds`."""
        self._verdict, self._sent, self._answered = None, False, False
        left, over = Event(), Event()
        # In this context, so that it words its errors in the caller's language.
        arguments = [self._watch, cancellation, seconds, worker_megabytes(), left, over]
        watch = Thread(target=copy_context().run, args=arguments, daemon=True)
        watch.start()
        frames = self._frames(row_bytes)
        try:
            self._write(request)
            self._sent = True
            yield frames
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

    def _watch(self, cancellation: Cancellation, seconds: float, megabytes: int, left: Event, over: Event) -> None:
        """A query that is to end is asked to, and its process is killed if it does not."""
        kill_at = float("inf")
        while not over.wait(_WATCH_SECONDS):
            now, due = time.monotonic(), self.due
            if self._megabytes() > megabytes:
                self._verdict, kill_at = self._verdict or too_large(), now
            elif not self._verdict and (now > due or cancellation.requested or left.is_set()):
                self._verdict, kill_at = timed_out(seconds) if now > due else CancelledError(), now + _GRACE_SECONDS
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


class _Pool:
    def __init__(self) -> None:
        count = sql_workers()
        self.places = {"load": Places(count + 2, count + 1), "check": Places(count), "preview": Places(2)}
        """Shared by tenant. A user's query comes with one of `count` more, for which its request has waited."""
        self.places |= {"plan": Places(count), "quick": Places(2)}
        """The endpoint's, shared by user."""
        self.size = count + sum(each.count for each in self.places.values())
        self._idle: dict[Worker, float] = {}
        """Since when, the oldest first."""
        self._busy, self._lock = 0, Lock()
        Thread(target=self._shrink, daemon=True).start()
        atexit.register(self._close)

    @contextmanager
    def worker(self, setup: Setup, for_load: bool = False) -> Iterator[Worker]:
        """Lends a warm or a new worker to a caller that holds a place."""
        with self._lock:
            for each in [each for each in self._idle if not each.is_fit]:
                self._retire(each)
            worker = next((each for each in reversed(self._idle) if each.setup == setup), None)
            if worker:
                del self._idle[worker]
            else:
                # Or the loads of many tenants would fill the pool, and drive out the workers that people wait for.
                if for_load and (left := next((each for each in self._idle if each.for_load), None)):
                    self._retire(left)
                elif self._idle and len(self._idle) + self._busy >= self.size:
                    self._retire(next(iter(self._idle)))
                _clear_stale(Path(setup.scratch))
                worker = Worker(setup)
            self._busy, worker.for_load = self._busy + 1, for_load
        try:
            yield worker
        finally:
            self._put_back(worker)

    def _put_back(self, worker: Worker) -> None:
        if not (fit := worker.is_fit):
            worker.close()
        with self._lock:
            self._busy -= 1
            if fit:
                self._idle[worker] = time.monotonic()
            elif all(each.setup != worker.setup for each in self._idle):
                # So that the next query finds a warm one. If it cannot start, that query will say why.
                with suppress(OSError):
                    self._idle[Worker(worker.setup)] = time.monotonic()

    def _shrink(self) -> None:
        """Ends the workers that have long been idle, but for the one that was used last."""
        while True:
            time.sleep(_IDLE_SECONDS / 5)
            with self._lock:
                for worker, since in list(self._idle.items())[:-1]:
                    if time.monotonic() - since > _IDLE_SECONDS:
                        self._retire(worker)

    def _close(self) -> None:
        with self._lock:
            for worker in list(self._idle):
                self._retire(worker)

    def _retire(self, worker: Worker) -> None:
        del self._idle[worker]
        worker.close()


_pool, _starting = cache(_Pool), Lock()


def shared_pool() -> _Pool:
    with _starting:
        return _pool()


@contextmanager
def run_in_worker(query: Query, asker: Asker, runtime: Runtime) -> Iterator[Stream]:
    """The rows come as they are read. Leaving early stops the query, and so does the runtime's cancellation."""
    pool = shared_pool()
    with ExitStack() as held:
        if asker != "user":
            ticket = held.enter_context(pool.places[asker].ticket(runtime.served))
            while not wait([ticket], POLL_SECONDS).done:
                runtime.cancellation.check()
        worker = held.enter_context(pool.worker(setup_for(query.tables, runtime, pool.size), asker == "load"))
        row_bytes = ROW_BYTES if asker == "user" else LONG_ROW_BYTES
        yield held.enter_context(worker.run(query, runtime.cancellation, sql_timeout(), row_bytes))


def _paths(tables: dict[str, QueryTable]) -> Iterator[str]:
    for table in tables.values():
        yield from (stored for path in table.paths for stored in stored_paths(path))
        yield from _paths(table.uses)


def setup_for(tables: dict[str, QueryTable], runtime: Runtime, at_once: int, for_plans: bool = False) -> Setup:
    warehouse, work = runtime.served or "", runtime.scratch.parent
    folders: set[Path] = set()
    if not warehouse.startswith("s3://") and (root := resolved(warehouse)).exists():
        # A table's folder may be a link to another disk.
        used = map(resolved, {path.rpartition("/")[0] for path in _paths(tables)})
        folders = {root, *(each for each in used if not each.is_relative_to(root))}
    return Setup(
        warehouse=warehouse,
        readable={str(each): each.stat().st_ino for each in folders},
        site=str(resolved(work.parent)),
        scratch=str(resolved(work) / "queries" / digest(warehouse)),
        zone=runtime.zone.key,
        at_once=at_once,
        for_plans=for_plans,
    )


def _clear_stale(scratch: Path) -> None:
    """Deletes what a power cut left of a query that was spilling."""
    for folder in scratch.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _STALE_SECONDS + sql_timeout():
                shutil.rmtree(folder)
