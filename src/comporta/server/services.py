"""The work that goes on behind the API, each kind in a loop on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import wraps

from comporta.catalog.alerts import ALERTS
from comporta.catalog.notifier import RUNS
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.resources import Schedule
from comporta.tenant.alerts.announce import outbox_of
from comporta.tenant.alerts.delivery import Courier
from comporta.tenant.alerts.mail import URL_VARIABLE, mail_server
from comporta.tenant.alerts.silence import Listener, quiet_after
from comporta.tenant.files.operations import delete_unneeded, max_bytes
from comporta.tenant.runs.queue import QueueWorker
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.schedules import notices
from comporta.tenant.schedules.clocks import fire_due
from comporta.tenant.schedules.poller import Poller
from comporta.tenant.schedules.reconciler import Reconciler
from comporta.tenant.schedules.steps import advance_ready
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates

log = logging.getLogger("comporta.server")

_SAMPLES_KEPT, _ALERTS_KEPT = timedelta(days=1), timedelta(days=90)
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


@contextmanager
def background_work(tenants: TenantStates) -> Iterator[None]:
    """Runs the queue, the alerts and the schedules, and stops them in the reverse order."""
    worker, courier, poller, reconciler = QueueWorker(), Courier(), Poller(), Reconciler()

    def fire(tenant: TenantState, now: datetime) -> None:
        fire_due(tenant, now)
        poller.step(tenant, now)

    with ExitStack() as loops:
        start = loops.enter_context
        loops.callback(worker.stop)
        start(repeating(tenants, close_killed_runs, 1))
        start(repeating(tenants, _forget_old_rows, 3600))
        start(repeating(tenants, delete_unneeded, 3600))
        start(repeating(tenants, worker.step, 0.25, RUNS))

        # A wrong setting stops the server now, rather than an alert at night.
        max_bytes()
        listener = Listener(patience := quiet_after())
        if mail_server() is None:
            for tenant in tenants.all().values():
                _warn_of_no_mail(tenant)
        loops.callback(courier.wait, 5)
        start(repeating(tenants, courier.step, 1, ALERTS))
        start(repeating(tenants, listener.step, min(5, patience.total_seconds())))

        # Loops of their own, so that starting a thousand firings makes no other one late.
        loops.callback(poller.stop)
        start(repeating(tenants, _with_time(advance_ready), 0.25, RUNS))
        start(repeating(tenants, _with_time(fire), 0.2))
        start(repeating(tenants, _with_time(notices.stalled), 60))
        start(repeating(tenants, _with_time(reconciler.step), 3))
        yield


def _with_time(step: Callable[[TenantState, datetime], object]) -> Callable[[TenantState], object]:
    return wraps(step)(lambda tenant: step(tenant, datetime.now(UTC)))


def _warn_of_no_mail(tenant: TenantState) -> None:
    if asking := [id for id, each in tenant.resources().all(Schedule).items() if each.ativo and each.sendmail_emails]:
        text = _("schedule:{id} of tenant {tenant} asks for e-mail, and {name} is not set.")
        log.warning("%s", text.format(id=asking[0], tenant=tenant.catalog.tenant, name=URL_VARIABLE))


def _forget_old_rows(tenant: TenantState) -> None:
    tenant.catalog.runs.forget_samples(datetime.now(UTC) - _SAMPLES_KEPT)
    outbox_of(tenant).forget(datetime.now(UTC) - _ALERTS_KEPT)
