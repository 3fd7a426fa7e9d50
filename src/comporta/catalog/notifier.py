"""Wakes the threads of this process that wait for a change in the catalog. Other processes' changes are polled for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

RUNS = "runs"
"""A run was queued, cancelled or closed."""


class Notifier:
    def __init__(self) -> None:
        self._listeners: dict[object, tuple[str, Callable[[], object]]] = {}

    def notify(self, topic: str) -> None:
        for heard, wake in self._listeners.copy().values():
            if heard == topic:
                wake()

    @contextmanager
    def waking(self, topic: str, wake: Callable[[], object]) -> Iterator[None]:
        self._listeners[key := object()] = (topic, wake)
        try:
            yield
        finally:
            del self._listeners[key]

    @contextmanager
    def listening(self, topic: str) -> Iterator[Callable[[float], None]]:
        """Gives a wait, of at most some seconds, that misses no notice since the wait before."""
        notified = threading.Event()

        def wait(seconds: float) -> None:
            notified.wait(seconds)
            notified.clear()

        with self.waking(topic, notified.set):
            yield wait
