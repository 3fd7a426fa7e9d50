"""Comparisons with the cursor that miss changed rows."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from comporta.lint.outputs import Output, listed
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.sql.cuts import Cut, is_needed, passes
from comporta.model.sql.dates import Sample, compare, instant, truncated, value
from comporta.model.sql.terms import Term

_LAST_ROW = datetime(2026, 10, 14, 8, 20, 30)
# The second is 12:20 in a format with hh. The step to a month's start sorts wrongly as dd/MM.
_NEXT_ROWS = [
    (_LAST_ROW, _LAST_ROW + timedelta(minutes=2)),
    (_LAST_ROW.replace(hour=0), _LAST_ROW.replace(hour=1)),
    (_LAST_ROW, datetime(2026, 11, 2)),
]


def cursor_after(column: Term, row: datetime = _LAST_ROW) -> datetime:
    """The cursor that this column gives after a sample row."""
    return instant(column, Sample(row, {})) or row


def comparisons(output: Output) -> Iterator[Finding]:
    sides = output.sides
    compared = [cut for cut in output.cuts if cut.columns and cut.op != "in"]

    def is_on(cut: Cut, *terms: Term) -> bool:
        return any(output.matches(cut.columns, each.columns) for each in terms)

    for side in sides:
        own = [cut for cut in compared if is_on(cut, side)]
        near = [cut for cut in compared if len(sides) == 1 or cut.tables & side.tables]
        if near and not own:
            yield _other_column(output, near[0], listed(side.columns))
        elif own and (left_out := output.unbounded(side)):
            yield _other_column(output, own[0], listed(left_out))
        elif own:
            yield from _wrong_way(output, side, own)
        for whole, found in output.filters:
            beside = [cut for cut in own if cut in found]
            # A second condition that is cast or moved back only spares the source some work.
            others = [cut for cut in found if cut in compared and not is_on(cut, *sides) and not cut.bound.args]
            if beside and others and is_needed(whole, others, beside):
                yield _other_column(output, others[0], listed(side.columns))


def _other_column(output: Output, cut: Cut, column: str) -> Finding:
    message = _(
        "the cursor is the greatest {cursor}, and the query compares it with {other}. A row whose {column} moves on "
        "while its {other} stays behind would never be loaded. Compare the cursor with the column that gives it.",
        cursor=output.flow.load_type_column,
        other=listed(cut.columns),
        column=column,
    )
    return output.warning(cut.term, "cursor-column-mismatch", message)


def _wrong_way(output: Output, side: Term, own: list[Cut]) -> Iterator[Finding]:
    cursor = cursor_after(side)
    values, only = {"LastDataPoint": cursor}, {cut.term for cut in own}
    later = Sample(cursor + timedelta(days=45 if cursor != _LAST_ROW else 2), values)
    wholes = [whole for whole, found in output.filters if any(cut in own for cut in found)]
    is_backward = not any(cut.op in (">", ">=", "<>", "") for cut in own)
    drops_later = all(passes(whole, later, only) is False for whole in wholes)
    if is_backward or drops_later or _skips_ahead(output, side, own, wholes):
        message = _(
            "{bound} leaves out rows that are newer than the cursor, so they would never be loaded. Write {right}.",
            bound=own[0].term.text,
            right=listed(own[0].columns) + " > '{LastDataPoint}'",
        )
        yield output.warning(own[0].term, "cursor-column-mismatch", message)


def _skips_ahead(output: Output, side: Term, own: list[Cut], wholes: list[Term]) -> bool:
    """Whether a row that follows the last one is left out, as by `trunc(x) >= cursor` or `x >= cursor + 1`."""
    starts = [cut for cut in own if cut.op in (">", ">=")]
    # A query that stops at the clock may load only whole days, and start at the next.
    if not starts or any(whole.reads_clock for whole in wholes):
        return False
    samples = (Sample(row, {"LastDataPoint": cursor_after(side, last) - output.lookback}) for last, row in _NEXT_ROWS)
    return any(all(_misses(output, cut, sample) for cut in starts) for sample in samples)


def _misses(output: Output, cut: Cut, sample: Sample) -> bool:
    if cut.subject is None:
        return False
    bound = value(cut.bound, sample)
    dialect = next((each.dialect for each in output.reader.texts if each.content is cut.term.sql), None)
    is_cast = cut.subject.op == "cast" or (dialect and dialect.sqlglot in ("postgres", "duckdb"))
    if is_cast and cut.subject.name == "date" and cut.bound.op == "text" and (time := instant(cut.bound, sample)):
        # Beside a date, a literal is a date.
        bound = truncated(time, "day")
    return compare(">=", value(cut.subject, sample), bound) is False
