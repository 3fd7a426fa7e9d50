"""Runs the loops that fire schedules, advance their firings and start reconciles."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from comporta.catalog.notifier import RUNS
from comporta.server.services import repeating
from comporta.tenant.schedules.notices import stalled
from comporta.tenant.schedules.poller import Poller
from comporta.tenant.schedules.reconciler import Reconciler
from comporta.tenant.schedules.scheduler import advance_ready, fire_due
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates


@contextmanager
def scheduling(tenants: TenantStates) -> Iterator[None]:
    """Gives each loop a thread, so that starting a thousand firings makes no other one late."""
    poller, reconciler = Poller(), Reconciler()

    def fire(tenant: TenantState) -> None:
        fire_due(tenant, now := datetime.now(UTC))
        poller.step(tenant, now)

    def advance(tenant: TenantState) -> None:
        advance_ready(tenant, datetime.now(UTC))

    def tell(tenant: TenantState) -> None:
        stalled(tenant, datetime.now(UTC))

    def reconcile(tenant: TenantState) -> None:
        reconciler.step(tenant, datetime.now(UTC))

    with ExitStack() as parts:
        parts.callback(poller.stop)
        parts.enter_context(repeating(tenants, advance, 0.25, RUNS))
        parts.enter_context(repeating(tenants, fire, 0.2))
        parts.enter_context(repeating(tenants, tell, 60))
        parts.enter_context(repeating(tenants, reconcile, 3))
        yield
