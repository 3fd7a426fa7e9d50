"""What a tenant's work depends on: its agents, the disk, and the way out for its alerts."""

import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta

from comporta.api.agents import AgentHealth
from comporta.api.health import Disk, HealthProblem
from comporta.model.i18n import _, byte_size
from comporta.model.marks import Remedy
from comporta.model.resources import Table
from comporta.model.schedules import Schedule
from comporta.tenant.alerts.announce import outbox_of, schedule_recipients
from comporta.tenant.copies.places import places_of
from comporta.tenant.health.words import problem, subjects
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import scheduled_writers
from comporta.tenant.tables.rules import is_bound

_ENOUGH_BYTES, _ENOUGH_SHARE = 5 * 10**9, 0.1
"""A disk with either of these free is not low."""
_GIVEN_UP_FOR = timedelta(days=1)


def needed_agents(tenant: TenantState, agents: list[AgentHealth]) -> set[int]:
    timed = {id for id, each in tenant.resources().all(Schedule).items() if each.triggers}
    scheduled = {agent for (_flow, agent), ids in scheduled_writers(tenant.resources()).items() if timed & set(ids)}
    delivering = {place.agent for id in tenant.resources().all(Table) for place in places_of(tenant, id)}
    return {each.id for each in agents if each.ativo and (each.waiting or each.id in scheduled | delivering)}


def agent_problems(tenant: TenantState, agents: list[AgentHealth], needed: set[int]) -> Iterator[HealthProblem]:
    for agent in (each for each in agents if each.id in needed and not each.online):
        detail = _("Its flows cannot run until it is started.")
        detail = _("Jobs are waiting for it. Start it on its machine.") if agent.waiting else detail
        command = "comporta agent start --server URL" if agent.has_token else f"comporta agent token agent:{agent.id}"
        about, remedy = subjects(tenant, "agent", [agent.id]), Remedy(action="agent", command=command)
        yield problem("agent-offline", about, remedy, detail, since=agent.last_seen_when)


def disk_of(tenant: TenantState) -> Disk:
    usage = shutil.disk_usage(
        tenant.warehouse_folder if tenant.warehouse_folder.exists() else tenant.catalog.site.folder
    )
    return Disk(free_bytes=usage.free, total_bytes=usage.total)


def disk_problems(tenant: TenantState, disk: Disk) -> Iterator[HealthProblem]:
    if disk.free_bytes < min(_ENOUGH_BYTES, disk.total_bytes * _ENOUGH_SHARE):
        detail = _("{free} of {total} are free.", free=byte_size(disk.free_bytes), total=byte_size(disk.total_bytes))
        remedy = Remedy(action="tables", command="comporta list table")
        yield problem("disk-low", [], remedy, "" if is_bound(tenant) else detail)


def alert_problems(tenant: TenantState, now: datetime) -> Iterator[HealthProblem]:
    """Recipients whom the last try did not reach, unless their schedule no longer names them."""
    schedules = tenant.resources().all(Schedule)
    named = {each.address for id, schedule in schedules.items() for each in schedule_recipients(id, schedule)}
    unreached = outbox_of(tenant).unreached(now - _GIVEN_UP_FOR)
    if found := [each for each in unreached if each.recipient.schedule_id is None or each.recipient.address in named]:
        # A reason may name the mail server, and a recipient may be the operator's.
        detail = " ".join(f"{each.recipient.label}: {each.problem}" for each in found) if tenant.by_admin else ""
        about = subjects(tenant, "schedule", [id for each in found if (id := each.recipient.schedule_id)])
        remedy = Remedy(action="alerts", command=f"comporta alert list --unsent --tenant {tenant.catalog.tenant}")
        yield problem("alerts-unsent", about, remedy, detail, since=min(each.since for each in found))
