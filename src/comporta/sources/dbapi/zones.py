"""Windows on a server whose session cannot be given the tenant's time zone."""

from datetime import datetime, timedelta, timezone, tzinfo

from comporta.model.contexts import midnight
from comporta.model.i18n import _
from comporta.model.sql.operands import Row
from comporta.model.sql.tokens import Dialect, tokens
from comporta.sources.visit import Visit

_COMPARISONS = frozenset({"=", "<", ">", "<=", ">=", "BETWEEN"})
_CONVERSIONS = frozenset({"AT", "CONVERT_TZ", "SWITCHOFFSET", "TODATETIMEOFFSET", "FROM_TZ", "TO_TIMESTAMP_TZ"})


def window_offset(visit: Visit) -> timezone | None:
    """The tenant's UTC offset at both edges of the window, or now if there is none. None if the edges differ."""
    zone, window = visit.zone, visit.window
    moments = [midnight(day, zone) for day in (window.first, window.after)] if window else [datetime.now(zone)]
    offsets = {each.astimezone(zone).utcoffset() or timedelta() for each in moments}
    # No server takes the seconds of a local mean time.
    return timezone(offset) if len(offsets) == 1 and not (offset := offsets.pop()).seconds % 60 else None


def session_offset(visit: Visit) -> timezone:
    return window_offset(visit) or timezone(datetime.now(visit.zone).utcoffset() or timedelta())


def offset_name(zone: timezone) -> str:
    return str(zone).removeprefix("UTC") or "+00:00"


def doubt_window(visit: Visit, theirs: tzinfo, sql: str, dialect: Dialect, zoned: list[str]) -> None:
    """Warns if the query cuts the window by one of the `zoned` columns, at another instant than the tenant does."""
    if not (visit.window and zoned):
        return
    days = (visit.window.first, visit.window.after)
    edges = [(datetime(day.year, day.month, day.day, tzinfo=theirs), midnight(day, visit.zone)) for day in days]
    cut = next((cut for cut, meant in edges if cut.timestamp() != meant.timestamp()), None)
    years = {str(day.year) for day in (*days, visit.window.last)}
    if cut and (column := _compared(Row(sql, tokens(sql, dialect, ())), zoned, years)):
        message = _(
            "the source compares {column} with dates in {theirs}, so its day {day} starts at {start} in {ours}, "
            "and rows at the window's edge would be lost. Convert the column to the tenant's zone in the condition.",
            column=column,
            theirs=theirs,
            day=cut.date(),
            start=f"{cut.astimezone(visit.zone):%Y-%m-%d %H:%M}",
            ours=visit.zone,
        )
        visit.warn("window-zone", message)


def _compared(row: Row, columns: list[str], years: set[str]) -> str | None:
    """The first of the columns that the query compares, in no zone of its own, with a value in one of those years."""
    names = {column.casefold(): column for column in columns}
    # The condition knows a column by its name before `AS`.
    for place, token in reversed(list(enumerate(row.tokens))):
        earlier = place - 2 if row.key(place - 1) == "AS" else place - 1
        if token.bare in names and earlier >= 0 and row.key(place + 1) in (",", "FROM"):
            source = row.tokens[earlier]
            if source.kind in ("word", "name") and source.key not in ("SELECT", "DISTINCT"):
                names.setdefault(source.bare, names[token.bare])
    for place, token in enumerate(row.tokens):
        if token.key in _COMPARISONS and (left := row.operand_before(place)) and (right := row.operand_after(place)):
            if token.key == "BETWEEN":
                right = row.operand_after(right[1] + 1) or right
            parts = row.tokens[left[0] : right[1] + 1]
            is_dated = any(year in each.text for each in parts if each.kind not in ("word", "name") for year in years)
            found = [names[each.bare] for each in parts if each.bare in names]
            if found and is_dated and not any(each.key in _CONVERSIONS for each in parts):
                return found[0]
    return None
