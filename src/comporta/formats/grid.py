"""A grid of cells, be it a CSV file or a sheet: its rows, and what its columns usually hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from comporta.formats.date_layouts import DAY_FIRST, layout_of
from comporta.formats.numbers import SURE_POINT, Numbers
from comporta.model.i18n import _

HEAD_ROWS = 200
"""How far down a header is looked for, and how many rows show what the columns hold."""
MAX_COLUMNS = 16_384
PADDING = " \t\r\n\v\f\x1a\xa0\u2007\u200b\u202f\ufeff"
Kind = Literal["", "text", "date", "whole", "fraction", "clock"]
AMOUNTS = frozenset({"whole", "fraction", "clock"})
VALUES = AMOUNTS | {"date"}
_NINES = str.maketrans("012345678", "9" * 9)
_NOTHING = re.compile(r"[\W_]*|n/?[ad]|null|nan|none|\\n|#\S+[!?]|#n/[ad]", re.I)
_KEY = re.compile(r"(?<![^\W_])(ID|C[OÓ]D(IGO|E)?|CPF|CNPJ|CEP|MATR[IÍ]CULA|SKU)(?![^\W_])|^(ANO|YEAR|M[EÊ]S|DIA)$")
_QUANTITY = re.compile(r"QT[DEY]|QUANT|VALOR|VALUE|^VLR?\b|AMOUNT|TOTAL|PRE[CÇ]O|PRICE|VENDAS|SALDO|RECEITA|CUSTO|PESO")
RULE = r"^[-=_*][-=_*+]{2,}$"
"""A cell of a line that is drawn across a table."""
PAGE = r"(?i)^(p[aá]g(ina|e)?|folha)[.: ]+[0-9]+( ?(/|de|of) ?[0-9]+)?$"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def span(self) -> int:
        """Up to its last value."""
        return max((place for place, cell in enumerate(self.cells, start=1) if cell), default=0)

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def facts(self, file: str) -> dict[str, str]:
        """For a message."""
        return {"place": place_in(file, self.line), "cells": " | ".join(self.filled).replace(SURE_POINT, ".")[:80]}

    def gap(self, above: "Row") -> int:
        """The empty lines between the two."""
        return max(0, self.line - above.line - 1 - sum(cell.count("\n") for cell in above.cells))


@dataclass(frozen=True)
class Header:
    line: int
    """Its last line; 0 if there is none."""
    titles: list[str]
    """In upper case, up to the last that is not empty."""
    rows: Sequence[Row] = ()
    """Its lines and the titles above them, which a report repeats on each page."""

    def names(self, width: int) -> list[str]:
        titles = [*self.titles, *[""] * width][:width]
        return [title or f"COLUMN_{place}" for place, title in enumerate(titles, start=1)]


@dataclass(frozen=True)
class Columns:
    """What a table's first rows show of its columns, which go by position."""

    kinds: list[frozenset[Kind]]
    valued: list[int]
    """Those that mostly hold numbers or dates."""
    labels: list[int]
    """Those that name a row, and that nobody sums: texts, dates and keys."""
    steady: list[int]
    """The labels that most rows fill."""
    spacing: int
    """The empty lines between one row and the next."""
    longest: int
    """The length of the longest cell that a row starts with."""

    def fit(self, place: int, cell: str) -> bool:
        kind, seen = kind_of(cell), self.kinds[place] if place < len(self.kinds) else frozenset()
        return not (kind and seen) or kind in seen or (kind == "whole" and "fraction" in seen)

    def is_sparse(self, row: Row) -> bool:
        return not all(kind_of(row.cell(place)) for place in self.steady)


def columns_of(head: Sequence[Row], header: Header) -> Columns:
    below = [row for row in head if row.line > header.line and row.filled]
    # Notes may outnumber the rows of a short table.
    rows = list(takewhile(lambda row: len(row.filled) > 1 or ":" not in row.filled[0], below)) or below
    rows = [row for row in rows if len(row.filled) > 1 and not row.filled[0].endswith(":")] or rows
    rows = [row for row in rows if any(kind_of(cell) in VALUES for cell in row.cells)] or rows
    rows = [row for row in rows if len(row.cells) >= len(header.titles)] or rows
    kinds: list[frozenset[Kind]] = []
    valued, labels, steady = [], [], []
    for place, title in enumerate(header.titles):
        seen = [kind for row in rows if (kind := kind_of(row.cell(place)))]
        if seen and seen.count("text") * 2 <= len(seen):
            valued.append(place)
        is_key = (not any(kinds) or _KEY.search(title)) and not (_QUANTITY.search(title) or "fraction" in seen)
        if seen and (is_key or sum(kind in AMOUNTS for kind in seen) * 2 < len(seen)):
            labels.append(place)
            steady += [place] if len(seen) * 2 >= len(rows) else []
        kinds.append(frozenset(seen))
    spacing = min((row.gap(above) for above, row in pairwise([*header.rows[-1:], *below])), default=0)
    return Columns(kinds, valued, labels, steady, spacing, max((len(row.filled[0]) for row in rows), default=0))


def place_in(file: str, line: int) -> str:
    return _("line {line} of {file}", line=line, file=file)


def clean_text(cell: str) -> str:
    """Without padding, or the formula by which exports make Excel keep a code's zeros."""
    cell = cell.strip(PADDING)
    return cell[2:-1].strip(PADDING) if len(cell) > 2 and cell.startswith('="') and cell.endswith('"') else cell


def kind_of(cell: str) -> Kind:
    """Empty also for what stands for no value, such as a dash."""
    return _kind(cell.translate(_NINES)) if len(cell) <= 60 else "text"


@lru_cache(maxsize=4096)
def _kind(shape: str) -> Kind:
    if "9" not in shape:
        return "" if _NOTHING.fullmatch(shape) else "text"
    if any(Numbers(mark).may_fit(shape) for mark in ",."):
        return "fraction" if re.search(rf"[,.{SURE_POINT}](?!999(?!9))9", shape) else "whole"
    if re.fullmatch("-?9+:99(:99)?", shape):
        return "clock"
    return "date" if layout_of(shape, DAY_FIRST) else "text"


def is_value(cell: str) -> bool:
    """A number or a date, which a title seldom is. A year may well be one."""
    return kind_of(cell) in VALUES and not re.fullmatch(r"(19|20)[0-9]{2}", cell)
