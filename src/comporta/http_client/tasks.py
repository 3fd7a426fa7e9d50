"""Requests run as asyncio tasks, which a deadline or a cancel can stop at any point, unlike threads."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from comporta.api.cancellation import POLL_SECONDS, Cancellation

T = TypeVar("T")
_GRACE_SECONDS = 2


def complete(work: Callable[[], Coroutine[Any, Any, T]], cancellation: Cancellation) -> T:
    """Runs async work to its end on a new thread, since the caller's may have a loop already, as a notebook's has."""
    left, stopped = threading.Event(), threading.Event()

    async def watched() -> T:
        task = asyncio.create_task(work())
        while not task.done():
            await asyncio.wait([task], timeout=POLL_SECONDS)
            if left.is_set():
                task.cancel()
        stopped.set()
        return task.result()

    cancellation.check()
    try:
        return cancellation.wait_for(lambda: asyncio.run(watched()))
    except BaseException:
        # The caller is about to close what the work uses.
        left.set()
        stopped.wait(_GRACE_SECONDS)
        raise


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int, drain: bool = False) -> None:
    """Works on several items at once, until one fails. With `drain`, those that have begun may then finish."""
    waiting = iter(items)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            for item in waiting:
                if failures:
                    return
                await work(item)
        except Exception as error:
            failures.append(error)
            for other in () if drain else workers:
                other.cancel()

    workers = [asyncio.create_task(worker()) for _worker in range(at_once)]
    await asyncio.gather(*workers, return_exceptions=True)
    if failures:
        raise failures[0]
