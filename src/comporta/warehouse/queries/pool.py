"""A server's query workers. They start when first needed, stay warm, and end with the server."""

import atexit
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from comporta.api.cancellation import POLL_SECONDS
from comporta.api.places import Places
from comporta.columnar.json_rows import ROW_BYTES
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.values import digest
from comporta.sandbox.reach import resolved
from comporta.warehouse.queries.askers import Asker
from comporta.warehouse.queries.limits import sql_timeout, sql_workers
from comporta.warehouse.queries.process import Worker
from comporta.warehouse.queries.protocol import Setup
from comporta.warehouse.queries.query import Query

_FLOWS_ROW_BYTES = 64 << 20
_IDLE_SECONDS = 300
_STALE_SECONDS = 86_400


class _Pool:
    def __init__(self) -> None:
        count = sql_workers()
        self.places = {"load": Places(count + 2, count + 1), "check": Places(count), "preview": Places(2)}
        """Shared by tenant. A user's query comes with one of `count` more, for which its request has waited."""
        self.size = count + sum(each.count for each in self.places.values())
        self._idle: dict[Worker, float] = {}
        """Since when, the oldest first."""
        self._busy, self._lock = 0, threading.Lock()
        threading.Thread(target=self._shrink, daemon=True).start()
        atexit.register(self._close)

    @contextmanager
    def worker(self, setup: Setup) -> Iterator[Worker]:
        """For one who holds a place."""
        with self._lock:
            for each in [each for each in self._idle if not each.is_fit]:
                self._retire(each)
            worker = next((each for each in reversed(self._idle) if each.setup == setup), None)
            if worker:
                del self._idle[worker]
            else:
                if self._idle and len(self._idle) + self._busy >= self.size:
                    self._retire(next(iter(self._idle)))
                _clear_stale(Path(setup.scratch))
                worker = Worker(setup)
            self._busy += 1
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
        """Down to the one that was used last."""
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


_pool, _starting = cache(_Pool), threading.Lock()


@contextmanager
def run_in_worker(query: Query, asker: Asker, runtime: Runtime) -> Iterator[Stream]:
    """The rows come as they are read. Leaving early stops the query, and so does the runtime's cancellation."""
    with _starting:
        pool = _pool()
    with ExitStack() as held:
        if asker != "user":
            ticket = held.enter_context(pool.places[asker].ticket(runtime.served))
            while not wait([ticket], POLL_SECONDS).done:
                runtime.cancellation.check()
        worker = held.enter_context(pool.worker(_setup(query, runtime, pool.size)))
        row_bytes = ROW_BYTES if asker == "user" else _FLOWS_ROW_BYTES
        yield held.enter_context(worker.run(query, runtime.cancellation, sql_timeout(), row_bytes))


def _setup(query: Query, runtime: Runtime, at_once: int) -> Setup:
    warehouse, work = runtime.served or "", runtime.scratch.parent
    folders: set[Path] = set()
    if not warehouse.startswith("s3://") and (root := resolved(warehouse)).exists():
        # A table's folder may be a link to another disk.
        used = map(resolved, {path.rpartition("/")[0] for table in query.tables.values() for path in table.paths})
        folders = {root, *(each for each in used if not each.is_relative_to(root))}
    return Setup(
        warehouse=warehouse,
        readable={str(each): each.stat().st_ino for each in folders},
        site=str(resolved(work.parent)),
        scratch=str(resolved(work) / "queries" / digest(warehouse)),
        zone=runtime.zone.key,
        at_once=at_once,
    )


def _clear_stale(scratch: Path) -> None:
    """What a power cut left of a query that was spilling."""
    for folder in scratch.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _STALE_SECONDS + sql_timeout():
                shutil.rmtree(folder)
