"""Where the operands of a comparison start and end, in a row of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass

from comporta.model.sql.tokens import STRINGS, Token

_OPENS = frozenset({"(", "[", "CASE"})
_CLOSES = frozenset({")", "]", "END"})
_COMPARES = frozenset({"=", "<", ">", "<=", ">=", "<>", "!=", "IS", "IN", "LIKE", "ILIKE", "BETWEEN"})
_BEFORE = frozenset({",", ";", "AND", "OR", "NOT", "WHEN", "THEN", "ELSE"})
_BEFORE |= {"SELECT", "DISTINCT", "WHERE", "ON", "HAVING", "QUALIFY", "BY"}
_AFTER = frozenset(
    {",", ";", "AND", "OR", "WHEN", "THEN", "ELSE", "AS", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW"}
    | {"ORDER", "LIMIT", "OFFSET", "FETCH", "FOR", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ROWS", "OPTION"}
    | {"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "STRAIGHT_JOIN"}
)
_AFTER_BY_TWO = {
    "PLAN": {"(", "JOIN", "SORT", "MERGE", "HASH"},
    "WITH": {"LOCK", "UR"},
    "START": {"WITH"},
    "CONNECT": {"BY"},
    "LOCK": {"IN"},
    "OUTER": {"APPLY"},
    "USING": {"SAMPLE"},
    "/": {";"},
    **{word: {"JOIN", "LEFT"} for word in ("ASOF", "SEMI", "ANTI", "POSITIONAL")},
}
"""What starts a clause only before one of these, since alone it may be a name or a part of a value."""
_TYPES = frozenset({"DATE", "TIMESTAMP", "TIMESTAMPTZ", "DATETIME", "DATETIME2"})
_TYPE_TAILS = frozenset({"WITH", "WITHOUT", "TIME", "ZONE", "PRECISION", "VARYING"})
_CASTS = _TYPES | {"CAST", "TRY_CAST", "SAFE_CAST", "CONVERT", "TRY_CONVERT", "TO_DATE", "TO_TIMESTAMP", "TO_NUMBER"}
_CASTS |= {"STR_TO_DATE", "STRPTIME", "PARSE_DATE", "PARSE_DATETIME", "PARSE_TIMESTAMP", "EXTEND"}

Span = tuple[int, int]
"""The indexes of a first and a last token."""
Edit = tuple[int, int, str]
"""Where a stretch of the text starts and ends, and what takes its place."""


@dataclass(frozen=True)
class Row:
    """A query's text and its tokens, less the comments."""

    sql: str
    tokens: list[Token]

    def key(self, index: int) -> str:
        """The keyword or symbol at `index`; `;` past either end."""
        return self.tokens[index].key if 0 <= index < len(self.tokens) else ";"

    def text(self, span: Span) -> str:
        return self.sql[self.tokens[span[0]].start : self.tokens[span[1]].end]

    def edited(self, edits: Iterable[Edit]) -> str:
        sql = self.sql
        for start, end, text in sorted(edits, reverse=True):
            sql = sql[:start] + text + sql[end:]
        return sql

    def outermost(self) -> list[int]:
        """The indexes of the tokens that no round brackets hold."""
        depth, found = 0, []
        for index, token in enumerate(self.tokens):
            if depth == 0:
                found.append(index)
            depth += (token.key == "(") - (token.key == ")")
        return found

    def walk(self, index: int, step: int, stops: frozenset[str] = frozenset()) -> int:
        """From `index` on, the first token outside nested brackets that is in `stops` or ends this level."""
        enters, leaves = (_OPENS, _CLOSES) if step > 0 else (_CLOSES, _OPENS)
        depth = 0
        while 0 <= index < len(self.tokens):
            key = self.key(index)
            is_call = key in ("LEFT", "RIGHT") and self.key(index + 1) == "("
            if depth == 0 and not is_call and (key in leaves or key in stops):
                break
            depth += (key in enters) - (key in leaves)
            index += step
        return index

    def operand_before(self, operator: int) -> Span | None:
        stop = self.walk(operator - 1, -1, _BEFORE | _COMPARES)
        return (stop + 1, operator - 1) if stop < operator - 1 and self.key(stop) not in _COMPARES else None

    def operand_after(self, operator: int) -> Span | None:
        stop = self.walk(operator + 1, 1, stops := _AFTER | _COMPARES | frozenset(_AFTER_BY_TWO))
        while (seconds := _AFTER_BY_TWO.get(self.key(stop))) and (
            stop == operator + 1 or self.key(stop + 1) not in seconds
        ):
            stop = self.walk(stop + 1, 1, stops)
        return (operator + 1, stop - 1) if stop > operator + 1 and self.key(stop) not in _COMPARES else None

    def opens_operand(self, index: int) -> bool:
        return self.key(index - 1) in _BEFORE | _OPENS

    def closes_operand(self, index: int) -> bool:
        following = self.key(index + 1)
        return following in _CLOSES | _AFTER or (following.isidentifier() and following not in ("AT", "COLLATE"))

    def between_of(self, index: int) -> int | None:
        """The BETWEEN to which the AND at `index` belongs."""
        if self.key(index) != "AND":
            return None
        stop = self.walk(index - 1, -1, _BEFORE | _COMPARES)
        return stop if self.key(stop) == "BETWEEN" else None

    def brackets(self, span: Span) -> Span | None:
        """The round brackets around `span`, with the name of their function if they have one."""
        first, last = self.walk(span[0] - 1, -1), self.walk(span[1] + 1, 1)
        if (self.key(first), self.key(last)) != ("(", ")"):
            return None
        named = first > 0 and self.tokens[first - 1].kind in ("word", "name")
        return (first - 1 if named and self.key(first - 1) not in _BEFORE | _COMPARES else first), last

    def with_casts(self, span: Span) -> Span:
        """`span` grown over the casts and bare brackets around it."""
        while wider := self._one_cast(span):
            span = wider
        return span

    def _one_cast(self, span: Span) -> Span | None:
        first, last = span
        if first == last and self.tokens[first].kind in STRINGS:
            start = first - 1
            while self.key(start) in _TYPE_TAILS:
                start -= 1
            if self.key(start) in _TYPES:
                return start, last
        if self.key(last + 1) == "::" and last + 2 < len(self.tokens):
            return first, self._type_end(last + 2)
        if [self.key(last + step) for step in (1, 2, 3)] == ["AT", "TIME", "ZONE"] and last + 4 < len(self.tokens):
            return first, last + 4
        if around := self.brackets(span):
            is_argument = self.key(first - 1) in ("(", ",") and self.key(last + 1) in (")", ",", "AS")
            if around == (first - 1, last + 1) or (is_argument and self.key(around[0]) in _CASTS):
                return around
        return None

    def _type_end(self, index: int) -> int:
        while self.key(index + 1) in _TYPE_TAILS | {"("}:
            index = self.walk(index + 2, 1) if self.key(index + 1) == "(" else index + 1
        return min(index, len(self.tokens) - 1)
