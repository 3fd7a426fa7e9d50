"""CDC triggers: asks each one's query, off the scheduler's thread, and fires when the answer changes."""

import logging
import threading
import time
from datetime import datetime, timedelta

from comporta.api.cancellation import Cancellation
from comporta.api.jobs import QueryJob, Rows
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import asked
from comporta.catalog.schedules.polls import Poll
from comporta.model.errors import CancelledError, DataError, NotFoundError, SourceError, explain
from comporta.model.i18n import _
from comporta.model.messages import advise, without_commands
from comporta.model.refs import Ref
from comporta.model.resources import Credential
from comporta.model.schedules import Probe, Schedule
from comporta.model.values import digest
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.read import perform
from comporta.tenant.schedules import notices, stores
from comporta.tenant.schedules.clocks import polled
from comporta.tenant.secrets.templates import values_in_config
from comporta.tenant.state import TenantState

MOST_AT_ONCE = 16
"""For each tenant."""
_LOST_AFTER = 30
"""Seconds past its timeout, for a poll whose server was killed."""
_FIRST_RETRY, _SLOWEST_RETRY = 60, 3600
log = logging.getLogger("comporta.server")


class Poller:
    def __init__(self) -> None:
        self._at_work: dict[threading.Thread, tuple[int, Cancellation]] = {}

    def step(self, state: TenantState, now: datetime) -> None:
        store, tenant = stores.polls(state), state.catalog.tenant
        for poll in store.due(now):
            if sum(each == tenant for each, _cancellation in self._at_work.copy().values()) >= MOST_AT_ONCE:
                return
            schedule = state.resources().find(Schedule, poll.schedule_id)
            trigger = polled(schedule).get(poll.probe) if schedule and schedule.fires else None
            if schedule and trigger and trigger.config:
                taken = poll._replace(due_at=now + timedelta(seconds=trigger.config.timeout_seconds + _LOST_AFTER))
                if store.swap(poll, taken):
                    work = (state, taken, schedule, now, cancellation := Cancellation())
                    thread = threading.Thread(target=self._carry, args=work, name="poll", daemon=True)
                    self._at_work[thread] = (tenant, cancellation)
                    thread.start()

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        for thread in self._at_work.copy():
            thread.join(max(0, until - time.monotonic()))

    def stop(self) -> None:
        for _tenant, cancellation in self._at_work.copy().values():
            cancellation.cancel()
        self.wait(10)

    def _carry(self, tenant: TenantState, poll: Poll, schedule: Schedule, now: datetime, stop: Cancellation) -> None:
        try:
            _poll(tenant, poll, schedule, now, stop)
        except Exception as error:
            log.error("schedule:%s: %s", poll.schedule_id, error)
        finally:
            del self._at_work[threading.current_thread()]


def _poll(tenant: TenantState, poll: Poll, schedule: Schedule, now: datetime, stop: Cancellation) -> None:
    store, began = stores.polls(tenant), time.monotonic()
    trigger = polled(schedule)[poll.probe]
    assert trigger.config is not None
    value, failure = None, ""
    try:
        value = _ask(tenant, schedule, trigger.config, stop)
    except CancelledError:
        store.swap(poll, poll._replace(due_at=now))
        return
    except Exception as error:
        failure = without_commands(_("The CDC query failed: {reason}", reason=explain(error)))
    now += timedelta(seconds=time.monotonic() - began)
    after, firing = poll._replace(due_at=now + timedelta(seconds=trigger.period or 1), failure=failure or None), None
    if failure and not poll.failure:
        log.warning("schedule:%s: %s", poll.schedule_id, failure)
        notices.poll_failed(tenant, poll, schedule, failure)
        firing = asked(poll.schedule_id, "cdc", now, status="failed", finished_when=now, message=failure)
    elif not failure:
        after = after._replace(sound_at=now)
        if value != poll.value or _is_owed(tenant, poll, now):
            after = after._replace(value=value, tries=poll.tries + 1 if value == poll.value else 0)
            firing = asked(poll.schedule_id, "cdc", now)
    if store.swap(poll, after, firing) and firing:
        tenant.catalog.site.notifier.notify(RUNS)


def _is_owed(tenant: TenantState, poll: Poll, now: datetime) -> bool:
    """The firing for the last change did not load it. Each try waits twice as long as the one before."""
    kept = stores.firings(tenant).find(poll.firing_id) if poll.firing_id else None
    if kept is None or kept.firing.status not in ("failed", "cancelled") or kept.firing.finished_when is None:
        return False
    wait = min(_FIRST_RETRY * 2 ** min(poll.tries, 10), _SLOWEST_RETRY)
    return abs(now - kept.firing.finished_when) >= timedelta(seconds=wait)


def _ask(tenant: TenantState, schedule: Schedule, probe: Probe, stop: Cancellation) -> str:
    """Gives a hash of the value: the source's data has no place in the catalog."""
    resources = tenant.resources()
    if (id := resources.probed_credential(probe)) is None:
        raise NotFoundError(
            _("no credential has the key {key}.", key=probe.credential),
            advise(_("See the keys with: comporta list credential"), _("Check the credential's key."), "credentials"),
        )
    key, agent = resources.get(Credential, id).key, schedule.token_id or resources.credential_agent(id)
    job = QueryJob(timezone=tenant.catalog.zone.key, credential=key, sql=probe.sql or "", limit=1)
    cancellation = Cancellation()
    timer = threading.Timer(probe.timeout_seconds, cancellation.cancel)
    timer.daemon = True
    timer.start()
    try:
        with stop.interrupting(cancellation.cancel), tenant.work(cancellation) as (holder, _runtime):
            answer = perform(job, EmbeddedHost(tenant, resources, holder, agent), Rows)
    except Exception:
        stop.check()
        if not cancellation.requested:
            raise
        raise SourceError(
            _("no answer came within {seconds} s.", seconds=probe.timeout_seconds),
            _("Check that agent {id} is online, or raise timeout_seconds.", id=agent),
        ) from None
    finally:
        timer.cancel()
    if len(answer.columns) != 1 or answer.truncated:
        raise DataError(_("it gave more than one value."), _("Make it give one row of one column, as max() does."))
    # The same value in another database is a change.
    values = values_in_config(tenant, resources, Ref("credential", id), agent)
    return digest(([row[answer.columns[0]] for row in answer.rows] or [None]) + ([values] if values else []))
