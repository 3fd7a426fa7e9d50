"""Where a CSV text's records end. Arrow's parser forgives a broken quote by merging rows, so it gets none."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from comporta.formats.grid import Row, clean_text

_QUOTE, _LF, _CR = b'"\n\r'
_QUOTED = rb'"((?:[^"]++|"")*+)"'
_CACHED = 1 << 19
"""Bytes that stay in the processor's cache from one pass to the next."""
_CLOSED = re.compile(_QUOTED)


class BrokenQuoteError(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


class _Syntax(NamedTuple):
    blanks: bytes
    field: re.Pattern[bytes]
    """Any field, with what ends it."""
    quoted: re.Pattern[bytes]
    loose: list[re.Pattern[bytes]]
    """Fields on one line that open with a quote, and do not double the quotes inside."""


@lru_cache
def _syntax(delimiter: bytes) -> _Syntax:
    blanks = b" \t".replace(delimiter, b"")
    ends = re.escape(delimiter) + rb"\r\n"
    pad, end = b"[%b]*+" % blanks, rb"(?![^%b])" % ends
    return _Syntax(
        blanks,
        re.compile(rb"(?:%b%b%b%b|([^%b]*+))(\r\n|[%b]|)" % (pad, _QUOTED, pad, end, ends, ends)),
        re.compile(_QUOTED + pad + end),
        [re.compile(rb'"[^%b]*+' % ends), re.compile(rb'"(?:[^"\r\n]++|"(?=[^%b]))*+"%b' % (ends, end))],
    )


def count_lines(data: bytes, end: int) -> int:
    """The line ends before `end`, of any system."""
    codes, count = np.frombuffer(data, np.uint8, end), 0
    for start in range(0, len(codes), _CACHED):
        part = codes[start : start + _CACHED + 1]
        feeds, returns = part == _LF, part == _CR
        feeds[:-1] |= returns[:-1] > feeds[1:]
        count += int(np.count_nonzero(feeds[:_CACHED]))
    return count + (len(codes) > 0 and int(codes[-1]) == _CR)


def records(data: bytes, delimiter: bytes, line: int) -> Iterator[tuple[Row, int]]:
    """Each record, with the offset after it. Slow: for a file's ends, and for finding a line."""
    position, field = 0, _syntax(delimiter).field
    while position < len(data):
        cells, first_line = [], line
        for found in field.finditer(data, position):
            quoted, bare, ending = found.groups()
            if quoted is not None:
                line += quoted.count(b"\n") + quoted.count(b"\r") - quoted.count(b"\r\n")
            cells.append(clean_text((bare if quoted is None else quoted.replace(b'""', b'"')).decode(errors="replace")))
            if ending != delimiter:
                break
        position, line = found.end(), line + 1
        yield Row(first_line, cells), position


def line_end(data: bytes, before: int, start: int = 0) -> int:
    """The offset after the last line end in that range, or 0."""
    feed = data.rfind(b"\n", start, before)
    end = max(feed, data.rfind(b"\r", max(feed, start), before)) + 1
    return end + 1 if end and data[end - 1 : end + 1] == b"\r\n" else end


def whole_records(data: bytes, end: int, delimiter: bytes) -> tuple[bytes, int]:
    """Of the lines up to `end`, those before any quote that is still open: quoted by the book, and their end."""
    if data.find(b'"', 0, end) < 0:
        return data[:end], end
    codes = np.frombuffer(data, np.uint8, end)
    quotes = np.concatenate([np.flatnonzero(codes[at : at + _CACHED] == _QUOTE) + at for at in range(0, end, _CACHED)])
    beside = np.zeros(256, bool)
    beside[[_QUOTE, _LF, _CR, delimiter[0]]] = True
    # At either end of the text, the quote itself stands in for its neighbour.
    neighbours = codes.take(quotes[::2] - 1, mode="clip"), codes.take(quotes[1::2] + 1, mode="clip")
    if not all(beside.take(each).all() for each in neighbours):
        return _requoted(data[:end], delimiter)
    while (inside := int(quotes.searchsorted(end))) % 2:
        end = line_end(data, int(quotes[inside - 1]))
    return data[:end], end


def _requoted(data: bytes, delimiter: bytes) -> tuple[bytes, int]:
    syntax, edits = _syntax(delimiter), []
    position = record = 0
    end = len(data)
    while (quote := data.find(b'"', position)) >= 0:
        record = line_end(data, quote, position) or record
        start = quote
        while start and data[start - 1] in syntax.blanks:
            start -= 1
        if start and data[start - 1] not in (delimiter[0], _LF, _CR):
            # Inside a field that is not quoted, a quote is a character like any other.
            position = quote + 1
        elif found := syntax.quoted.match(data, quote):
            position = found.end()
            if start < quote or data[position - 1] != _QUOTE:
                edits.append((start, position, b'"' + found[1] + b'"'))
        elif text := _loose_field(data, quote, syntax):
            position = quote + len(text)
            text = text.rstrip()
            inner = text[1:-1].replace(b'\\"', b'"') if text.endswith(b'"') else text
            edits.append((start, position, b'"' + inner.replace(b'"', b'""') + b'"'))
        elif _CLOSED.match(data, quote):
            raise BrokenQuoteError(quote)
        else:
            end = record
            break
    pieces, position = [], 0
    for start, after, text in edits:
        if after <= end:
            pieces += [data[position:start], text]
            position = after
    return b"".join([*pieces, data[position:end]]), end


def _loose_field(data: bytes, quote: int, syntax: _Syntax) -> bytes | None:
    matches = (pattern.match(data, quote) for pattern in syntax.loose)
    return next((found[0] for found in matches if found and found[0].count(b'"') % 2 == 0), None)
