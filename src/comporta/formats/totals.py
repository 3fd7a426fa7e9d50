"""Finds the totals and subtotals among a table's rows. Each needs both a label and the arithmetic."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from comporta.formats.body import Body
from comporta.formats.cells import Vector
from comporta.formats.grid import Columns, Row, kind_of
from comporta.formats.sums import Match, Sums, match, stated
from comporta.formats.total_marks import PLAIN, PURE, WORDED, as_mask, suspects

_HINT = re.compile(
    r"\W*((resultado |resumo )?geral|general|consolidado|acumulado|tod[ao]s|all|overall|resum(o|en)|summary|ttl|[Σ∑]"
    r"|\d+ (itens|items|registros|linhas|rows|records))\W*",
    re.I,
)
"""Labels a total, if the row adds up. Otherwise it is a name like any other."""
_FILLER = re.compile(r"tod[ao]s\b.*|geral|all|R\$|x+|\d+ [a-zà-ú()]+", re.I)
_PATIENCE = 300
"""After so many more misses than sums, blank and loose labels are taken for what the table's rows are like."""
_MOST_LEVELS = 6
_MOST_UNLABELLED = 10_000
"""A longer table of amounts alone is a program's, and summing each one would treble its time."""
Verdict = Literal["total", "doubt", "row"]


@dataclass
class _Suspect:
    position: int
    pattern: tuple[tuple[int, ...], ...]
    """Where its words for a total are, and which labels it leaves blank."""
    worded: bool = False
    pure: bool = False
    """Its label has no more than the word, and a period or the name of its group."""
    sparse: bool = False
    echoes: bool = False
    """It repeats a label of the row above."""
    own: bool = False
    """It has another label, of its own."""
    weak: bool = False
    """Its label is only a hint, or it has the next number of a key, or the table has no labels."""
    heads: bool = False
    """It has only labels of the row below, so it may be the subtotal of the group that it opens."""
    found: Match = field(default_factory=Match)
    before: Vector = field(default_factory=lambda: np.zeros(0))
    """The sums of the data above it."""
    big: bool = False
    """An amount of it is about as large as all those above together."""

    @property
    def plain(self) -> bool:
        """Its label says that it is a total, and nothing says otherwise."""
        return self.worded and not self.own and self.pure and (self.sparse or not self.echoes)

    @property
    def bare(self) -> bool:
        return not (self.worded or self.echoes)


def _suspect(body: Body, position: int, row: Row) -> _Suspect | None:
    columns = body.columns
    if not (amounts := stated(row, columns)):
        return None
    words = tuple(place for place, cell in enumerate(row.cells) if re.search(WORDED, cell))
    above = body.row(position - 1) if position else Row(0, [])
    new = [place for place in columns.labels if row.cell(place) != above.cell(place)]
    hints = () if words else tuple(place for place in new if _is_hint(row, place, position, columns))
    words += hints
    rest = [
        place
        for place, cell in enumerate(row.cells)
        if kind_of(cell) and place not in amounts and place not in words and not (words and _FILLER.fullmatch(cell))
    ]
    own = any(row.cells[place] != above.cell(place) for place in rest)
    blanks = tuple(place for place in columns.steady if place not in rest and place not in words)
    blanks += () if columns.labels or row.cells[0] else (0,)
    pure = any(re.search(PURE, row.cells[place]) or _names_group(body, position, row.cells[place]) for place in words)
    if own and bool(blanks) != pure and _opens_group(body, position, rest, blanks + words):
        return _Suspect(position, (words, blanks), pure, pure, bool(blanks), echoes=True, weak=True, heads=True)
    if own and not (words and (blanks or pure)):
        return None
    if hints and not re.search("[1-9]", "".join(amounts.values())):
        # Zeros add up too easily.
        return None
    if not (words or blanks) and (rest or (not columns.labels and body.size > _MOST_UNLABELLED)):
        return None
    keyed = not blanks and any(_follows(row.cells[place], above.cell(place)) for place in rest)
    echoes, weak = bool(rest) and not own, bool(hints) or keyed or not (words or columns.labels)
    return _Suspect(position, (words, blanks), bool(words), pure, bool(blanks), echoes, own, weak)


def _opens_group(body: Body, position: int, shared: list[int], others: tuple[int, ...]) -> bool:
    """Whether the row below has the same labels in some places, and others in the rest."""
    if position + 1 == body.size:
        return False
    row, below = body.row(position), body.row(position + 1)
    same = all(below.cell(place) == row.cell(place) for place in shared)
    return same and all(below.cell(place) not in ("", row.cell(place)) for place in others)


def _follows(key: str, above: str) -> bool:
    return key.isdecimal() and above.isdecimal() and len(key + above) < 40 and int(key) == int(above) + 1


def _is_hint(row: Row, place: int, position: int, columns: Columns) -> bool:
    """The count of the rows is one too, where a name belongs."""
    return bool(_HINT.fullmatch(row.cell(place))) or (row.cell(place) == str(position) and place not in columns.valued)


def _names_group(body: Body, position: int, label: str) -> bool:
    """Whether it only adds the word to a label of the row above or below, as in Centro Total."""
    name = re.sub(WORDED, " ", label).strip(" :-*").lower()
    beside = (body.row(at) for at in (position - 1, position + 1) if 0 <= at < body.size)
    return bool(name) and any(name == row.cell(place).lower() for row in beside for place in body.columns.labels)


def find_totals(body: Body, end: int) -> dict[int, Verdict]:
    """By position, the rows that are totals and those that may be. The foot, if any, starts at `end`."""
    misses: Counter[int] = Counter()
    found: list[_Suspect] = []
    ledger = None
    for position, mark in _marked(body, end, misses):
        if each := _suspect(body, position, row := body.row(position)):
            ledger = ledger or _Ledger(body)
            ledger.enter(each, row, found)
            found.append(each)
            mark = PLAIN if each.plain or (each.heads and each.worded) else mark
        misses[mark] += -1 if each and each.found.rows else 1
    if ledger:
        ledger.look_down(found)
    patterns = defaultdict(list)
    for each in found:
        patterns[each.pattern, each.pure, each.weak].append(each)
    closed = any(each.found.rows for each in found if each.position >= end - 1)
    verdicts: dict[int, Verdict] = {}
    for alike in patterns.values():
        sums = sum(bool(each.found.rows) for each in alike)
        usual = sums * 2 >= len(alike) and any(each.found.rows > 1 for each in alike)
        for each in alike:
            last, proven = each.position >= end - 1, usual and sums > 1
            if each.plain and end <= 1 and not re.search("[1-9]", "".join(body.row(each.position).cells)):
                verdicts[each.position] = "total"  # Of no rows.
            elif each.weak:
                verdicts[each.position] = _of_weak(each, last, proven, sums == len(alike))
            elif each.worded:
                verdicts[each.position] = _of_worded(each, last, usual, proven)
            else:
                verdicts[each.position] = _of_blank(each, last, usual, proven, closed, len(alike) == 1)
    return {position: verdicts[position] for position in sorted(verdicts) if verdicts[position] != "row"}


def _marked(body: Body, end: int, misses: Counter[int]) -> Iterator[tuple[int, int]]:
    """The first row and the last ones are always among them."""
    tail = max(end - 1, 0)
    if tail:
        yield 0, PLAIN
    for index, part in enumerate(body.parts):
        marks = np.zeros(0) if part.plain else suspects(body.cells(index), body.columns)
        for at in np.flatnonzero(marks[: max(tail - body.starts[index], 0)]).tolist():
            if body.starts[index] + at and (marks[at] == PLAIN or misses[int(marks[at])] < _PATIENCE):
                yield body.starts[index] + at, int(marks[at])
    yield from ((position, PLAIN) for position in range(tail, body.size))


def _of_weak(each: _Suspect, last: bool, proven: bool, exact: bool) -> Verdict:
    """With `exact`, every row like it adds up."""
    rows, firm, rare = each.found
    if each.heads:
        if firm and proven:
            return "total" if exact else "doubt"
        return "doubt" if firm and rows > 1 and each.worded else "row"
    if not (firm and rows > 1 and (last or proven or not each.position)):
        return "row"
    if each.own or not each.worded:
        return "doubt" if rare or (each.sparse and rows > 2) else "row"
    return "total" if rare or not each.echoes else "doubt"


def _of_worded(each: _Suspect, last: bool, usual: bool, proven: bool) -> Verdict:
    rows, firm, rare = each.found
    if rows and proven and (firm or each.plain):
        return "total"
    if each.plain:
        return "total" if firm and (rows > 1 or each.sparse or last) else "doubt"
    # It may be a name, such as Total Express, or a row with a text of its own.
    if firm and rows > 1 and (usual or last):
        sure = rare or (each.pure and (each.sparse or not each.own)) or (last and not (each.own or each.echoes))
        return "total" if sure else "doubt"
    return (
        "doubt"
        if not each.own and (proven or (last and (each.sparse or each.big)) or (each.pure and rows > 1))
        else "row"
    )


def _of_blank(each: _Suspect, last: bool, usual: bool, proven: bool, closed: bool, only: bool) -> Verdict:
    """A row may merely lack its text, and be a sum by chance."""
    rows, firm, rare = each.found
    if not rows:
        odd = last and each.bare and (each.big or (only and len(each.pattern[1]) > 1))
        return "doubt" if odd or proven else "row"
    if firm and each.bare and ((rare and (last or not each.position)) or (usual and closed and only)):
        return "total"
    if firm and proven and (closed or rare):
        return "total"
    return "doubt" if (usual and rows > 1) or (last and each.bare and (only or rows > 1)) else "row"


class _Ledger:
    """Sums the rows that are data, and knows where a sum may start."""

    def __init__(self, body: Body) -> None:
        self._body, self._sums = body, Sums(body)
        zero = self._sums.before(0)
        self._left_out = self._unsure = self._previous = self._zero = zero
        self._levels: list[Vector] = []
        """Where the last subtotal ended, the last total of subtotals, and so on."""
        self._owns: dict[int, Vector] = {}

    def enter(self, each: _Suspect, row: Row, earlier: list[_Suspect]) -> None:
        above = self._sums.before(each.position)
        group = self._group(each, above)
        own = self._sums.before(each.position + 1) - above
        each.before = now = above - self._left_out
        if each.heads:
            self._owns[each.position] = own
            return
        starts = [*self._levels, self._zero, self._previous, *(now - sums for sums in group), -self._unsure]
        # Where every row so far is zero, so is their total.
        sure = each.worded or (each.bare and now[-1, 0] > 1 and not now[:-1].any() and not own[:-1].any())
        matches = [match(row, self._body.columns, own, now - start, sure) for start in starts]
        level = max(range(len(starts)), key=lambda at: (matches[at].firm, bool(matches[at].rows)))
        each.found, self._previous = matches[level], now
        each.big = bool(now[-1, 1] > 1 and (abs(own[:-1, 0]) > abs(now[:-1, 0]) * 0.8).any())
        if level == len(starts) - 1:
            # It counts the unsure ones as rows, which they then are.
            for other in earlier:
                other.found = other.found if other.plain and other.found.rows > 1 else Match()
        if each.found.rows:
            level = min(level, _MOST_LEVELS) if level <= len(self._levels) else 0
            self._levels[: level + 1] = [now] * (level + 1)
        elif each.plain or not each.position:
            self._owns[each.position] = own
        if each.found.rows or each.plain:
            self._left_out = self._left_out + own
            self._unsure = self._unsure if each.plain and each.found.rows > 1 else self._unsure + own
        else:
            self._previous = now + own

    def _group(self, each: _Suspect, above: Vector) -> list[Vector]:
        """The sums of the rows right above it that share a label, since a group of one row may have no subtotal."""
        body, found = self._body, []
        index = body.index_of(each.position)
        at = each.position - body.starts[index]
        for place in body.columns.steady if each.sparse or each.echoes else ():
            labels = body.cells(index)[place].slice(max(at - 1000, 0), min(at, 1000))
            if len(labels) > 2 and labels[-1].is_valid and labels[-1] == labels[-2]:
                others = np.flatnonzero(~as_mask(pc.equal(labels, labels[-1])))
                found += [above - self._sums.before(each.position - len(labels) + int(at) + 1) for at in others[-1:]]
        return found

    def look_down(self, found: list[_Suspect]) -> None:
        """A total may stand above its rows, which end at the next total, at the next like it, or with the table."""
        if not self._owns:
            return
        bottom = following = self._sums.before(self._body.size) - self._left_out
        alike: dict[object, Vector] = {}
        for each in reversed(found):
            if (own := self._owns.get(each.position)) is not None:
                row, start = self._body.row(each.position), each.before + (0 if each.plain else own)
                ends = [following, alike.get(each.pattern, bottom), bottom] if each.plain or each.heads else [bottom]
                matches = (match(row, self._body.columns, own, end - start, each.worded) for end in ends)
                each.found = max(matches, key=lambda found: (found.firm, found.rows))
            if each.heads:
                alike[each.pattern] = each.before
            elif each.worded:
                following = alike[each.pattern] = each.before


def is_grand_total(body: Body, position: int, expected: bool) -> bool:
    """Whether a row is the sum of all those above it, whatever its label. Unless `expected`, beyond chance."""
    sums = Sums(body)
    above = sums.before(position)
    found = match(body.row(position), body.columns, sums.before(position + 1) - above, above, False)
    return found.rare or (expected and found.firm and found.rows > 2)
