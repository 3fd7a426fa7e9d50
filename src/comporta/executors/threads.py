"""Runs slices on threads of this process."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.executors import SliceContext
from comporta.model.errors import CancelledError

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 4
"""Each holds a few blocks and a file's rows in memory."""


class Threads:
    remote = False

    def most_at_once(self) -> int:
        return min(max(os.cpu_count() or 1, 2), _MOST_THREADS)

    def map(
        self, work: Callable[[T, SliceContext], R], items: Sequence[T], at_once: int, context: SliceContext
    ) -> list[R]:
        stop, rows = Cancellation(), [0] * len(items)

        def one(place: int) -> R:
            stop.check()
            return work(items[place], SliceContext(context.scratch, stop, partial(rows.__setitem__, place)))

        with context.cancellation.interrupting(stop.cancel), ThreadPoolExecutor(at_once) as pool:
            futures = [pool.submit(copy_context().run, one, place) for place in range(len(items))]
            try:
                while True:
                    done, waiting = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                    errors = [error for future in futures if future in done and (error := future.exception())]
                    if errors:
                        raise CancelledError if context.cancellation.requested else errors[0]
                    context.progress(sum(rows))
                    if not waiting:
                        return [future.result() for future in futures]
            finally:
                stop.cancel()
