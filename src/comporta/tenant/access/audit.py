"""Reading the audit log, and writing in it what commands do on the tenant's own machine."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from comporta.api.access import AuditEntry
from comporta.api.problems import Problem
from comporta.catalog.access import audit
from comporta.catalog.database import CatalogError
from comporta.model.errors import ComportaError
from comporta.tenant.state import TenantState


def list_audit(tenant: TenantState, before: int | None, limit: int) -> list[AuditEntry]:
    tenants = [tenant.catalog.tenant] if tenant.actor else [tenant.catalog.tenant, audit.NO_TENANT]
    return audit.latest(tenant.catalog.database, tenants, before, limit)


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
