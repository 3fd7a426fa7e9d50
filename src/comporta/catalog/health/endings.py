"""Reads the end of a run, or of a firing's step, as the troubles that it raises and the work that mends others."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Any, NamedTuple

from comporta.api.records import RunRecord
from comporta.api.schedules import Firing, Step
from comporta.model.contexts import OPEN, Window, period_of, resolve_context
from comporta.model.days import between, merged
from comporta.model.errors import UsageError
from comporta.model.flow import Flow
from comporta.model.resource_set import ResourceSet
from comporta.model.troubles import Kind, Trouble, Work
from comporta.model.writer_state import WriterState

_TOLD_ELSEWHERE = ("differences", "sweep-refused", "delivery-failed")
"""The first two are troubles of their own, and a copy's state speaks for the last."""


class Terms(NamedTuple):
    """What the rule needs to know of a flow, and a record does not say."""

    zone: tzinfo
    agents: Collection[int] = ()
    window_column: str | None = None
    scheduled: Collection[str | None] = ()
    """The contexts in which schedules load it."""

    @classmethod
    def of(cls, resources: ResourceSet, id: int, zone: tzinfo) -> "Terms":
        if (flow := resources.find(Flow, id)) is None:
            return cls(zone)
        contexts = {place.context for _id, _schedule, place in resources.schedules_of(id)}
        return cls(zone, resources.agents(id), flow.window_column, {x for x in contexts if action_of(x) == "load"})


class Reading(NamedTuple):
    """How much a run read. For a run of an older release, only `read_all` is known."""

    read_all: bool = False
    window: Window | None = None
    state: WriterState | None = None
    proving_since: datetime | None = None
    """When the proof in slices began that the run went on with."""


def action_of(context: str | None) -> str:
    return {"KeySweep": "sweep", "Reconcile": "reconcile"}.get(context or "", "load")


def window_of(context: str | None, today: date) -> Window:
    with suppress(UsageError):
        window = resolve_context(context, "Temporal", today).window
        return next(iter(between([window], OPEN.first, OPEN.last)), OPEN)
    return OPEN


def work_of(record: RunRecord, reading: Reading, terms: Terms) -> Work:
    """What a run did that succeeded, perhaps with warnings."""
    action, state, began = record.action, reading.state, None
    is_windowed = record.context.startswith(("Total", "Temporal"))
    days = [window_of(record.context, _day(record.started_when, terms.zone))] if is_windowed else []
    days += [reading.window] if is_windowed and reading.window else []
    exact = action in ("verify", "repair") and not _is_in_doubt(record)
    whole = reading.read_all or record.context == "Total"
    if action in ("verify", "repair"):
        days, whole = days if exact or action == "repair" else [], whole and exact
    elif (
        state and not state.proving and (action == "reconcile" or (state.proof and state.proof.job_id == record.job_id))
    ):
        # A reconcile reads only the days that were ever loaded.
        days, whole = [*days, *(state.days.periods or state.days.loaded or [OPEN])], True
        began = reading.proving_since if state.proof and state.proof.at == reading.proving_since else None
    elif whole:
        days = [OPEN]
    kept_extra = action != "repair" and bool(record.extra)
    others = set(terms.agents) - {record.agent_id}
    begins = state.days.begins if state else None
    return Work(action, record.context, merged(days), exact, whole, kept_extra, began, begins, others)


def makes_up_for(missed: datetime, record: RunRecord, work: Work, terms: Terms) -> bool:
    """Whether a good load stands in for one that a schedule missed. One of quite other days does not."""
    if not (work.days and terms.scheduled):
        return True
    times = (missed, record.started_when)
    asked = [window_of(context, _day(at, terms.zone)) for context in terms.scheduled for at in times]
    return any(between(work.days, each.first, each.last) for each in asked)


def is_refused(record: RunRecord) -> bool:
    """A sweep that is refused ends with a warning, and has done nothing."""
    return any(each.code == "sweep-refused" for each in record.warnings)


def troubles_of(record: RunRecord, terms: Terms) -> list[Trouble]:
    at, today = record.finished_when or record.started_when, _day(record.started_when, terms.zone)
    own = {"action": record.action, "agent": record.agent_id, "schedule": record.schedule_id, "context": record.context}

    def trouble(kind: Kind, **more: Any) -> Trouble:
        times = {"since": at, "at": at, "first_run": record.job_id, "run": record.job_id}
        return Trouble.model_validate({"kind": kind, **own, **times, **more})

    if record.status == "failed":
        if record.action in ("undo", "publish"):
            return [trouble("cut")] if record.tables else []
        # Such a flow can never be loaded as Total.
        is_no_total = any(each.code == "total-by-period" for each in record.warnings)
        return [trouble("failed", **_owed(record.action, None if is_no_total else record.context, today))]
    if is_refused(record):
        return [trouble("refused")] if record.status == "warning" else []
    found = [
        trouble("accepted" if each.accepted else "notice", warning=each.code)
        for each in record.warnings
        if each.code not in _TOLD_ELSEWHERE and record.action not in ("undo", "publish")
        if each.doubt or not each.accepted
    ]
    if _differs(record) and record.action == "verify":
        found.append(trouble("wrong-rows", days=_wrong_days(record, today, terms), extra=bool(record.extra)))
    elif _differs(record):
        # Only a repair of all rows can tell whether those that it kept have left the source.
        found.append(trouble("wrong-rows", context="Total", extra=True))
    return found


def trouble_of_step(firing: Firing, step: Step, now: datetime, zone: tzinfo) -> Trouble:
    """The trouble of a flow that a firing left without a run."""
    action = action_of(step.context)
    return Trouble(
        kind="skipped" if step.status == "skipped" else "not-started",
        action=action,
        schedule=firing.schedule_id or None,
        since=now,
        at=now,
        firing=firing.id,
        **_owed(action, step.context, _day(now, zone)),
    )


def _owed(action: str, context: str | None, today: date) -> dict[str, Any]:
    if action != "load":
        return {"context": context, "days": [window_of(context, today)]}
    window = window_of(context, today)
    if context in (None, "Incremental") or (window == OPEN and context != "Total"):
        return {"context": None}
    # The days to come are owed only where they are the point.
    past = [] if "Future" in str(context) else between([window], OPEN.first, today)
    return {"context": context, "days": past or [window]}


def _differs(record: RunRecord) -> bool:
    if record.action == "verify":
        return bool(record.missing or record.extra or record.different or record.missing_columns)
    return record.action == "repair" and any(one.code == "differences" and not one.accepted for one in record.warnings)


def _is_in_doubt(record: RunRecord) -> bool:
    return _differs(record) or any(each.doubt and not each.accepted for each in record.warnings)


def _wrong_days(record: RunRecord, today: date, terms: Terms) -> list[Window]:
    """The verify's window, or only its months with wrong rows where all those rows are known to lie in them."""
    window, column = window_of(record.context, today), (terms.window_column or "").casefold()
    months = [each for each in record.months if each.month and each.column.casefold() == column]
    placed = sum(each.missing + each.extra + each.different for each in months)
    if record.missing_columns or placed != (record.missing or 0) + (record.extra or 0) + (record.different or 0):
        return [window]
    with suppress(ValueError):
        periods = [period_of(date.fromisoformat(f"{each.month}-01"), "month") for each in months]
        if all(cut := [between([each], window.first, window.last) for each in periods]):
            return merged(each for (each,) in cut)
    return [window]


def _day(instant: datetime, zone: tzinfo) -> date:
    return instant.astimezone(zone).date()
