"""Windows and cursors that leave rows out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from comporta.lint.lineage import Column, columns_in, is_namesake, origins
from comporta.lint.texts import Text, node_texts
from comporta.model.findings import Finding, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref, slug
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.operands import Row, Span

_MOVING = re.compile(
    r"(?:^|-)(?:data|dt|dh)?(?:venc|vcto|vcmto|altera|atualiz|modifi|prorrog|reagend|updat|chang)"
    r"|(?:^|-)(?:ult|ultim[ao]|last|due|alt|upd)(?:-|$)"
)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Bound(NamedTuple):
    """A comparison of some columns with a variable."""

    variable: str
    operator: str
    """As in `column >= variable`."""
    columns: frozenset[Column]
    select: int
    """The index of the SELECT that holds it."""
    offset: int
    moved_back: bool


def _bounds(text: Text) -> Iterator[Bound]:
    row = text.row
    for place in text.places if text.dialect else ():
        index = next(index for index, token in enumerate(row.tokens) if token.end > place.start)
        span: Span | None = row.with_casts((index, index))
        while span and not (found := _compared(row, span)):
            span = row.brackets(span)
        if span and found:
            operator, operand = found
            moved = span != row.with_casts((index, index)) or row.key(span[1] + 1) == "-"
            select = row.walk(operand[0], -1, frozenset({"SELECT"}))
            while row.key(select) in ("(", "CASE"):
                select = row.walk(select - 1, -1, frozenset({"SELECT"}))
            yield Bound(place.name, operator, columns_in(row, operand), select, row.tokens[operand[0]].start, moved)


def _compared(row: Row, span: Span) -> tuple[str, Span] | None:
    before, after = span[0] - 1, span[1] + 1
    between = before if row.key(before) == "BETWEEN" else row.between_of(before)
    if between is not None and (operand := row.operand_before(between)):
        return (">=" if between == before else "<="), operand
    if row.key(before) in _MIRRORED and (operand := row.operand_before(before)):
        return row.key(before), operand
    if row.key(after) in _MIRRORED and (operand := row.operand_after(after)):
        return _MIRRORED[row.key(after)], operand
    return None


def _replaces_window(flow: Flow) -> bool:
    return bool(flow.load_type == "Temporal" and flow.mode(unique=False) == "replace_window" and flow.load_type_column)


def window_column(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if not _replaces_window(flow):
        return
    column, texts = flow.load_type_column or "", node_texts(ref, flow)
    windows = [(text, bound) for text in texts for bound in _at_both_ends(text)]
    # Parsing the queries is slow, and most flows do not need it.
    if all(_is_on(frozenset({column.casefold()}), text, bound) for text, bound in windows):
        return
    names = origins(column, texts)
    own = {(text.where, bound.select) for text, bound in windows if _is_on(names, text, bound)}
    for text, bound in windows:
        # Where the window's column is bounded, another query may well bound a table of its own.
        if not _is_on(names, text, bound) and (not own or (text.where, bound.select) in own):
            message = _(
                "the query cuts the window by {other}, and the table's is cut by {column}, so rows would be lost. "
                "Use one column for both, or write_mode: upsert.",
                other=", ".join(sorted(map(str, bound.columns))),
                column=column,
            )
            yield text.warning(bound.offset, "window-column-mismatch", message)


def _is_on(names: frozenset[str], text: Text, bound: Bound) -> bool:
    return any(each.name in names and not is_namesake(text.row, bound.select, each, names) for each in bound.columns)


def _at_both_ends(text: Text) -> list[Bound]:
    ends: dict[object, dict[str, Bound]] = defaultdict(dict)
    for bound in _bounds(text):
        if bound.columns and (bound.variable, bound.operator[0]) in (("StartDate", ">"), ("EndDate", "<")):
            ends[frozenset(each.name for each in bound.columns), bound.select][bound.variable] = bound
    return [pair["StartDate"] for pair in ends.values() if len(pair) == 2]


def moving_window(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if _replaces_window(flow) and _MOVING.search(slug(flow.load_type_column or "")):
        message = _(
            "{column} sounds like a date that changes; a row that it moves to another window would stand twice. "
            "Use a date that never changes, or write_mode: upsert with a unique key.",
            column=flow.load_type_column,
        )
        yield warning(ref, ("load_type_column",), "window-column-moves", message)


def lookback(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if flow.load_type != "Incremental" or flow.lookback is not None:
        return
    for text in node_texts(ref, flow):
        for bound in _bounds(text):
            if (bound.variable, bound.operator) == ("LastDataPoint", ">") and not bound.moved_back:
                message = _(
                    "with > and no lookback, a row that ties with the cursor or commits late is never loaded. "
                    "Add lookback: 10m, or a count for a numeric cursor."
                )
                yield text.warning(bound.offset, "no-lookback", message)
                return
