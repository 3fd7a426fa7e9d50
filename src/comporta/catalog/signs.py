"""Tells a server's loops which tenants have news, with a query or two for the whole site.

A tenant's sign is any value that changes when the loop should look at it. No sign is a value too.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from comporta.api.records import UNENDED
from comporta.catalog.leases import Leases
from comporta.catalog.runs.records import NOBODY
from comporta.catalog.schema.agents import jobs
from comporta.catalog.schema.alerts import alerts, deliveries
from comporta.catalog.schema.core import runs, tenants
from comporta.catalog.schema.schedules import firings, schedule_clocks, schedule_polls
from comporta.catalog.site import Site

Signs = Mapping[int, object]
_NOW: sa.BindParameter[datetime] = sa.bindparam("now")


def _of_all(table: sa.Table, *columns: str) -> sa.Select[Any]:
    # The indexes begin with the tenant.
    query = sa.select(table.c.tenant_id, *(table.c[name] for name in columns))
    return query.where(table.c.tenant_id.in_(sa.select(tenants.c.id)))


def _unended(table: sa.Table, *columns: str) -> sa.Select[Any]:
    return _of_all(table, *columns).where(table.c.status.in_(UNENDED))


_HOLDERS = _unended(runs, "id", "holder")
_JOBS = sa.select(jobs.c.tenant_id, jobs.c.id, jobs.c.holder)
_RUNS = _unended(runs, "id")
_FIRINGS = _unended(firings, "id", "revision")
_EDITIONS = sa.select(tenants.c.id, tenants.c.edition)
_DUE = sa.union(*(_of_all(table).where(table.c.due_at <= _NOW) for table in (schedule_clocks, schedule_polls)))
_TO_SEND = (sa.select(alerts.c.tenant_id).join_from(deliveries, alerts).where(deliveries.c.status == "pending")).where(
    deliveries.c.at <= _NOW
)
_FOR_OPERATOR = _of_all(alerts, "id").where(alerts.c.for_operator == sa.true())


def of_queue(site: Site) -> Signs:
    return _by_tenant(site.database.rows(_HOLDERS))


def of_killed_runs(site: Site) -> Signs:
    return _orphans(site, _HOLDERS)


def of_dead_jobs(site: Site) -> Signs:
    return _orphans(site, _JOBS)


def of_resources(site: Site) -> Signs:
    return dict(site.database.rows(_EDITIONS))


def of_firings(site: Site) -> Signs:
    unended = site.database.rows(_FIRINGS)
    # Runs are news only to a tenant that has a firing.
    firing = {row.tenant_id for row in unended}
    started = [row for row in site.database.rows(_RUNS) if row.tenant_id in firing] if firing else []
    return _by_tenant([*unended, *started])


def of_clocks(site: Site) -> Signs:
    due = site.database.column(_DUE, {"now": datetime.now(UTC)})
    return {**of_resources(site), **_afresh(due)}


def of_alerts(site: Site) -> Signs:
    due = site.database.column(_TO_SEND, {"now": datetime.now(UTC)})
    return {**_by_tenant(site.database.rows(_FOR_OPERATOR)), **_afresh(due)}


def none(_site: Site) -> Signs:
    """For a loop that is in no hurry, and takes one tenant at a time."""
    return {}


def _orphans(site: Site, query: sa.Select[Any]) -> Signs:
    held = (row for row in site.database.rows(query) if row.holder != NOBODY)
    return _afresh(tenant for tenant, _id, holder in held if not Leases(site, tenant).is_alive(holder))


def _by_tenant(rows: Iterable[sa.Row[Any]]) -> Signs:
    found = defaultdict[int, set[tuple[Any, ...]]](set)
    for row in rows:
        found[row[0]].add(tuple(row))
    return found


def _afresh(ids: Iterable[int]) -> dict[int, object]:
    """Signs that equal no earlier one, for as long as the work is left."""
    return {id: object() for id in ids}
