"""The parts of a tenant's catalog that schedules use."""

from comporta.catalog.schedules.clocks import Clocks
from comporta.catalog.schedules.firings import Firings
from comporta.catalog.schedules.polls import Polls
from comporta.tenant.state import TenantState


def clocks(tenant: TenantState) -> Clocks:
    return Clocks(tenant.catalog.database, tenant.catalog.tenant)


def firings(tenant: TenantState) -> Firings:
    return Firings(tenant.catalog.database, tenant.catalog.tenant)


def polls(tenant: TenantState) -> Polls:
    return Polls(tenant.catalog.database, tenant.catalog.tenant)
