"""Makes a table of files whose columns stand at fixed positions, such as a bank's CNAB files."""

import re
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.declared import TIMES, Declared
from comporta.formats.fields import BATCH_CELLS, TEXT, lines_of, trimmed
from comporta.formats.grid import HEAD_ROWS, Header, Row, columns_of, place_in
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.formats.paths import File
from comporta.formats.tabular import Grid, Grids, Settings, chunk_of, typed_table
from comporta.formats.typing import Chunk, Piece, by_column, declared_for
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

_TOTAL = re.compile(r"\W*((?:sub-?)?tota(?:l|is)|soma)\b", re.IGNORECASE)
_FEW_LINES = 5
_FRAME_LINES = range(2, 5)
"""How many headers and trailers a bank sends on a day with no movement."""


@dataclass(frozen=True)
class Layout:
    """What the user says of the lines. The columns' names are in upper case."""

    columns: Mapping[str, slice]
    decimals: Mapping[str, int] = field(default_factory=dict)
    match: Mapping[str, Sequence[str]] = field(default_factory=dict)
    length: int | None = None
    encoding: str | None = None


@dataclass
class _Survey:
    """What a first reading shows of a file's chosen lines."""

    counts_bytes: bool = False
    lengths: Counter[int] = field(default_factory=Counter)
    firsts: dict[int, int] = field(default_factory=dict)
    """The first line of each length."""
    sizes: set[tuple[int, int]] = field(default_factory=set)
    """The lengths of the lines, chosen or not, in characters and in UTF-8. A short trailer does not count."""
    reach: int = 0
    """The longest, without its padding."""
    padded: set[int] = field(default_factory=set)
    """The lengths at which a line ends in a blank."""
    total: int = 0
    """The first line that opens with a word for a total, which a column's edge cuts."""
    others: int = 0
    """How many lines Match left out."""


def fixed_table(files: Sequence[File], layout: Layout, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    surveys = [_survey(file, layout, settings, runtime) for file in files]
    header = Header(0, list(layout.columns), [Row(0, list(layout.columns))])
    # Unless the user has said which lines are rows, a report's totals and notes are looked for.
    judged = not layout.match and settings.footer_rows is None

    def batches(file: File, survey: _Survey) -> Iterator[tuple[list[int], dict[str, pa.Array]]]:
        lines = _chosen(file, layout, settings, runtime, _Survey(survey.counts_bytes))
        while batch := list(islice(lines, BATCH_CELLS // max(len(layout.columns), 15) + 1)):
            texts = pa.array([text for _line, text in batch], pa.string())
            columns = {name: _cut(texts, span, survey) for name, span in layout.columns.items()}
            yield [line for line, _text in batch], columns

    def piece(file: File, lines: list[int], columns: dict[str, pa.Array]) -> Chunk:
        cells = [_cells(trimmed(texts), name, layout, settings) for name, texts in columns.items()]
        return chunk_of(cells, np.array(lines, np.int64), file.name)

    def grids() -> Grids:
        for file, survey in zip(files, surveys, strict=True):
            _tell_odd_lines(file, survey, layout, codes | set(layout.decimals), notes)
            pieces: Generator[Piece, None, None] = (partial(piece, file, *batch) for batch in batches(file, survey))
            head = next(batches(file, survey), None) if judged else None
            if judged and survey.total:
                text = _("{place} may be a total, as its label runs across columns. If so, set FooterRows or Match.")
                notes.warn("totals-row", text.format(place=place_in(file.name, survey.total)), True)
            columns = columns_of(_first_rows(piece(file, *head)), header) if head else None
            yield Grid(file.name, header, pieces, columns=columns)

    every = (columns for pair in zip(files, surveys, strict=True) for _lines, columns in batches(*pair))
    codes = _codes(every, layout, settings)
    implied = dict.fromkeys(codes, TEXT) | dict.fromkeys(layout.decimals, Declared("decimal"))
    added = [settings.file_column.upper()] if settings.file_column else []
    types = implied | by_column(settings.types, [*layout.columns, *added])
    return typed_table(grids(), replace(settings, types=types, footer_rows=None), runtime, notes)


def _first_rows(chunk: Chunk) -> list[Row]:
    rows = (list(row.values()) for row in chunk.batch.slice(0, HEAD_ROWS).to_pylist())
    return [Row(line, [cell or "" for cell in cells]) for *cells, line in rows]


def _codes(batches: Iterator[dict[str, pa.Array]], layout: Layout, settings: Settings) -> set[str]:
    """The columns that digits fill: codes, or else dates and amounts that only the user can tell from codes."""
    filled, full, other, marked = set(), set(), set(), set()
    for columns in batches:
        for name, texts in columns.items():
            span, cells = layout.columns[name], trimmed(texts)
            whole = cells.filter(pc.equal(pc.binary_length(texts), span.stop - span.start))
            if cells.null_count < len(cells):
                filled.add(name)
            if whole.null_count < len(whole):
                full.add(name)
            if (
                pc.ascii_is_decimal(cells).false_count
                or pc.less(pc.binary_length(whole), span.stop - span.start).true_count
            ):
                other.add(name)
            if pc.match_substring_regex(cells, "[.,]").true_count:
                marked.add(name)
    for name in sorted(filled - marked - set(layout.decimals)):
        kind = declared_for(settings.types, name)
        if kind and kind.kind in ("decimal", "double") and (kind.size is None or kind.size[1]):
            raise DataError(
                _("the column {column} is declared with a fraction, and none of its values has a mark.", column=name),
                _("Say in ImpliedDecimals how many of its last digits are the fraction: 2 for cents, or 0."),
            )
    return full - other


def _chosen(
    file: File, layout: Layout, settings: Settings, runtime: Runtime, survey: _Survey
) -> Iterator[tuple[int, str]]:
    """The lines that are rows. Where positions count bytes, each character stands for one."""
    wanted = []
    for name, values in layout.match.items():
        span = layout.columns[name]
        if survey.counts_bytes:
            values = list(map(_bytewise, values))
        # YAML reads 01 as the number 1.
        wanted.append((span, {*values, *(each.zfill(span.stop - span.start) for each in values if each.isdigit())}))
    heading = set()
    waiting: deque[tuple[int, str]] = deque()
    size = None
    for line, text in _lines(file, layout, runtime):
        if line <= (settings.header_row or 0):
            heading.add(text)
        # A report has its heading again on each page.
        if text in heading or not text.strip(" \t-=_*"):
            continue
        waiting.append((line, text))
        if len(waiting) > (settings.footer_rows or 0):
            line, text = waiting.popleft()
            if size:
                survey.sizes.add(size)
            size = len(text), len(text.encode())
            if survey.counts_bytes:
                text = _bytewise(text)
            if all(text[span].strip(" ") in values for span, values in wanted):
                yield line, text
            else:
                survey.others += 1
    if size and (size[0] != size[1] or not survey.sizes or size >= min(survey.sizes)):
        survey.sizes.add(size)


def _lines(file: File, layout: Layout, runtime: Runtime) -> Iterator[tuple[int, str]]:
    lines = lines_of(file, layout.encoding, runtime)
    head = list(islice(lines, 2))
    if layout.length and len(head) == 1 and len(whole := head[0][1]) % layout.length == 0:
        # A mainframe writes its records with no line break between them.
        starts = range(0, len(whole), layout.length)
        return enumerate((whole[start : start + layout.length] for start in starts), start=1)
    return ((line, text.lstrip("\f")) for line, text in chain(head, lines))


def _survey(file: File, layout: Layout, settings: Settings, runtime: Runtime, counts_bytes: bool = False) -> _Survey:
    survey = _Survey(counts_bytes)
    edges = {edge for span in layout.columns.values() for edge in (span.start, span.stop)}
    samples = {}
    for line, text in _chosen(file, layout, settings, runtime, survey):
        samples[len(text), len(text.encode())] = text
        survey.lengths[len(text)] += 1
        survey.firsts.setdefault(len(text), line)
        survey.reach = max(survey.reach, len(text.rstrip(" \t")))
        if text.endswith(" "):
            survey.padded.add(len(text))
        if (
            not survey.total
            and (word := _TOTAL.match(text))
            and edges.intersection(range(word.start(1) + 1, word.end()))
        ):
            survey.total = line
    if counts_bytes or not (_even_only_in_bytes(survey.sizes) or _even_only_in_bytes(samples)):
        return survey
    # A few lines that lost their last blanks may be even by chance.
    if survey.lengths.total() <= _FEW_LINES and not survey.padded:
        texts = samples.values()
        if _aligned(texts, layout) > _aligned(list(map(_bytewise, texts)), layout):
            return survey
    return _survey(file, layout, settings, runtime, True)


def _aligned(lines: Collection[str], layout: Layout) -> int:
    """How many columns start, and how many end, with a digit in all the lines or in none."""
    places = (place for span in layout.columns.values() for place in (span.start, span.stop - 1))
    return sum(len({line[place : place + 1].isdecimal() for line in lines}) == 1 for place in places)


def _bytewise(text: str) -> str:
    """With a character for each byte of UTF-8."""
    return text.encode().decode("latin-1")


def _even_only_in_bytes(sizes: Collection[tuple[int, int]]) -> bool:
    """Some programs pad text to so many bytes, so that a line with accents has fewer characters."""
    return len(sizes) > 1 and len({size for _length, size in sizes}) == 1


def _cut(lines: pa.Array, span: slice, survey: _Survey) -> pa.Array:
    pieces = pc.utf8_slice_codeunits(lines, span.start, span.stop)
    if not survey.counts_bytes:
        return pieces
    return pa.array([each.encode("latin-1").decode(errors="replace") for each in pieces.to_pylist()], pa.string())


def _cells(cells: pa.Array, name: str, layout: Layout, settings: Settings) -> pa.Array:
    kind = declared_for(settings.types, name)
    if kind and kind.kind in TIMES:
        # Zeros are how these files write that there is no date.
        return pc.if_else(pc.match_substring_regex(cells, "^0+$"), None, cells)
    if (places := layout.decimals.get(name)) and kind != TEXT:
        cells = pc.if_else(pc.is_in(cells, pa.array(settings.null_values, pa.string())), None, cells)
        cells = pc.replace_substring_regex(cells, r"^([-+]?) *([0-9]+) *([-+]?)$", rf"\1{'0' * places}\2\3")
        return pc.replace_substring_regex(
            cells, rf"^([-+]?)0*([0-9]+)([0-9]{{{places}}}[-+]?)$", rf"\1\2{SURE_POINT}\3"
        )
    return cells


def _tell_odd_lines(file: File, survey: _Survey, layout: Layout, numbers: set[str], notes: Notes) -> None:
    """Editors trim the blanks off a line's end. Any other difference in length means cut or shifted values."""
    if not survey.lengths:
        if survey.others:
            text = _("Match picks none of the {count} lines of {file}.", count=number(survey.others), file=file.name)
            if survey.others == 1:
                text += " " + _("If its records have no line breaks between them, set LineLength.")
            notes.warn("file-unmatched", text, survey.others not in _FRAME_LINES)
        return
    if survey.others:
        notes.log(_("{file}: lines that Match left out: {count}.", file=file.name, count=number(survey.others)))
    lengths = survey.lengths
    last = max(layout.columns.values(), key=lambda span: span.stop)
    [(usual, usual_count)] = lengths.most_common(1)
    uneven, width = len(lengths) > 1, layout.length or last.stop

    ends = {span.stop for span in layout.columns.values()}

    def is_damaged(length: int) -> bool:
        if any(layout.columns[name].start < length < layout.columns[name].stop for name in numbers):
            return True
        if layout.length:
            return length > width and survey.reach > width
        is_alone = lengths[length] == 1 and len(lengths) == 2 and usual_count > 1 and length not in ends
        # Only the last column may be as long as its text, in a file that keeps its blanks.
        is_ragged = length == last.start or (length > last.start and length not in survey.padded)
        is_cut = not is_ragged if survey.padded else is_alone and usual >= width
        return length != usual and (survey.reach > width or (length < min(usual, width) and is_cut))

    damaged = [length for length in lengths if is_damaged(length)]
    odd = damaged or [length for length in lengths if length < width and (uneven or length <= last.start)]
    if not odd:
        return
    text = _(
        "lines of {file} that do not have {width} characters: {count}, such as line {line}, which has {length}.",
        file=file.name,
        width=usual if not layout.length and usual > width else width,
        count=number(sum(lengths[length] for length in odd)),
        line=survey.firsts[odd[0]],
        length=odd[0],
    )
    if damaged:
        advice = _("Their values may be cut or shifted. If they only lack blanks at the end, set LineLength.")
        notes.warn("line-length", f"{text} {advice}")
    elif layout.length:
        notes.log(text)
    else:
        notes.warn("line-length", f"{text} " + _("They were read as if blanks filled them."), False)
