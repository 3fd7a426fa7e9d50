"""SQL as a row of tokens with their places, so that a user's text is edited and never regenerated.

A parser would reject `{Variables}` and the dialects that it does not know; finding quotes, comments and
brackets needs neither.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, takewhile
from typing import Literal, NamedTuple, cast

from comporta.model.variables import PLACEHOLDER, placeholders

Kind = Literal["comment", "string", "escape_string", "raw_string", "name", "variable", "word", "number", "symbol"]
STRINGS = ("string", "escape_string", "raw_string")
CLOSERS = {"(": ")", "[": "]", "{": "}", "CASE": "END"}
OPENS_QUERY = ("SELECT", "WITH", "VALUES", "TABLE", "FROM")
_ENDS = (";", "/")
"""SQL*Plus ends a statement with a slash."""
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "INTO"})


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a database quotes and reads times, where that differs from standard SQL.

    Variables are escaped by it, and windows and cursors are written by it.
    """

    escape_strings: bool = False
    """`E'…'`, in which a backslash escapes."""
    dollar_strings: bool = False
    """`$$…$$` and `$tag$…$tag$`."""
    nested_comments: bool = False
    """A `/* … */` may hold another."""
    sqlglot: str | None = None
    """Its name in sqlglot, if that knows it."""
    backslashes: bool | None = False
    """A backslash escapes in every string, and `"…"` is a string too. None where that depends on the server."""
    python_strings: bool = False
    """`'''…'''` and `r'…'`; a quote is never doubled, and a line break is escaped."""
    q_strings: bool = False
    """`q'[…]'`."""
    name_quotes: str = '""'
    """The marks around a name; empty if it has none. Standard ones are read besides."""
    plain_names: str = "[a-z_][a-z0-9_]*"
    """A pattern of the stored names that need no quotes, unless they are reserved."""
    hash_comments: bool = False
    """`#` starts a comment."""
    mysql_comments: bool = False
    """`--` needs a space after it, and `/*! … */` is code."""
    rivals: tuple["Dialect", ...] = ()
    """Not public. Where the database is not known: the other ways in which it may read quotes and comments."""
    statements: frozenset[str] = frozenset()
    """Words that start another statement even with no semicolon."""
    fraction_digits: int = 6
    """The digits of a second, up to 6, that a literal may have beside every type of time."""
    zone_offsets: bool = True
    """A literal may end in an offset. If not, it is read in the session's zone."""
    day_literal: str = "'{}'"
    """A day, given as 2026-08-11, that the session compares rightly with a date or a timestamp."""
    decimal_cast: str = ""
    """Not public. What follows a decimal column so that it compares with a number."""
    scaleless_types: str = ""
    """Not public. A pattern of the catalogue's types of numbers that declare no scale."""
    reserved: tuple[str, ...] = ()
    """Not public. The lists of its reserved words, each as `module:NAME`. With none, those of all databases count."""


DUCKDB = Dialect(
    escape_strings=True,
    dollar_strings=True,
    nested_comments=True,
    sqlglot="duckdb",
    plain_names="[A-Za-z_][A-Za-z0-9_]*",
    reserved=("sqlalchemy.dialects.postgresql.base:RESERVED_WORDS",),
)
"""The SQL in which tables are queried and flows transform. A source's dialect is in its own package."""


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """A keyword in capitals or a symbol; empty for what can be neither."""
        return self.text.upper() if self.kind in ("word", "symbol") else ""

    @property
    def bare(self) -> str:
        """The token as a name to compare: without its quotes or its letter case."""
        return self.text.strip('"`[]').casefold()


def _either(*rules: str | bool | None) -> str:
    return "|".join(rule for rule in rules if isinstance(rule, str))


@cache
def _lexer(dialect: Dialect) -> re.Pattern[str]:
    # An unclosed quote runs to the end: the database is the one to complain about it.
    escaping = {quote: rf"{quote}(?:[^{quote}\\]+|\\.|{quote}{quote})*+{quote}?" for quote in "'\""}
    triple = r"""(?P<{0}>'{{3}}|"{{3}})(?:\\.|.)*?(?:(?P={0})|\Z)"""
    q_string = r"[nN]?[qQ]'(?:\[.*?\]'|\(.*?\)'|\{.*?\}'|<.*?>'|(?P<mark>[^\s\[({<]).*?(?P=mark)'|.*)"
    comments = r"--(?!\S)[^\r\n]*|/\*(?!M?!)" if dialect.mysql_comments else r"--[^\r\n]*|/\*"
    marks = [re.escape(mark) for mark in '""' + dialect.name_quotes]
    pairs = list(zip(marks[::2], marks[1::2], strict=True))
    rules = {
        "comment": _either(comments, dialect.hash_comments and r"\#[^\r\n]*"),
        "raw_string": _either(
            dialect.dollar_strings and r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)",
            dialect.q_strings and q_string,
            dialect.python_strings and "[rR](?:" + _either(triple.format("raw"), *escaping.values()) + ")",
        ),
        "escape_string": _either(
            dialect.escape_strings and "[eE]" + escaping["'"],
            dialect.python_strings and triple.format("long"),
            dialect.backslashes and "[nN]?" + _either(*escaping.values()),
        ),
        "string": r"[nN]?'(?:[^']+|'')*+'?",
        "name": _either(
            *(rf"{opening}(?:[^{closing}]+|{closing}{closing})*+{closing}?" for opening, closing in pairs),
            rf"(?<=[\w{''.join(marks[1::2])}]\.)[^\W\d][\w$]*",
        ),
        "variable": r"\{\w+\}",
        "word": r"[^\W\d][\w$]*",
        "number": r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?",
        "symbol": r"->>|->|\#>>|\#>|<->|<@|@>|<<=?|>>=?|<=>|<=|>=|<>|!=|=>|::|\|\||\S",
    }
    return re.compile("|".join(f"(?P<{kind}>{rule})" for kind, rule in rules.items() if rule), re.DOTALL)


def scan(sql: str, dialect: Dialect, variables: Container[str] | None = None) -> Iterator[Token]:
    """Every token, comments included. `variables` are the names in force; by default any name is."""
    masked = sql
    for place in placeholders(sql):
        # A date format may hold quotes of its own, which are not the query's.
        if variables is None or place.name in variables:
            masked = f"{masked[: place.start + 1]}{'_' * (place.end - place.start - 2)}{masked[place.end - 1 :]}"
    position = 0
    while found := _lexer(dialect).search(masked, position):
        position = _comment_end(masked, found.end(), dialect) if found[0] == "/*" else found.end()
        text = sql[found.start() : position]
        kind = "symbol" if found.lastgroup == "variable" and not PLACEHOLDER.fullmatch(text) else found.lastgroup
        yield Token(cast(Kind, kind), text, found.start(), position)


def _comment_end(sql: str, position: int, dialect: Dialect) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/" if dialect.nested_comments else r"\*/").finditer(sql, position):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return len(sql)


def tokens(sql: str, dialect: Dialect, variables: Container[str] | None = None) -> list[Token]:
    return [token for token in scan(sql, dialect, variables) if token.kind != "comment"]


def without_terminator(sql: str, dialect: Dialect) -> str:
    """A finished query without its closing semicolons and comments, fit to stand in brackets."""
    found = tokens(sql, dialect, ())
    for token in takewhile(lambda token: token.key == ";", found):
        # As in ;WITH. A space keeps the places that the server's errors name.
        sql = sql[: token.start] + " " + sql[token.end :]
    while found and found[-1].key in _ENDS:
        found.pop()
    return sql[: found[-1].end] if found else ""


def first_write(sql: str, dialect: Dialect) -> str | None:
    """The word or mark that keeps `sql` from being one read-only statement."""
    found = list(dropwhile(lambda token: token.key == ";", tokens(sql, dialect)))
    while found and found[-1].key in _ENDS:
        found.pop()
    opening = next((token for token in found if token.key != "("), None)
    if opening is None or opening.key not in OPENS_QUERY:
        return opening.text if opening else sql.strip()
    for token, following in zip(found, [*found[1:], found[-1]], strict=True):
        # INSERT(…) is a text function in some databases, and MERGE JOIN a hint.
        writes = token.key in _WRITES and following.key not in ("(", "JOIN", "UNION")
        if token.key == ";" or writes or token.key in dialect.statements:
            return token.text
    # What is inside quotes for one database may be a second statement for another.
    others = (tokens(without_terminator(sql, dialect), rival, ()) for rival in dialect.rivals)
    return ";" if any(token.key == ";" for each in others for token in each) else None
