"""A run's context, and the window of days that it stands for."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from comporta.model.errors import UsageError
from comporta.model.i18n import _
from comporta.model.loads import KINDS, LoadType
from comporta.model.messages import advise
from comporta.model.values import Value

TEMPORAL_FORMS = (
    "Temporal:Days:N",
    "Temporal:Future:N",
    "Temporal:Month:M-YYYY",
    "Temporal:Month:Current",
    "Temporal:Month:Previous",
    "Temporal:Months:N",
    "Temporal:Year:YYYY",
    "Temporal:Year:Current",
    "Temporal:Range:YYYY-MM-DD..YYYY-MM-DD",
)
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}


class Window(Value):
    """Whole days, both ends included."""

    first: date
    last: date

    @property
    def after(self) -> date:
        return self.last + timedelta(days=1)

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"


OPEN = Window(first=date(1910, 1, 1), last=date(2100, 1, 1))


@dataclass(frozen=True)
class Context:
    text: str
    window: Window = OPEN

    @property
    def total(self) -> bool:
        return self.text == "Total"

    @property
    def sweep(self) -> bool:
        return self.text == "KeySweep"

    @property
    def reconcile(self) -> bool:
        return self.text == "Reconcile"

    @property
    def rolling(self) -> bool:
        """Whether its window follows today, and so may pass over days between two runs."""
        return bool(re.fullmatch(r"Temporal:(Days:.*|Months:.*|.*:Current|Month:Previous)", self.text))


def midnight(day: date, zone: tzinfo) -> datetime:
    """When the day starts. Where a clock change makes that two instants or none, the later, as databases read it."""
    return max(datetime.combine(day, time(fold=fold), zone).astimezone(UTC) for fold in (0, 1))


def period_of(day: date, unit: str) -> Window:
    """The day, week, month, quarter or year that holds this day. A week starts on Monday."""
    if months := MONTHS_IN.get(unit):
        first = day.replace(month=day.month - (day.month - 1) % months, day=1)
        month = first.month + months - 1
        return Window(first=first, last=date(day.year, month, calendar.monthrange(day.year, month)[1]))
    if unit == "week":
        return Window(first=day - timedelta(day.weekday()), last=day + timedelta(6 - day.weekday()))
    return Window(first=day, last=day)


def context_forms(load_type: LoadType) -> list[str]:
    """The contexts that a flow of this type may run in."""
    kind = KINDS[load_type]
    own = TEMPORAL_FORMS if kind.has_window else (load_type, "KeySweep") if kind.has_cursor else ()
    return [*own, "Total", "Reconcile"]


def fits(text: str | None, load_type: LoadType) -> bool:
    """Whether a context that is given to many flows applies to one of this type. If not, the flow keeps its own."""
    return (text or "").partition(":")[0] in ("Total", "KeySweep", "Reconcile", load_type)


def resolve_context(text: str | None, load_type: LoadType, today: date) -> Context:
    forms = context_forms(load_type)
    advice = advise(
        _("Pass --context with one of: {forms}.", forms=", ".join(forms)),
        _("Choose one of these contexts: {forms}.", forms=", ".join(forms)),
    )
    if text is None and KINDS[load_type].has_window:
        raise UsageError(_("a Temporal flow needs a context, which sets its window."), advice)
    text = load_type if text is None else text
    kind, _colon, rest = text.partition(":")
    if kind not in (load_type, *forms):
        raise UsageError(_("the context {text} does not fit load_type {type}.", text=text, type=load_type), advice)
    if text in ("Total", "Incremental", "KeySweep", "Reconcile"):
        return Context(text)
    try:
        window = _window(rest, today) if kind == "Temporal" else None
    except (ValueError, OverflowError):
        window = None
    # The first and last years have no neighbours to cut a window against.
    if window is None or not (window.first.year > 1 and window.last.year < 9999):
        raise UsageError(_("{text} is not a context.", text=text), advice)
    if window.first > window.last:
        raise UsageError(_("the window {text} ends before it starts.", text=text), _("Put the earlier day first."))
    return Context(text, window)


def _month(day: date, back: int = 0) -> Window:
    year, month = divmod(day.year * 12 + day.month - 1 - back, 12)
    return period_of(date(year, month + 1, 1), "month")


def _window(text: str, today: date) -> Window | None:
    if found := re.fullmatch(r"Days:([0-9]+)", text):
        return Window(first=today - timedelta(days=int(found[1])), last=today)
    if found := re.fullmatch(r"Future:([0-9]+)", text):
        return Window(first=today, last=today + timedelta(days=int(found[1])))
    if found := re.fullmatch(r"Month:(?:Current|([0-9]{1,2})-([0-9]{4}))", text):
        return _month(date(int(found[2] or today.year), int(found[1] or today.month), 1))
    if text == "Month:Previous":
        return _month(today, back=1)
    if found := re.fullmatch(r"Months:([0-9]+)", text):
        return Window(first=_month(today, back=int(found[1])).first, last=_month(today).last)
    if found := re.fullmatch(r"Year:(?:Current|([0-9]{4}))", text):
        return period_of(date(int(found[1] or today.year), 1, 1), "year")
    if found := re.fullmatch(r"Range:([0-9]{4}-[0-9]{2}-[0-9]{2})\.\.([0-9]{4}-[0-9]{2}-[0-9]{2})", text):
        return Window(first=date.fromisoformat(found[1]), last=date.fromisoformat(found[2]))
    return None
