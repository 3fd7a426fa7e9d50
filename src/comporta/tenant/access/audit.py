"""Reading the audit log, and writing in it what commands do on the tenant's own machine."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time

from comporta.api.access import AuditEntry
from comporta.api.problems import Problem
from comporta.catalog.access import audit
from comporta.catalog.database import CatalogError
from comporta.model.errors import ComportaError, UsageError
from comporta.model.i18n import _
from comporta.tenant.state import TenantState


def list_audit(
    tenant: TenantState,
    before: int | None,
    limit: int,
    user: str | None,
    operation: str | None,
    subject: str | None,
    outcome: str | None,
    since: date | None,
    until: date | None,
) -> list[AuditEntry]:
    if since and until and since > until:
        raise UsageError(_("the last day comes before the first."), _("Swap them."))
    tenants = [tenant.catalog.tenant] if tenant.actor else [tenant.catalog.tenant, audit.NO_TENANT]
    first, last = _moment(tenant, since, time.min), _moment(tenant, until, time.max)
    wanted = audit.Filter(user, operation, subject, outcome, first, last)
    return audit.latest(tenant.catalog.database, tenants, before, limit, wanted)


def _moment(tenant: TenantState, day: date | None, at: time) -> datetime | None:
    if day is None:
        return None
    # The ends of the calendar have no time in UTC.
    return datetime.combine(min(max(day, date(1970, 1, 1)), date(9000, 1, 1)), at, tenant.catalog.zone)


@contextmanager
def audited(tenant: TenantState, operation: str, *named: str) -> Iterator[list[str]]:
    """Records the block's outcome, and gives its subjects to add to. A server audits its requests itself."""
    subjects = list(named)

    def record(outcome: str) -> None:
        if tenant.actor is None:
            deed = audit.Deed(operation, "local", outcome, subjects, user_name=_system_user())
            audit.record(tenant.catalog.database, [tenant.catalog.tenant], deed)

    try:
        yield subjects
    except ComportaError as error:
        with suppress(CatalogError):
            record(Problem.of(error).error)
        raise
    record(audit.DONE)


def _system_user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return None
