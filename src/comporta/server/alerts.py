"""Sends alerts, and listens for agents that have gone quiet."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from comporta.catalog.alerts import ALERTS
from comporta.model.i18n import _
from comporta.model.resources import Schedule
from comporta.server.services import log, repeating
from comporta.tenant.alerts.announce import outbox_of
from comporta.tenant.alerts.delivery import Courier
from comporta.tenant.alerts.mail import URL_VARIABLE, mail_server
from comporta.tenant.alerts.silence import Listener, quiet_after
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates

_KEPT = timedelta(days=90)


@contextmanager
def alerting(tenants: TenantStates) -> Iterator[None]:
    """Runs the loops that send alerts. A wrong setting stops the server now, rather than an alert at night."""
    courier, listener = Courier(), Listener(patience := quiet_after())
    if mail_server() is None:
        for tenant in tenants.all().values():
            _warn_of_no_mail(tenant)
    try:
        with (
            repeating(tenants, courier.step, 1, ALERTS),
            repeating(tenants, listener.step, min(5, patience.total_seconds())),
            repeating(tenants, _forget_alerts, 3600),
        ):
            yield
    finally:
        courier.wait(5)


def _warn_of_no_mail(tenant: TenantState) -> None:
    if asking := [id for id, each in tenant.resources().all(Schedule).items() if each.ativo and each.sendmail_emails]:
        text = _("schedule:{id} of tenant {tenant} asks for e-mail, and {name} is not set.")
        log.warning("%s", text.format(id=asking[0], tenant=tenant.catalog.tenant, name=URL_VARIABLE))


def _forget_alerts(tenant: TenantState) -> None:
    outbox_of(tenant).forget(datetime.now(UTC) - _KEPT)
