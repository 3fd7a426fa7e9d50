"""Decides which rows under a header are not data: totals, notes, and what `FooterRows` names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from comporta.formats.body import Body, is_filled
from comporta.formats.cells import Vector
from comporta.formats.grid import AMOUNTS, HEAD_ROWS, VALUES, Row, kind_of
from comporta.formats.headers import KEY
from comporta.formats.notes import Notes
from comporta.formats.total_marks import PURE, WORDED
from comporta.formats.totals import find_totals, is_grand_total
from comporta.model.i18n import _, number

_NOTE_WORD = re.compile(
    r"(f(o|ue)ntes?|notas?|obs|observa[cç]\w+|legenda|filtros?|usu[aá]rio|elabora[cç][aã]o|sources?|notes?|user)"
    r"( (\d+|aplicad\w+|utilizad\w+|t[eé]cnicas?|explicativas?|gera(l|is)|importantes?|(d[eo]s? )?dados))?\.?",
    re.I,
)
_ENDING = re.compile(rf"{_NOTE_WORD.pattern} ?:|(legenda|notas|notes)$", re.I)
_NOTE = re.compile(
    rf"{_ENDING.pattern}|(sub-?)?total[^:]*: ?\S|(\*+|#|\(\d\)|[¹²³©]) ?[^\W\d]+ \w"
    r"|p[aá]g(ina|e|\.) ?\d|\(?(valores|dados) (em|sujeitos|parciais|preliminares|referentes|expressos|de \d)"
    r"|(\w+ )?(gerad|emitid|impress|exportad|extra[ií]d|atualizad|elaborad)[ao]s? (em|por|pel[ao]|[aà]s)\b"
    r"|(\w+ )?(generated|printed|exported|updated) (on|by|at)\b|\W*(fim d[aeo]|end of) (relat|arquivo|list|report|file)"
    r"|\(?\d+ (registros?|linhas?|rows?|records?)\b|nenhum (registro|resultado|dado)|`{3}$",
    re.I,
)
"""What no row of data starts with."""
_SUMMARY = re.compile(
    r"\W*(m[ée]dia|average|mean|m[aá]ximo|m[ií]nimo|saldo|balance|contagem|count|fim|trailer"
    r"|((qtde?|quantidade|n[uú]mero|n[º°o])\.? (de )?)?(registros|records|linhas|rows))( \w+)?\W*",
    re.I,
)
_SURE = 2
"""The signs that make a note of a row. With fewer, it is a doubt."""


def left_out(bodies: Sequence[Body], footer_rows: int | None, notes: Notes) -> list[set[int]]:
    """For each file, the positions of its rows that are not data."""
    if footer_rows == 0:
        return [set() for _body in bodies]
    feet = [range(max(body.size - (footer_rows or 0), 0), body.size) for body in bodies]
    labels = ["".join(body.row(foot[0]).filled[:1]) if foot else "" for body, foot in zip(bodies, feet, strict=True)]
    # Among several files, a footer's label is in more than one.
    counts = Counter(labels)
    seen = [
        _foot_within(body, foot, counts[label] > 1 or len(bodies) == 1)
        for body, foot, label in zip(bodies, feet, labels, strict=True)
    ]
    found = []
    for body, foot, own in zip(bodies, feet, seen, strict=True):
        # Where another file has such a footer, it is plain that this one has none, or a shorter one.
        if own != foot and not any(len(other) == footer_rows for other in seen):
            text = _(
                "FooterRows leaves out {place}, which looks like the data above it: {cells}. "
                "Lower FooterRows, or take it out: totals and notes are found without it.",
                **body.row(foot[0]).facts(body.name),
            )
            notes.warn("totals-row", text)
            own = foot
        if own:
            notes.log(_("{file}: rows left out at the foot: {count}.", file=body.name, count=number(len(own))))
        found.append({*own, *_judged(body, own, notes)} if body.size else set())
    return found


def _foot_within(body: Body, foot: range, expected: bool) -> range:
    """From the first of these rows that can be told from data."""
    for position in foot:
        row = body.row(position)
        label, columns = row.filled[0] if row.filled else "", body.columns
        others = sum(kind_of(cell) == "text" for cell in row.cells) - 1
        worded = any(re.search(WORDED, cell) for cell in row.cells) or _SUMMARY.fullmatch(label)
        if (
            (worded and columns.is_sparse(row))
            or (others < 1 and (re.search(PURE, label) or _SUMMARY.fullmatch(label)))
            or body.fields(position)
            or (not _is_data(body, position) and _signs(body, position))
            or (position == foot[0] and is_grand_total(body, position, expected))
            or ((worded or columns.is_sparse(row)) and position in find_totals(body, position + 1))
        ):
            return range(position, foot.stop)
    return range(foot.stop, foot.stop)


def _judged(body: Body, given: range, notes: Notes) -> set[int]:
    end = body.size
    while end > max(body.size - HEAD_ROWS - len(given), 0) and (end - 1 in given or not _is_data(body, end - 1)):
        end -= 1
    verdicts = {position: each for position, each in find_totals(body, end).items() if position not in given}
    totals = [position for position, each in verdicts.items() if each == "total"]
    doubts = [position for position, each in verdicts.items() if each == "doubt"]
    remarks, unsure = _notes(body, range(end, given.start), verdicts.keys())
    totals += [position for position in remarks if re.search(PURE, body.row(position).filled[0])]
    if totals:
        text = _("rows of totals that were left out: {count}, such as {place}: {cells}.")
        notes.warn("totals-row", text.format(count=number(len(totals)), **body.row(totals[0]).facts(body.name)), False)
    if doubts:
        text = _(
            "{place} may be a total, but the rows do not show it: {cells}. It is loaded as a row if you accept this. "
            "If it is a total, correct the file or set FooterRows to leave it out; FooterRows: 0 loads every row.",
            **body.row(doubts[0]).facts(body.name),
        )
        notes.warn("totals-row", text)
    if remarks:
        text = _("notes that were left out: {count}, such as {place}: {cells}.")
        notes.log(text.format(count=number(len(remarks)), **body.row(remarks[0]).facts(body.name)))
    if unsure:
        text = _(
            "{place} may be a note or a heading, and not data: {cells}. It is loaded as a row if you accept this. "
            "FooterRows leaves out the last rows, and FooterRows: 0 loads every row.",
            **body.row(unsure[0]).facts(body.name),
        )
        notes.warn("totals-row", text)
    return {*totals, *remarks}


def _notes(body: Body, foot: range, totals: Collection[int]) -> tuple[list[int], list[int]]:
    """The rows that are notes, and those that may be."""
    found, unsure = [], []
    for position in islice(_lone_texts(body, foot.start), 10 * HEAD_ROWS):
        text = (row := body.row(position)).filled[0]
        if _NOTE.match(text) and (_stands_apart(body, position + 1) or not _ENDING.match(text)):
            found.append(position)
        elif (
            position - 1 in totals
            or (position + 1 in totals and re.search(PURE, text))
            or _stands_apart(body, position)
            or _is_astray(body, row)
            or _ENDING.match(text)
            or re.search(r":( |$)", text)
        ):
            unsure.append(position)
    if (after := max(totals, default=0) + 1) > 2 and after < foot.start:
        unsure += [after] if _stands_apart(body, after) or body.columns.is_sparse(body.row(after)) else []
    rest = [position for position in foot if position not in totals]
    for at, position in enumerate(rest):
        if (signs := _signs(body, position, position - 1 in totals)) >= _SURE:
            return found + rest[at:], unsure
        unsure += [position] if signs else []
    return found, unsure


def lone_cells(cells: list[pa.Array]) -> Vector:
    """Marks the rows that fill one cell of several."""
    if len(cells) < 2 or sum(not column.null_count for column in cells) > 1:
        return np.zeros(len(cells[0]), bool)
    return np.asarray(sum(is_filled(column).astype(np.int16) for column in cells) == 1)


def _lone_texts(body: Body, end: int) -> Iterator[int]:
    wide = sum(map(bool, body.columns.kinds)) > 1
    for position in islice(body.marked(lambda index: lone_cells(body.cells(index))), 50 * HEAD_ROWS * wide):
        if position < end and kind_of(body.row(position).filled[0]) == "text":
            yield position


def _is_data(body: Body, position: int) -> bool:
    """Whether it is so like the other rows that the foot must start below it."""
    row, columns = body.row(position), body.columns
    if not row.filled:
        return True
    label, *rest = row.filled
    if len(columns.kinds) < 2:
        return not (_NOTE.match(label) and (_stands_apart(body, position) or _is_astray(body, row)))
    if (label.endswith(":") and not any(cell.endswith(":") for cell in body.row(0).cells)) or _SUMMARY.fullmatch(label):
        return sum(kind_of(cell) == "text" for cell in rest) > 0 and _has_amount(body, row)
    if KEY.fullmatch(label) and len(rest) == 1 and _stands_apart(body, position):
        return False
    whole = bool(rest) and not (columns.is_sparse(row) or _is_astray(body, row))
    if set(columns.valued) <= set(columns.labels):
        return whole and not (_NOTE.match(label) and (_stands_apart(body, position) or body.fields(position)))
    return _has_amount(body, row) and (not _NOTE.match(label) or (whole and not _stands_apart(body, position)))


def _has_amount(body: Body, row: Row) -> bool:
    places = (place for place in body.columns.valued if place not in body.columns.labels)
    return any(kind_of(row.cell(place)) in AMOUNTS for place in places)


def _is_astray(body: Body, row: Row) -> bool:
    """Whether it starts with a word where numbers or dates belong."""
    place = row.cells.index(row.filled[0])
    return place in body.columns.valued and kind_of(cell := row.cells[place]) == "text" and not cell[0].isdigit()


def _stands_apart(body: Body, position: int) -> bool:
    return position > 0 and body.row(position).gap(body.row(position - 1)) > body.columns.spacing


def _signs(body: Body, position: int, under_total: bool = False) -> int:
    """Of being a note, in a row that is unlike data. A row may also merely lack its other values."""
    row, columns = body.row(position), body.columns
    label, text, apart = row.filled[0], ", ".join(row.filled), _stands_apart(body, position)
    if kind_of(label) in VALUES:
        # The day on which a report was printed.
        return _SURE * (apart and kind_of(label) == "date" and not columns.fit(row.cells.index(label), label))
    # Neither tells a note from the end of a row that a line break cut in two.
    misfit = _is_astray(body, row) or body.fields(position) > 0
    short = misfit or len(row.filled) == 1 or columns.is_sparse(row)
    prose = bool(re.search(r" [a-zà-ú]{4}", text)) and all(cell[0].islower() for cell in row.filled[1:])
    sentence = bool(re.search(r" [a-zà-ú]{4,}[.!]$", text))
    long = len(label) > columns.longest and (
        sentence or apart or (len(label.split()) > 2 and len(label) > 2 * columns.longest)
    )
    # As in Fonte;IBGE, which is surer if words stand where amounts belong.
    keyed = bool(_NOTE_WORD.fullmatch(label)) and len(row.filled) > 1 and not _has_amount(body, row)
    wordy = any(kind_of(row.cell(place)) == "text" for place in columns.valued)
    if _SUMMARY.fullmatch(label) and len(row.filled) > 1:
        return under_total * _SURE + apart + short
    return (
        _SURE * bool(_NOTE.match(label) or (label.endswith(":") and len(row.filled) > 1))
        + keyed * (1 + wordy)
        + under_total * (1 + short)
        + short * (prose * (sentence + long) + bool(re.search(r":( |$)", label)))
        + apart * (1 + bool(KEY.fullmatch(label) and not _has_amount(body, row)))
        + (misfit or bool(re.search(PURE, label)))
    )
