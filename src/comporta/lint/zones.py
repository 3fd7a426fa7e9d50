"""A window or cursor column that is given in another time zone than the one in which the query compares it."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from comporta.lint.outputs import Output
from comporta.model import amounts
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.sql.cuts import CURSOR, MONTH, Cut, passes, start_of, window_values
from comporta.model.sql.dates import Sample
from comporta.model.sql.terms import Term

_SAMPLE = datetime(2026, 10, 14)


def shifted(output: Output, tenants: tzinfo | None) -> Iterator[Finding]:
    found = [cut for _whole, some in output.filters for cut in some]
    back = amounts.duration(str(output.flow.lookback)) or timedelta()
    for side in output.sides:
        ends = [cut for cut in found if output.meets(cut.columns, side.columns)]
        own = [cut for cut in ends if cut.op in (">", ">=")]
        if output.variables != CURSOR and _leaves_room(ends):
            continue
        gaps = {
            None if given is None or compared is None or bound is None else given - compared + bound
            for cut in own
            for given in _shifts(side, tenants)
            for compared in _shifts(cut.subject or side, tenants)
            for bound in _shifts(cut.bound, tenants)
        }
        # A cursor that falls behind only reads more.
        if gaps and all(gap and (output.variables != CURSOR or gap > back) for gap in gaps):
            message = _(
                "{column} is given in another time zone than the one in which {bound} compares it, so some hours of "
                "rows would be lost. Write the same expression in the condition as in the column.",
                column=output.flow.load_type_column,
                bound=own[0].term.text,
            )
            code = "cursor-column-mismatch" if output.variables == CURSOR else "window-bounds"
            yield output.warning(own[0].term, code, message)


def _leaves_room(ends: list[Cut]) -> bool:
    """Whether the query reads some hours more than the window, as one does that allows for a zone."""
    rows = (start_of(MONTH.first) - timedelta(hours=2), start_of(MONTH.after) + timedelta(hours=2))
    return any(all(passes(cut.term, Sample(row, window_values(MONTH))) for cut in ends) for row in rows)


def _shifts(term: Term, tenants: tzinfo | None) -> set[timedelta | None]:
    """How far its changes of zone may move a time. None where that cannot be told."""
    zones = [_offset(each.qualifier) for each in term.walk() if (each.op, each.name) == ("cast", "zone")]
    if any(each.op in ("+", "-", "other") or re.search("add|sub$", each.name) for each in term.walk() if each.args):
        return {None}
    match zones:
        case []:
            return {timedelta()}
        case [timedelta() as to, timedelta() as since]:
            return {to - since}
        case [timedelta() as only] if tenants:
            # The direction depends on whether the column has a zone.
            gap = only - (tenants.utcoffset(_SAMPLE) or timedelta())
            return {gap, -gap}
    return {None}


def _offset(name: str) -> timedelta | None:
    """Only of a zone's full name: databases differ on the sign of an offset."""
    if name.upper() in ("UTC", "GMT", "+00:00"):
        return timedelta()
    try:
        return ZoneInfo(name).utcoffset(_SAMPLE) if re.fullmatch(r"[A-Za-z_]+(/[A-Za-z_]+)+", name) else None
    except (LookupError, OSError):
        return None
