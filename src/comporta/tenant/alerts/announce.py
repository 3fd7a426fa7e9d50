"""Puts an alert in the outbox."""

from collections.abc import Iterable
from datetime import UTC, datetime

from comporta.catalog.alerts import ALERTS, Alert, Outbox
from comporta.model.resources import Schedule
from comporta.tenant.alerts import recipients
from comporta.tenant.state import TenantState


def announce(tenant: TenantState, alert: Alert, concerned: Iterable[int] = ()) -> None:
    """Does nothing the second time for one `alert.once`. The `concerned` schedules are told like the alert's own."""
    outbox = outbox_of(tenant)
    told = recipients.distinct(
        recipient
        for id in (alert.schedule_id, *concerned)
        if id and (schedule := schedule_of(tenant, id))
        for recipient in recipients.of_schedule(id, schedule, alert.event)
    )
    is_trouble = alert.event != "succeeded"
    if (told or is_trouble) and not outbox.has(alert.once):
        outbox.add(alert, told, is_trouble, datetime.now(UTC))
        tenant.catalog.site.notifier.notify(ALERTS)


def outbox_of(tenant: TenantState) -> Outbox:
    return Outbox(tenant.catalog.database, tenant.catalog.tenant)


def schedule_of(tenant: TenantState, id: int) -> Schedule | None:
    return tenant.resources().find(Schedule, id)
