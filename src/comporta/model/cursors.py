"""How a reader's cursor moves. A reader is one extractor on one database.

A value is settled once every transaction that was open when it was read has ended, and the next run starts there.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Context as Precision
from decimal import Decimal
from typing import Any

from comporta.model.values import Exact, Value
from comporta.model.writer_state import NullRows, Pending, Position, ReaderState

DEFAULT_TIME, DEFAULT_COUNT = timedelta(hours=1), 1000
"""The default lookback: where a source cannot tell its open transactions, or a query may leave ties out."""
MANY_NULLS = 10_000
"""More rows without a cursor than this are not all read on every run."""
_MOST_PENDING = 20


class Start(Value):
    """What a reader is told before it reads."""

    position: Position = Position()
    nulls: NullRows | None = None
    marks: list[str] = []
    """Those of its pending positions."""


class Reading(Value):
    """What a reader tells after it has read."""

    greatest: Exact = None
    nulls: NullRows | None = None
    open: str | None = None
    """The mark of the transactions that were open. None if the source cannot tell."""
    ended: list[str] = []
    """The marks of its `Start` whose transactions had ended."""
    reads_ties: bool = True
    """False where its query compares with the cursor in a way that could not be edited."""


def advanced(state: ReaderState, reading: Reading, at: datetime, read_all: bool, own_lookback: bool) -> ReaderState:
    """The state once the reading is committed."""
    seen = Position(value=reading.greatest, null_key=reading.nulls.last_key if reading.nulls else None)
    settled, pending = state.settled, state.pending
    if ended := [place for place, each in enumerate(pending) if each.open in reading.ended]:
        settled, pending = pending[ended[-1]].position, pending[ended[-1] + 1 :]
    if read_all:
        capped = no_further(ReaderState(settled=settled, pending=pending), seen)
        settled, pending = capped.settled, capped.pending
    if not (own_lookback or (reading.open is not None and reading.reads_ties)):
        seen = Position(value=less_default(seen.value), null_key=less_default(seen.null_key))
    seen = _each(_highest, settled, seen)
    if not reading.open:
        return ReaderState(settled=seen, nulls=reading.nulls)
    if seen != (pending[-1].position if pending else settled):
        # The oldest settle first, so they stay.
        pending = [*pending[: _MOST_PENDING - 1], Pending(position=seen, open=reading.open, since=at)]
    return ReaderState(settled=settled, pending=pending, nulls=reading.nulls)


def no_further(state: ReaderState, end: Position) -> ReaderState:
    """The state, held back to `end`. A source may have been restored, so nothing is settled beyond what it has."""
    pending = [each.model_copy(update={"position": _each(lowest, each.position, end)}) for each in state.pending]
    return state.model_copy(update={"settled": _each(lowest, state.settled, end), "pending": pending})


def _each(pick: Callable[[Any, Any], Any], one: Position, other: Position) -> Position:
    return Position(value=pick(one.value, other.value), null_key=pick(one.null_key, other.null_key))


def lowest(*values: Any) -> Any:
    """The least value. None, the start of the source, if one is None or their types do not compare."""
    try:
        return None if None in values else min(values, key=_as_datetime)
    except TypeError:
        return None


def _highest(old: Any, new: Any) -> Any:
    return old if new is None or (old is not None and lowest(old, new) is new) else new


def _as_datetime(value: Any) -> Any:
    return datetime.combine(value, time()) if type(value) is date else value


def stepped_back(value: Any, step: Any) -> Any:
    if value is None or not step:
        return value
    try:
        if type(value) is date:
            return (_as_datetime(value) - step).date()
        return Precision(prec=80).subtract(value, step) if isinstance(value, Decimal) else value - step
    except (TypeError, OverflowError):
        # A step of another type, or to before the year 1: read everything.
        return None


def less_default(value: Any) -> Any:
    """The value less the default lookback. Text has none; a count stops at 0, since an API may refuse less."""
    if isinstance(value, date):
        return stepped_back(value, DEFAULT_TIME)
    if isinstance(value, int | float | Decimal):
        return max(stepped_back(value, DEFAULT_COUNT), min(value, type(value)(0)))
    return value
