"""Puts an alert in the outbox."""

from collections.abc import Iterable
from datetime import UTC, datetime

from comporta.catalog.outbox import ALERTS, Alert, Outbox
from comporta.model.resources import Schedule
from comporta.tenant.alerts import recipients
from comporta.tenant.estate import Estate


def announce(estate: Estate, alert: Alert, concerned: Iterable[int] = ()) -> None:
    """Does nothing the second time for one `alert.once`. The `concerned` schedules are told like the alert's own."""
    outbox = outbox_of(estate)
    told = recipients.distinct(
        recipient
        for id in (alert.schedule_id, *concerned)
        if id and (schedule := schedule_of(estate, id))
        for recipient in recipients.of_schedule(id, schedule, alert.event)
    )
    is_trouble = alert.event != "succeeded"
    if (told or is_trouble) and not outbox.has(alert.once):
        outbox.add(alert, told, is_trouble, datetime.now(UTC))
        estate.catalog.site.bell.ring(ALERTS)


def outbox_of(estate: Estate) -> Outbox:
    return Outbox(estate.catalog.database, estate.catalog.tenant)


def schedule_of(estate: Estate, id: int) -> Schedule | None:
    return estate.resources().find(Schedule, id)
