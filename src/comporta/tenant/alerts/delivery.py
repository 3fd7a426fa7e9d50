"""Gets the outbox's alerts to their recipients, each on its own."""

import logging
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from comporta.catalog.access.tokens import token_digest
from comporta.catalog.alerts import ALERTS, Alert, Due, Recipient
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.marks import Marked
from comporta.model.messages import sentences
from comporta.model.refs import Ref
from comporta.model.resources import Schedule
from comporta.tenant.alerts.announce import NOTIFY_VARIABLE, operator_urls, operators, outbox_of, trial_recipients
from comporta.tenant.alerts.mail import send_mail
from comporta.tenant.alerts.services import Address, address_of, notify
from comporta.tenant.state import TenantState

TRIED_FOR = timedelta(hours=24)
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=10), timedelta(minutes=15)
_CLAIMED_FOR = timedelta(minutes=5)
_AT_ONCE = 8
"""For each tenant and channel."""

log = logging.getLogger("comporta.alerts")


class Courier:
    """Each try has a thread, and each address one try at a time, so a receiver that hangs holds up only itself."""

    def __init__(self) -> None:
        self._out: dict[tuple[int, str, str], threading.Thread] = {}

    def step(self, tenant: TenantState) -> bool:
        """Start the tries that are due. False if there were none."""
        outbox, now, started = outbox_of(tenant), datetime.now(UTC), False
        if (operator := operators()) or tenant.serving:
            outbox.tell_operator(operator, now - TRIED_FOR, now)
        for due in outbox.due(now):
            key = (outbox.tenant, due.recipient.channel, due.recipient.address)
            room = key not in self._out and sum(other[:2] == key[:2] for other in self._out.copy()) < _AT_ONCE
            if room and outbox.claim(due, now + _CLAIMED_FOR):
                thread = threading.Thread(target=self._carry, args=(tenant, due, key), name="alert", daemon=True)
                self._out[key], started = thread, True
                thread.start()
        return started

    def wait(self, seconds: float) -> None:
        """Waits for the tries that are under way."""
        until = time.monotonic() + seconds
        for thread in self._out.copy().values():
            thread.join(max(until - time.monotonic(), 0))

    def _carry(self, tenant: TenantState, due: Due, key: tuple[int, str, str]) -> None:
        try:
            _try(tenant, due)
        except ComportaError as error:
            log.error("%s", error.cause)
        finally:
            del self._out[key]
            tenant.catalog.site.notifier.notify(ALERTS)


def deliver(tenant: TenantState, seconds: float = 30) -> None:
    """For a command with no server beside it: try what is due. What fails stays for the next, or for a server."""
    courier, until = Courier(), time.monotonic() + seconds
    while time.monotonic() < until and courier.step(tenant):
        courier.wait(until - time.monotonic())


def _send(tenant: TenantState, alert: Alert, recipient: Recipient, raised_when: datetime) -> ComportaError | None:
    """Sends an alert to one recipient, and gives what went wrong."""
    try:
        if recipient.channel == "email":
            key = token_digest(f"{tenant.catalog.site.id} {tenant.catalog.tenant} {alert.once} {recipient.address}")
            send_mail(alert, recipient.address, raised_when, key[:32])
        else:
            url, bound = _address(tenant, recipient)
            notify(alert, url, recipient.channel == "operator", bound)
    except ComportaError as error:
        return error
    except Exception as error:
        # Its text may hold the URL.
        return ComportaError(_("sending failed with {kind}.", kind=type(error).__name__))
    return None


def _try(tenant: TenantState, due: Due) -> None:
    error = _send(tenant, due.alert, due.recipient, due.raised_when)
    outbox, now = outbox_of(tenant), datetime.now(UTC)
    if error is None:
        outbox.settle(due, "sent", now)
        return
    problem = f"{error.cause} {error.advice}".strip()
    facts = {"subject": repr(due.alert.subject), "recipient": repr(due.recipient.label), "problem": problem}
    if isinstance(error, RefusedError) or now - due.raised_when > TRIED_FOR:
        outbox.settle(due, "failed", now, problem)
        log.error("%s", _("Gave up sending {subject} to {recipient}: {problem}", **facts))
    else:
        outbox.settle(due, "pending", now + min(FIRST_WAIT * 2 ** min(due.tries, 20), LONGEST_WAIT), problem)
        if not due.tries:
            log.warning("%s", _("Could not send {subject} to {recipient} yet: {problem}", **facts))


def _address(tenant: TenantState, recipient: Recipient) -> Address:
    if recipient.channel == "operator":
        if url := _among(operator_urls(), recipient):
            return Address(url, {})
        # Another server may have it.
        raise ComportaError(_("{name} does not hold this URL here.", name=NOTIFY_VARIABLE))
    ref = Ref("schedule", recipient.schedule_id or 0)
    if (schedule := tenant.resources().find(Schedule, ref.id)) and (url := _among(schedule.notify, recipient)):
        return address_of(tenant, ref, schedule.notify.index(url), url)
    raise RefusedError(_("the schedule no longer has this URL."))


def _among(urls: list[str], recipient: Recipient) -> str | None:
    return next((url for url in urls if token_digest(url) == recipient.address), None)


class Tried(Marked):
    recipient: str
    sent: bool
    problem: str | None


def try_alert(tenant: TenantState, schedule: int | None, emails: list[str]) -> list[Tried]:
    """Sends a test alert at once, and keeps it nowhere."""
    told = trial_recipients(tenant, schedule, emails)
    body = _("This is a test of the alerts of tenant {id}. Nothing is wrong.", id=tenant.catalog.tenant)
    alert = Alert(uuid.uuid4().hex, "succeeded", _("A test alert from Comporta"), body, schedule)
    with ThreadPoolExecutor(8) as pool:
        errors = list(pool.map(lambda recipient: _send(tenant, alert, recipient, datetime.now(UTC)), told))
    return [
        Tried(recipient=each.label, sent=not error, problem=sentences(error.cause, error.advice) if error else None)
        for each, error in zip(told, errors, strict=True)
    ]
