"""Asking running work to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

from comporta.model.errors import CancelledError

T = TypeVar("T")
POLL_SECONDS = 0.1


class Cancellation:
    """A request to stop that work can check or wait on. `cancel` takes no lock, so a signal handler may call it."""

    def __init__(self) -> None:
        self.requested = False
        self._interrupts: list[Callable[[], object]] = []

    def cancel(self) -> None:
        self.requested = True
        for interrupt in list(self._interrupts):
            # The work may have just closed what this would interrupt.
            with suppress(Exception):
                interrupt()

    def check(self) -> None:
        if self.requested:
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.requested and (left := until - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
        self.check()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """While inside, a cancel also calls `interrupt`."""
        self._interrupts.append(interrupt)
        try:
            self.check()
            yield
        finally:
            self._interrupts.remove(interrupt)

    def wait_for(self, call: Callable[[], T]) -> T:
        """Make a call that cannot be interrupted, and walk away from it on a cancel."""
        outcome = on_a_thread(call)
        while not wait([outcome], timeout=POLL_SECONDS).done:
            self.check()
        return outcome.result()


def on_a_thread(call: Callable[[], T]) -> Future[T]:
    """Starts a call on a daemon thread, which unlike a pool's does not hold up the program's exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome
