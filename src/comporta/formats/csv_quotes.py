"""Rewrites CSV text's quotes by the book, before a library splits it.

Arrow, DuckDB and Python's `csv` each lose a value, or merge two rows, where quotes are not by the book:
`test_the_libraries_alone_lose_values` shows it. Only the quotes tell where a text can be cut between records, too.
"""

import re
from functools import lru_cache

import numpy as np

CACHED = 1 << 18
"""Bytes that stay in the processor's cache from one pass to the next."""
_QUOTE, _LF, _CR = b'"\n\r'


class BrokenQuoteError(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def line_end(data: bytes, before: int) -> int:
    """The offset after the last line end that starts before there, or 0."""
    feed = data.rfind(b"\n", 0, before)
    end = max(feed, data.rfind(b"\r", max(feed, 0), before)) + 1
    return end + 1 if end and data[end - 1 : end + 1] == b"\r\n" else end


def whole_records(data: bytes, end: int, delimiter: bytes) -> tuple[bytes, int]:
    """Of the lines up to `end`, those before any quote that is still open: quoted by the book, and their end."""
    if data.find(b'"', 0, end) < 0:
        return data[:end], end
    codes = np.frombuffer(data, np.uint8, end)
    quotes = np.concatenate([np.flatnonzero(codes[at : at + CACHED] == _QUOTE) + at for at in range(0, end, CACHED)])
    beside = np.zeros(256, bool)
    beside[[_QUOTE, _LF, _CR, delimiter[0]]] = True
    # At either end of the text, the quote itself stands in for its neighbour.
    before, after = codes.take(quotes - 1, mode="clip"), codes.take(quotes[1::2] + 1, mode="clip")
    if not (beside.take(before[::2]).all() and beside.take(after).all()) or ord("\\") in before:
        return _requoted(data[:end], delimiter)
    while (inside := int(quotes.searchsorted(end))) % 2:
        end = line_end(data, int(quotes[inside - 1]))
    return data[:end], end


@lru_cache
def _quoted_field(delimiter: bytes) -> re.Pattern[bytes]:
    """With what ends the field before it."""
    ends = re.escape(delimiter) + rb"\r\n"
    pad = b"[%b]*+" % b" \t".replace(delimiter, b"")
    close = rb'"%b(?![^%b])' % (pad, ends)
    readings = [
        rb'(?=[^"\r\n]*+(?<=\\)")(?P<escaped>(?:[^"\\\r\n]++|\\[^\r\n])*+)' + close,
        rb'(?P<book>(?:[^"]++|"")*+)' + close,
        rb'(?P<lines>(?=[^"]*+(?<=\\)")(?:[^"\\]++|\\.)*+)' + close,
        # Quotes that nobody doubled come in pairs: "Zé" Bar, and "o "bom" dia; ou não".
        rb'(?P<bare>[^"%b]*+"(?:[^"%b]*+"[^"%b]*+")*+[^"%b]*+)(?![^%b])' % ((ends,) * 5),
        rb'(?P<undoubled>(?:[^"\r\n]*+"(?![%b])[^"\r\n]*+"(?![%b]))++[^"\r\n]*+)' % (ends, ends) + close,
        rb'(?P<open>(?:[^"\\]++|""|\\.?)*+\Z|(?:[^"]++|"")*+\Z)',
        rb"(?P<broken>)",
    ]
    return re.compile(rb'[%b]%b"(?:%b)' % (ends, pad, b"|".join(readings)), re.S)


def _requoted(data: bytes, delimiter: bytes) -> tuple[bytes, int]:
    pieces: list[bytes] = []
    # The last record starts after so many pieces, and the text between two offsets.
    data, position, record = b"\n" + data, 0, (0, 0, 1)
    for found in _quoted_field(delimiter).finditer(data):
        start, reading = found.start() + 1, str(found.lastgroup)
        if ended := line_end(data[position:start], start):
            record = len(pieces), position, position + ended
        text = found[reading]
        if reading == "broken":
            raise BrokenQuoteError(start - 1)
        if reading == "open":
            return b"".join([*pieces[: record[0]], data[record[1] : record[2]]])[1:], record[2] - 1
        if reading in ("escaped", "lines"):
            text = re.sub(rb'\\(["\\])', rb"\1", text)
        elif reading == "bare":
            text = text.rstrip()[:-1] if text.rstrip().endswith(b'"') else b'"' + text
        pieces += [data[position:start], b'"%b"' % (text if reading == "book" else text.replace(b'"', b'""'))]
        position = found.end()
    return b"".join([*pieces, data[position:]])[1:], len(data) - 1
