"""Schedules that are late, stuck or cannot poll, and since when each flow has lacked a load that one owed it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from comporta.api.health import HealthProblem, ProblemCode, ScheduleHealth
from comporta.api.schedules import Firing, ScheduleState
from comporta.catalog.health.endings import action_of
from comporta.model.i18n import _
from comporta.model.marks import Remedy
from comporta.model.schedules import Schedule
from comporta.model.triggers import due_times
from comporta.model.troubles import FlowHealth
from comporta.tenant.health.words import problem, subjects
from comporta.tenant.schedules import operations, stores
from comporta.tenant.schedules.clocks import GRACE
from comporta.tenant.state import TenantState

_LEAST_PATIENCE, _MOST_PATIENCE = timedelta(minutes=15), timedelta(hours=6)
"""With a firing that goes on, unless its schedule's last one took half as long."""


class Timetable:
    """A tenant's schedules at one moment."""

    def __init__(self, tenant: TenantState, now: datetime) -> None:
        self._tenant, self._now, self._resources = tenant, now, tenant.resources()
        self._schedules = self._resources.all(Schedule)
        self._states = {each.id: each for each in operations.states(tenant, now)}
        store = stores.firings(tenant)
        firings = [kept.firing for id in store.unended() if (kept := store.find(id))]
        self._stuck = {each.schedule_id: each for each in reversed(firings) if self._is_stuck(each)}

    def _is_stuck(self, firing: Firing) -> bool:
        since, schedule = firing.started_when, self._schedules.get(firing.schedule_id)
        if since is None or schedule is None or self._now - since < _LEAST_PATIENCE:
            return False
        last = self._states[firing.schedule_id].last
        usual = last.finished_when - last.due_when if last and last.finished_when and not last.late else timedelta()
        following = next(due_times(schedule, self._tenant.catalog.zone, since), self._now + _MOST_PATIENCE)
        return self._now - since > max(min(following - since, _MOST_PATIENCE), 2 * usual)

    def firing_by_themselves(self) -> list[int]:
        return [id for id, each in self._schedules.items() if each.ativo and each.triggers and each.flows]

    def loading(self, flow: int) -> dict[int, str | None]:
        """The schedules that load the flow by themselves, each with its context."""
        return {
            id: place.context
            for id, schedule, place in self._resources.schedules_of(flow)
            if schedule.ativo and schedule.triggers and action_of(place.context) == "load"
        }

    def is_late(self, id: int) -> bool:
        return self._states[id].overdue or id in self._stuck

    def stale_since(self, flow: int, health: FlowHealth) -> datetime | None:
        """The first time since the flow's last load at which a schedule should have loaded it."""
        times = []
        for id in self.loading(flow):
            state, stuck = self._states[id], self._stuck.get(id)
            times += [health.missed, self._unmet(id, stuck.due_when, health.loaded) if stuck else None]
            times += [self._unmet(id, state.next_when, health.loaded) if state.overdue and state.next_when else None]
        return min(filter(None, times), default=None)

    def _unmet(self, id: int, due: datetime, loaded: datetime | None) -> datetime | None:
        if loaded is None or loaded < due:
            return due
        later = next(due_times(self._schedules[id], self._tenant.catalog.zone, loaded), self._now)
        return later if later < self._now - GRACE else None

    def _fired_empty(self, id: int) -> bool:
        """Such a firing fails with no flow to bear the problem."""
        state, schedule = self._states[id], self._schedules[id]
        has_failed = state.last is not None and state.last.status == "failed"
        return schedule.fires and has_failed and not self._resources.flows_of(schedule)

    def problems(self, has_server: bool) -> Iterator[HealthProblem]:
        for id in filter(self._fired_empty, self._states):
            yield self._problem("schedule-empty", id, _("Its tags stand for no flow. Tag some, or pause it."), None)
        if not has_server:
            if waiting := self.firing_by_themselves():
                overdue = (each.next_when for each in self._states.values() if each.overdue and each.next_when)
                remedy = Remedy(action="serve", command="comporta serve")
                detail = _("Schedules fire only while one runs.")
                about = subjects(self._tenant, "schedule", waiting)
                yield problem("no-server", about, remedy, detail, since=min(overdue, default=None))
            return
        for id, state in self._states.items():
            if state.overdue:
                detail = _("Its time has passed and it has not fired. See the server's log.")
                yield self._problem("schedule-late", id, detail, state.next_when)
            if stuck := self._stuck.get(id):
                detail = _("It is taking far longer than usual, and later firings wait for it.")
                yield self._problem("firing-stuck", id, detail, stuck.started_when)
            if state.ativo and state.poll_failure:
                yield self._problem(
                    "poll-failing", id, state.poll_failure, stores.polls(self._tenant).failing_since(id)
                )

    def _problem(self, code: ProblemCode, id: int, detail: str, since: datetime | None) -> HealthProblem:
        remedy = Remedy(action="firings", command=f"comporta schedule logs schedule:{id}")
        return problem(code, subjects(self._tenant, "schedule", [id]), remedy, detail, since=since)

    def healths(self, failing: set[int]) -> list[ScheduleHealth]:
        def status(each: ScheduleState) -> str:
            if not each.ativo:
                return "paused"
            has_failed = each.id in failing or each.poll_failure or self._fired_empty(each.id)
            return "late" if self.is_late(each.id) else "failed" if has_failed else "ok"

        return [
            ScheduleHealth.model_validate(
                {"id": id, "nome": one.nome, "status": status(one), "next_when": one.next_when}
            )
            for id, one in self._states.items()
        ]
