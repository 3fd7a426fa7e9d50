"""A test alert, sent at once and kept nowhere."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from comporta.catalog.alerts import Alert, Recipient
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.resources import Schedule
from comporta.model.values import Value
from comporta.tenant.alerts import recipients
from comporta.tenant.alerts.delivery import send
from comporta.tenant.state import TenantState


class Tried(Value):
    recipient: str
    sent: bool
    problem: str | None


def try_alert(tenant: TenantState, schedule: int | None, emails: list[str]) -> list[Tried]:
    """To all whom the schedule names, whatever its flags, and to `emails`; with neither, to the operator."""
    told = [Recipient("email", each, each, None) for each in recipients.addresses(emails)]
    if schedule:
        told += recipients.of_schedule(schedule, tenant.resources().get(Schedule, schedule))
    if not (told := recipients.distinct(told if schedule or emails else recipients.of_operator())):
        advice = _("Set {name}, or name a schedule or an --email.", name=recipients.NOTIFY_VARIABLE)
        raise RefusedError(
            _("there is nobody to send it to."),
            _("Give it sendmail_emails or notify, and push.") if schedule else advice,
        )
    body = _("This is a test of the alerts of tenant {id}. Nothing is wrong.", id=tenant.catalog.tenant)
    alert, now = (
        Alert(uuid.uuid4().hex, "succeeded", _("A test alert from Comporta"), body, schedule),
        datetime.now(UTC),
    )
    with ThreadPoolExecutor(8) as pool:
        errors = list(pool.map(lambda recipient: send(tenant, alert, recipient, now), told))
    return [
        Tried(recipient=each.label, sent=not error, problem=f"{error.cause} {error.advice}".strip() if error else None)
        for each, error in zip(told, errors, strict=True)
    ]
