"""DuckDB's SQL as a tree of brackets and operands, so that an expression can be replaced where it stands."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from comporta.model.sql.tokens import CLOSERS, DUCKDB, Token, tokens

_KEYWORDS = frozenset(
    {"SELECT", "DISTINCT", "ALL", "AS", "FROM", "JOIN", "ON", "USING", "WHERE", "BY", "HAVING", "QUALIFY", "LIMIT"}
    | {"OFFSET", "WHEN", "THEN", "ELSE", "AND", "OR", "NOT", "IN", "IS", "BETWEEN", "LIKE", "VALUES", "UNION"}
)
# Over one letter for each part: w is a word or a name, n a number, s a string, C a CASE, F FILTER, O OVER, and : is ::.
_OPERAND = re.compile(r"(?:w(?:\.w)*(?:\((?:F\()?(?:O[w(])?)?|\.?n|[s(\[{C])(?:\[|\.w\(?|:w\(?)*")


class Part(NamedTuple):
    """A token, a pair of brackets with what they hold, or an operand such as `sum(x) OVER w` or `t.a::int`."""

    kind: str
    """A letter of `_OPERAND`, k for a keyword, `operand`, or else the symbol itself."""
    key: str
    start: int
    end: int
    parts: tuple["Part", ...] = ()


def parsed(sql: str) -> tuple[Part, ...]:
    return _until("", iter(tokens(sql, DUCKDB, ())), len(sql))[0]


def _until(closer: str, rest: Iterator[Token], end: int) -> tuple[tuple[Part, ...], int]:
    found = []
    for token in rest:
        if closer and token.key == closer:
            end = token.end
            break
        if token.key in CLOSERS:
            inner, stop = _until(CLOSERS[token.key], rest, end)
            found.append(Part(token.key[0], token.key, token.start, stop, inner))
        else:
            key = token.bare.upper() if token.kind == "name" else token.key
            found.append(Part(_letter(token), key, token.start, token.end))
    grouped, position = [], 0
    for match in _OPERAND.finditer("".join(part.kind for part in found)):
        grouped += [*found[position : match.start()], as_operand(found[match.start() : match.end()])]
        position = match.end()
    return (*grouped, *found[position:]), end


def as_operand(parts: Sequence[Part]) -> Part:
    return Part("operand", "", parts[0].start, parts[-1].end, tuple(parts))


def _letter(token: Token) -> str:
    if token.kind == "symbol":
        return {"::": ":", ":": "?"}.get(token.text, token.text if len(token.text) == 1 else "?")
    if token.kind in ("word", "name"):
        return "k" if token.key in _KEYWORDS else {"FILTER": "F", "OVER": "O"}.get(token.key, "w")
    return "n" if token.kind == "number" else "s"


def shape(parts: Sequence[Part]) -> str:
    """One letter for each part; x for an operand."""
    return "".join("x" if part.kind == "operand" else part.kind for part in parts)


def split(parts: Sequence[Part], at: Callable[[Part], bool]) -> list[tuple[str, tuple[Part, ...]]]:
    """The runs between separators, each with the key of the separator before it."""
    runs: list[tuple[str, tuple[Part, ...]]] = [("", ())]
    for part in parts:
        if at(part):
            runs.append((part.key, ()))
        else:
            runs[-1] = (runs[-1][0], (*runs[-1][1], part))
    return runs


def last_operation(parts: Sequence[Part]) -> int | None:
    """The place of the operator that is applied last, if these are operands joined by + - * / and nothing else."""
    letters = shape(parts)
    if not re.fullmatch(r"[-+]*x(?:[-+*/][-+]*x)+", letters):
        return None
    found = [*re.finditer(r"(?<=x)[-+]", letters)] or [*re.finditer(r"[*/]", letters)]
    return found[-1].start()


def walk(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from walk(part.parts)
