"""Comparisons with the cursor that miss changed rows."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from comporta.lint.outputs import Output, listed, namesakes
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.sql.cuts import Cut, is_needed, passes
from comporta.model.sql.dates import Sample, compare, instant, value
from comporta.model.sql.terms import Term

_LAST_ROW = datetime(2026, 10, 14, 8, 20, 30)


def cursor_after(column: Term) -> datetime:
    """A sample cursor, as that column would give it."""
    return instant(column, Sample(_LAST_ROW, {})) or _LAST_ROW


def comparisons(output: Output) -> Iterator[Finding]:
    sides = output.sides
    compared = [cut for _whole, found in output.filters for cut in found if cut.columns and cut.op != "in"]

    def is_on(cut: Cut, *terms: Term) -> bool:
        return any(output.meets(cut.columns, each.columns) or namesakes(cut.columns, each.columns) for each in terms)

    for side in sides:
        own = [cut for cut in compared if is_on(cut, side)]
        tables = {table for column in side.columns for table in column.tables}
        near = [cut for cut in compared if len(sides) == 1 or any(each.tables & tables for each in cut.columns)]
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
    if (
        is_backward
        or all(passes(whole, later, only) is False for whole in wholes)
        or all(_is_coarse(cut, cursor) for cut in own)
    ):
        message = _(
            "{bound} leaves out rows that are newer than the cursor, so they would never be loaded. Write {right}.",
            bound=own[0].term.text,
            right=listed(own[0].columns) + " > '{LastDataPoint}'",
        )
        yield output.warning(own[0].term, "cursor-column-mismatch", message)


def _is_coarse(cut: Cut, cursor: datetime) -> bool:
    """As in `trunc(x) >= cursor`, which misses the rest of the cursor's day. Beside a date, a literal is a date."""
    if cut.subject is None or not cut.subject.args or (cut.subject.op == "cast" and cut.bound.op == "text"):
        return False
    sample = Sample(cursor + timedelta(hours=1), {"LastDataPoint": cursor})
    return compare(">=", value(cut.subject, sample), value(cut.bound, sample)) is False
