"""Which flow a server reconciles next, and how much of it. It is given the time, and reads nothing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from comporta.api.records import UNENDED, Status
from comporta.model.contexts import midnight

DAWN = time(6)
"""The night lasts from midnight until then."""
BUDGET = timedelta(hours=1)
"""For each credential and night."""
LOAD_WAIT = timedelta(minutes=5)
"""A slice is cut so that it holds up a scheduled load for no longer."""
_DAY = timedelta(days=1)
_RETRY = timedelta(hours=1)
_PATIENCE = timedelta(hours=2)
"""How long a proof that is due may wait for a better moment."""
_LEAST_SLICE = timedelta(minutes=5)
_FILL = 0.8
"""A slice aims at this much of its time, since estimates are rough."""
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Candidate(NamedTuple):
    """A scheduled flow on one agent."""

    flow: int
    agent: int
    credentials: frozenset[str]
    interval: timedelta
    proved: datetime | None = None
    unproved_part: float | None = None
    """What is left of a proof in slices."""
    full_read: timedelta = timedelta()
    """How long all of it would take."""
    firings: Sequence[datetime] = ()
    """The next two times at which a schedule runs it."""
    scheduled_proof: datetime | None = None
    """The next time at which a schedule runs it as Total or Reconcile."""
    loading: bool = False


class Turn(NamedTuple):
    """A reconcile that a server started, or could not start."""

    flow: int
    agent: int
    credentials: frozenset[str]
    nightly: bool
    """It counts against the budget."""
    started: datetime
    status: Status
    took: timedelta = timedelta()


class Choice(NamedTuple):
    candidate: Candidate
    part: float | None
    """None is the whole."""


def is_nightly(interval: timedelta) -> bool:
    return interval >= _DAY


def night_of(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    return midnight(day, zone).astimezone(UTC), datetime.combine(day, DAWN, zone).astimezone(UTC)


def choose(candidates: list[Candidate], turns: list[Turn], now: datetime, zone: tzinfo) -> Choice | None:
    """`turns` are those of the last days, the oldest first."""
    dusk, dawn = night_of(now.astimezone(zone).date(), zone)
    last = {(turn.flow, turn.agent): turn for turn in turns}
    busy = {credential for turn in turns if turn.status in UNENDED for credential in turn.credentials}
    spent = defaultdict[str, timedelta](timedelta)
    for turn in turns:
        for credential in turn.credentials if turn.nightly and turn.started >= dusk else ():
            spent[credential] += turn.took

    def age(each: Candidate) -> datetime:
        """A slice or a failure sends a flow to the back, so that it keeps no other from its turn."""
        turn = last.get((each.flow, each.agent))
        return max(each.proved or _LONG_AGO, turn.started if turn else _LONG_AGO)

    due = [
        (each, since)
        for each in sorted(candidates, key=age)
        if (since := _due_since(each, last.get((each.flow, each.agent)), now, zone))
    ]
    for each, since in due:
        if each.credentials & busy:
            continue
        needed, allowed = _needed(each, last.get((each.flow, each.agent))), BUDGET
        if is_nightly(each.interval):
            allowed = min(BUDGET - max(spent[name] for name in each.credentials), dawn - now)
        if needed > allowed:
            if allowed < _LEAST_SLICE:
                continue
            rivals = [other for other, _since in due if other is not each and other.credentials & each.credentials]
            allowed -= min(allowed / 2, sum((_needed(other, None) for other in rivals), timedelta()))
        room = _room(each, now)
        better_later = each.loading or (room < min(needed, allowed) and _longer_pause_follows(each, now))
        if better_later and now - since < min(each.interval, _PATIENCE):
            continue
        allowed = min(allowed, room)
        if needed > allowed:
            return Choice(each, (each.unproved_part or 1) * _FILL * (allowed / needed))
        # With no part, a proof in slices would begin again.
        return Choice(each, None if each.unproved_part is None else 1.0)
    return None


def _due_since(each: Candidate, last: Turn | None, now: datetime, zone: tzinfo) -> datetime | None:
    if each.scheduled_proof and each.scheduled_proof <= (each.proved or now) + each.interval * 1.1:
        return None
    failed = last is not None and last.status in ("failed", "cancelled")
    goes_on = each.unproved_part is not None and not failed
    if is_nightly(each.interval):
        today = now.astimezone(zone).date()
        dusk, dawn = night_of(today, zone)
        # By dates, or each night's proof would come later than the last, until one night had none.
        fresh = each.proved is not None and (today - each.proved.astimezone(zone).date()).days < each.interval.days
        had_turn = last is not None and last.started >= dusk
        return dusk if now < dawn and (goes_on or not (had_turn or (fresh and each.unproved_part is None))) else None
    times = [each.proved + each.interval if each.proved and not goes_on else _LONG_AGO]
    if last:
        times.append(last.started + last.took + (_RETRY if failed else timedelta() if goes_on else each.interval / 2))
    return max(times) if max(times) <= now else None


def _needed(each: Candidate, last: Turn | None) -> timedelta:
    """How long the rest of its proof should take."""
    needed = each.full_read * (each.unproved_part or 1)
    # One that had to be stopped was much slower than was thought.
    return 4 * max(needed, last.took) if last and last.status == "cancelled" else needed


def _room(each: Candidate, now: datetime) -> timedelta:
    """Until its next load would have waited too long, or the one after that would be dropped."""
    ends = [*(first + LOAD_WAIT for first in each.firings[:1]), *each.firings[1:2]]
    return max(min(ends, default=now + BUDGET) - now, timedelta(minutes=1))


def _longer_pause_follows(each: Candidate, now: datetime) -> bool:
    return len(each.firings) > 1 and each.firings[1] - each.firings[0] > (each.firings[0] - now) * 1.25
