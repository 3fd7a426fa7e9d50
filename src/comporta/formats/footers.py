"""The rows at the foot of a file that are not data: totals, and the notes under them."""

import re
from collections.abc import Sequence

from comporta.formats.grid import HEAD_ROWS, Row, is_value, place_in
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.model.i18n import _, number

_TOTAL = re.compile(
    r"(sub-?|grand |valor )?(tota(l|is|ls)|soma|sum)( gera(l|is)| final| (de|d[ao]s?) \w+)?\s*(:.*|\(.*\)|R\$)?", re.I
)
_SURE = re.compile(r"\b(sub-?)?tota(l|is|ls)\b", re.I)
"""Soma is also a name."""
_SUMMARY = re.compile(r"\b(m[ée]dia|average|mean|saldo|balance|contagem|count|registros|records|linhas|rows)\b", re.I)
_MANY_ROWS = 50
"""No row of data outweighs so many others together."""


def foot_start(tail: Sequence[Row], given: int | None, file: str, notes: Notes) -> int | None:
    """The line from which on the last rows of the data are left out, if any are."""
    rows = [row for row in tail if row.filled]
    if given is not None:
        return _given_foot(rows, given, file, notes) if given and rows else None
    if len(rows) < 2:
        return None
    last = max(place for place, row in enumerate(rows) if not (place and _is_note(row)))
    total, body = rows[last], rows[:last]
    if body and _is_total(total) and _SURE.search(total.filled[0]) and not any(map(_is_total, body)):
        text = _(
            "rows left out from {place} on, which seems to hold totals ({cells}): {count}. "
            "Set FooterRows to {count} to confirm that, or to 0 to load them.",
            **_facts(rows, last, file),
        )
        # Its label alone does not prove it: Total is also a company.
        notes.warn("totals-row", text, not _adds_up(rows, last, whole=True))
        return total.line
    doubtful = [place for place in range(1, len(rows)) if _may_be_total(rows, place)]
    if body and _is_bare_total(rows, last):
        doubtful.append(last)
    if last + 1 < len(rows) and len(total.filled) > 1 and _stands_apart(rows, last + 1):
        doubtful.append(last + 1)
    if doubtful:
        text = _(
            "{place} may hold totals or a note, and not data: {cells}. Set FooterRows to {count} to leave it out "
            "with the rows under it, or to 0 to load them.",
            **_facts(rows, doubtful[0], file),
        )
        notes.warn("totals-row", text)
    return None


def _given_foot(rows: list[Row], given: int, file: str, notes: Notes) -> int:
    first = max(0, len(rows) - given)
    notes.log(_("{file}: rows left out at the foot: {count}.", file=file, count=number(len(rows) - first)))
    row, words = rows[first], " ".join(rows[first].filled)
    alike = first and len(row.filled) > 1 and len({_pattern(each) for each in rows[first - 1 :]}) == 1
    if alike and not (_is_total(row) or _SURE.search(words) or _SUMMARY.search(words) or _adds_up(rows, first)):
        text = _(
            "FooterRows leaves out {place}, which looks like the data above it: {cells}. "
            "Lower FooterRows, or read the files that have no footer with another node.",
            **_facts(rows, first, file),
        )
        notes.warn("totals-row", text)
    return row.line


def _facts(rows: list[Row], place: int, file: str) -> dict[str, object]:
    cells = " | ".join(rows[place].filled).replace(SURE_POINT, ".")[:80]
    return {"place": place_in(file, rows[place].line), "cells": cells, "count": len(rows) - place}


def _pattern(row: Row) -> tuple[bool | None, ...]:
    """For each cell, whether it is a number or a date; None if it is empty."""
    return tuple(is_value(cell) or cell.isdigit() if cell else None for cell in row.cells[: row.span])


def _is_note(row: Row) -> bool:
    """Such as may stand under the totals."""
    return len(row.filled) == 1 and not (_is_total(row) or is_value(row.filled[0]))


def _stands_apart(rows: list[Row], place: int) -> bool:
    """An empty line comes before it, and none before the row above."""
    steps = [rows[at].line - rows[at - 1].line for at in (place - 1, place) if at]
    return steps[-1] > 1 and steps[:-1] in ([], [1])


def _is_total(row: Row) -> bool:
    label, *rest = row.filled
    counts = all(is_value(cell) or cell.isdigit() or cell == "-" for cell in rest)
    return bool(_TOTAL.fullmatch(label)) and counts and bool(rest or re.search(r"\d", label))


def _may_be_total(rows: list[Row], place: int) -> bool:
    """A name that only holds the word, as Total Express does, needs the row's shape or its numbers to agree."""
    row = rows[place]
    label = row.filled[0]
    if not (_TOTAL.fullmatch(label) or _SURE.search(label)) or not any(map(str.isdigit, "".join(row.filled))):
        return False
    sparse = len(row.filled) < min(len(each.filled) for each in rows[max(0, place - 5) : place])
    # Where it has other words, as a state or a product, it is a row like the others.
    wordy = not all(is_value(cell) or cell.isdigit() or cell == "-" for cell in row.filled[1:])
    return _is_total(row) or (sparse and bool(_SURE.match(label))) or ((sparse or not wordy) and _adds_up(rows, place))


def _is_bare_total(rows: list[Row], place: int) -> bool:
    """Only numbers, and none in the first column, which the other rows all fill."""
    row, body = rows[place], rows[:place]
    first = body[0].cells.index(body[0].filled[0])
    alone = all(any(each.cells[first : first + 1]) for each in body) and not any(row.cells[first : first + 1])
    sparse = len(row.filled) + 1 < min(len(each.filled) for each in body)
    return alone and all(map(is_value, row.filled)) and (sparse or _adds_up(rows, place))


def _adds_up(rows: list[Row], place: int, whole: bool = False) -> bool:
    """Half its numbers are the sums of some rows just above it or, with `whole`, of all. A long file's first rows are
    out of sight, so there a number need only outweigh the rest."""
    above = rows[max(0, place - HEAD_ROWS) : place][::-1]
    for mark in ",.":
        totals = {at: total for at, cell in enumerate(rows[place].cells) if (total := _amount(cell, mark))}
        sums = dict.fromkeys(totals, 0.0)
        for count, row in enumerate(above if totals else (), start=1):
            for at in sums:
                sums[at] += _amount("".join(row.cells[at : at + 1]), mark)
            # Each row may have been rounded.
            near = (abs(total - sums[at]) <= min(abs(total) / 1000, count / 2) for at, total in totals.items())
            agree = sum(near)
            if count == len(above) >= _MANY_ROWS:
                agree = max(agree, sum(abs(total) >= abs(sums[at]) > 0 for at, total in totals.items()))
            if agree * 2 >= len(totals) and (count == len(above) or not whole):
                return True
    return False


def _amount(cell: str, mark: str) -> float:
    """Roughly, and 0 for what is no number."""
    if not (is_value(cell) or cell.isdigit()) or re.search(r"\d[-/:]\d|%", cell):
        return 0
    digits = re.sub(rf"[^\d{mark}{SURE_POINT}]", "", cell).replace(mark, ".").replace(SURE_POINT, ".")
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", digits):
        return 0
    return -float(digits) if "-" in cell or "(" in cell else float(digits)
