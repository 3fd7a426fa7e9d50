"""The scheduler."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from comporta.catalog.bell import RUNS
from comporta.server.services import repeating
from comporta.tenant.estate import Estate
from comporta.tenant.estates import Estates
from comporta.tenant.schedules.notices import stalled
from comporta.tenant.schedules.polling import Poller
from comporta.tenant.schedules.reconciler import Reconciler
from comporta.tenant.schedules.scheduler import advance_ready, fire_due


@contextmanager
def scheduling(estates: Estates) -> Iterator[None]:
    """Firing and advancing have a thread each, so that starting a thousand firings makes no other one late."""
    poller, reconciler = Poller(), Reconciler()

    def fire(estate: Estate) -> None:
        fire_due(estate, now := datetime.now(UTC))
        poller.step(estate, now)

    def advance(estate: Estate) -> None:
        advance_ready(estate, datetime.now(UTC))

    def tell(estate: Estate) -> None:
        stalled(estate, datetime.now(UTC))

    def reconcile(estate: Estate) -> None:
        reconciler.step(estate, datetime.now(UTC))

    with ExitStack() as parts:
        parts.callback(poller.stop)
        parts.enter_context(repeating(estates, advance, 0.25, RUNS))
        parts.enter_context(repeating(estates, fire, 0.2))
        parts.enter_context(repeating(estates, tell, 60))
        parts.enter_context(repeating(estates, reconcile, 3))
        yield
