"""Alerts, and the delivery of each to each of its recipients."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa

from comporta.catalog.database import Database
from comporta.catalog.tables.alerts import alerts, deliveries

ALERTS = "alerts"
"""The bell's topic: an alert was raised."""

Event = Literal["failed", "warning", "succeeded", "missed", "agent-quiet"]


class Alert(NamedTuple):
    once: str
    """Names what happened, within the tenant."""
    event: Event
    subject: str
    body: str
    schedule_id: int | None = None


class Recipient(NamedTuple):
    channel: Literal["email", "notify", "operator"]
    address: str
    """For a URL, its digest: the URL itself is looked up for each try."""
    label: str
    schedule_id: int | None


@dataclass(frozen=True)
class Outbox:
    database: Database
    tenant: int

    def has(self, once: str) -> bool:
        with self.database.read() as connection:
            return self._has(connection, once)

    def add(self, alert: Alert, recipients: Iterable[Recipient], for_operator: bool, now: datetime) -> None:
        """Unless it is there."""
        values = {**alert._asdict(), "tenant_id": self.tenant, "raised_at": now, "for_operator": for_operator}
        with self.database.write() as connection:
            if not self._has(connection, alert.once):
                id = connection.execute(alerts.insert().returning(alerts.c.id), values).scalar_one()
                _address(connection, id, recipients, now)

    def _has(self, connection: sa.Connection, once: str) -> bool:
        query = sa.select(alerts.c.id).where(alerts.c.tenant_id == self.tenant, alerts.c.once == once)
        return connection.scalar(query) is not None


def _address(connection: sa.Connection, alert: int, recipients: Iterable[Recipient], now: datetime) -> None:
    pending = {"alert_id": alert, "status": "pending", "tries": 0, "at": now}
    if rows := [each._asdict() | pending for each in recipients]:
        connection.execute(deliveries.insert(), rows)
