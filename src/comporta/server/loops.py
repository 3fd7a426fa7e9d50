"""A loop on a thread of its own, which takes a step for each tenant."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from comporta.model.errors import ComportaError
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates

log = logging.getLogger("comporta.server")

STALLED_AFTER = 120
"""Seconds by which a loop may be late."""

_expected: dict[threading.Thread, tuple[TenantStates, float]] = {}
"""By when each loop will have taken its next step."""


def stalled(tenants: TenantStates) -> list[str]:
    """The loops that hang in a step, or have died."""
    overdue = time.monotonic() - STALLED_AFTER
    return [thread.name for thread, (own, by) in _expected.copy().items() if own is tenants and by < overdue]


@contextmanager
def repeating(
    tenants: TenantStates, step: Callable[[TenantState], object], seconds: float, topic: str | None = None
) -> Iterator[None]:
    """Takes the step for each tenant every so many seconds, and when the topic is notified.

    A step that fails is logged and stops nothing: the catalog may be back the next time.
    """
    stopping, name = threading.Event(), getattr(step, "__qualname__", str(step))
    topic = topic or f"stop {id(stopping)}"
    said: dict[int | None, str] = {}

    @contextmanager
    def logged(tenant: int | None) -> Iterator[None]:
        try:
            yield
            said.pop(tenant, None)
        except Exception as error:
            if said.get(tenant) != str(error):
                log.error("%s: %s", name, error, exc_info=not isinstance(error, ComportaError))
            said[tenant] = str(error)

    def expect(within: float) -> None:
        if not stopping.is_set():
            _expected[thread] = tenants, time.monotonic() + within

    def loop() -> None:
        with tenants.site.notifier.listening(topic) as wait:
            while not stopping.is_set():
                with logged(None):
                    for id, state in tenants.all().items():
                        expect(0)
                        with logged(id):
                            step(state)
                expect(seconds)
                wait(seconds)
                expect(0)

    thread = threading.Thread(target=loop, name=name, daemon=True)
    expect(0)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        tenants.site.notifier.notify(topic)
        thread.join(30)
        del _expected[thread]
