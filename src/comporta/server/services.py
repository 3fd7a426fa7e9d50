"""The work that goes on behind the API, each kind on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from comporta.model.errors import ComportaError
from comporta.tenant.estate import Estate
from comporta.tenant.estates import Estates

log = logging.getLogger("comporta.server")


@contextmanager
def repeating(
    estates: Estates, step: Callable[[Estate], object], seconds: float, topic: str | None = None
) -> Iterator[None]:
    """Takes the step for each tenant every so many seconds, and when the bell rings for the topic.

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

    def loop() -> None:
        with estates.site.bell.listening(topic) as wait:
            while not stopping.is_set():
                with logged(None):
                    for id, estate in estates.all().items():
                        with logged(id):
                            step(estate)
                wait(seconds)

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        estates.site.bell.ring(topic)
        thread.join(30)
