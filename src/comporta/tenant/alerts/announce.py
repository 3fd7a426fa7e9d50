"""Finds who is to be told of an alert, and puts it in the outbox."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from comporta.catalog.access.tokens import token_digest
from comporta.catalog.alerts import ALERTS, Alert, Event, Outbox, Recipient
from comporta.model import schedules
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resources import Schedule
from comporta.tenant.state import TenantState

NOTIFY_VARIABLE = "COMPORTA_NOTIFY"


def announce(tenant: TenantState, alert: Alert, concerned: Iterable[int] = ()) -> None:
    """Does nothing the second time for one `alert.once`. The `concerned` schedules are told like the alert's own."""
    outbox = outbox_of(tenant)
    told = distinct(
        recipient
        for id in (alert.schedule_id, *concerned)
        if id and (schedule := tenant.resources().find(Schedule, id))
        for recipient in schedule_recipients(id, schedule, alert.event)
    )
    is_trouble = alert.event != "succeeded"
    if (told or is_trouble) and not outbox.has(alert.once):
        outbox.add(alert, told, is_trouble, datetime.now(UTC))
        tenant.catalog.site.notifier.notify(ALERTS)


def outbox_of(tenant: TenantState) -> Outbox:
    return Outbox(tenant.catalog.database, tenant.catalog.tenant)


def schedule_recipients(id: int, schedule: Schedule, event: Event | None = None) -> list[Recipient]:
    """Who a schedule tells of an event; without one, all whom it names."""
    by_mail = {
        None: True,
        "failed": schedule.sendmail_error,
        "warning": schedule.sendmail_error,
        "succeeded": schedule.sendmail_success,
        "missed": schedule.sendmail_missed,
        "agent-quiet": schedule.sendmail_missed,
    }[event]
    found = [Recipient("email", each, each, id) for each in addresses(schedule.sendmail_emails) if by_mail]
    if by_mail or event != "succeeded":
        found += [
            Recipient("notify", token_digest(url), _label(f"schedule:{id} notify", place, url), id)
            for place, url in enumerate(schedule.notify)
        ]
    return distinct(found)


def operators() -> list[Recipient]:
    """The recipients that the server's operator names in COMPORTA_NOTIFY."""
    return distinct(
        Recipient("operator", token_digest(url), _label(NOTIFY_VARIABLE, place, url), None)
        for place, url in enumerate(operator_urls())
    )


def operator_urls() -> list[str]:
    """A comma may also be part of a URL."""
    return [url for url in re.split(r",?\s+|,(?=\w+://)", os.environ.get(NOTIFY_VARIABLE, "")) if url]


def addresses(written: str | list[str] | None) -> list[str]:
    texts = [written] if isinstance(written, str) else written or []
    return [each for text in texts for each in schedules.addresses(text)]


def distinct(recipients: Iterable[Recipient]) -> list[Recipient]:
    found: dict[tuple[str, str], Recipient] = {}
    for each in recipients:
        found.setdefault((each.channel, each.address.casefold()), each)
    return list(found.values())


def _label(source: str, place: int, url: str) -> str:
    """Any part of a URL but its scheme may be a token."""
    scheme = re.match(r"\w{1,20}://", url)
    return f"{source}[{place}] {scheme[0] if scheme else ''}".rstrip()


def trial_recipients(tenant: TenantState, schedule: int | None, emails: list[str]) -> list[Recipient]:
    """Who gets a test alert: all whom the schedule names, and `emails`; with neither, the operator."""
    told = [Recipient("email", each, each, None) for each in addresses(emails)]
    if schedule:
        told += schedule_recipients(schedule, tenant.resources().get(Schedule, schedule))
    if not (told := distinct(told if schedule or emails else operators())):
        advice = advise(
            _("Set {name}, or name a schedule or an --email.", name=NOTIFY_VARIABLE),
            _("Choose a schedule that has recipients."),
        )
        raise RefusedError(
            _("there is nobody to send it to."),
            advise(_("Give it sendmail_emails or notify, and push."), _("Give it a recipient under Alerts, and save."))
            if schedule
            else advice,
        )
    return told
