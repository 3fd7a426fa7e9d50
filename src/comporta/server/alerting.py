"""Sends alerts, and listens for agents that have gone quiet."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from comporta.catalog.outbox import ALERTS
from comporta.model.i18n import _
from comporta.model.resources import Schedule
from comporta.server.services import log, repeating
from comporta.tenant.alerts.delivering import Courier
from comporta.tenant.alerts.mail import URL_VARIABLE, mail_server
from comporta.tenant.alerts.raising import outbox_of
from comporta.tenant.alerts.silence import Listener, quiet_after
from comporta.tenant.estate import Estate
from comporta.tenant.estates import Estates

_KEPT = timedelta(days=90)


@contextmanager
def alerting(estates: Estates) -> Iterator[None]:
    """A wrong setting stops the server now, rather than an alert at night."""
    courier, listener = Courier(), Listener(patience := quiet_after())
    if mail_server() is None:
        for estate in estates.all().values():
            _warn_of_no_mail(estate)
    try:
        with (
            repeating(estates, courier.step, 1, ALERTS),
            repeating(estates, listener.step, min(5, patience.total_seconds())),
            repeating(estates, _forget_alerts, 3600),
        ):
            yield
    finally:
        courier.wait(5)


def _warn_of_no_mail(estate: Estate) -> None:
    if asking := [id for id, each in estate.resources().all(Schedule).items() if each.ativo and each.sendmail_emails]:
        text = _("schedule:{id} of tenant {tenant} asks for e-mail, and {name} is not set.")
        log.warning("%s", text.format(id=asking[0], tenant=estate.catalog.tenant, name=URL_VARIABLE))


def _forget_alerts(estate: Estate) -> None:
    outbox_of(estate).forget(datetime.now(UTC) - _KEPT)
