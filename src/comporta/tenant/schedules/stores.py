"""The parts of a tenant's catalog that schedules use."""

from comporta.catalog.clocks import Clocks
from comporta.catalog.firings import Firings
from comporta.catalog.polls import Polls
from comporta.tenant.estate import Estate


def clocks(estate: Estate) -> Clocks:
    return Clocks(estate.catalog.database, estate.catalog.tenant)


def firings(estate: Estate) -> Firings:
    return Firings(estate.catalog.database, estate.catalog.tenant)


def polls(estate: Estate) -> Polls:
    return Polls(estate.catalog.database, estate.catalog.tenant)
