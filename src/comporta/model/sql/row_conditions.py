"""A rule's or a check's condition, read on tokens: its subqueries, the tables that they read, and `current_user`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from comporta.model.i18n import _
from comporta.model.sql.tokens import DUCKDB, OPENS_QUERY, Token, tokens, without_terminator

STORED = "stored"
"""The name of the ruled table's rows in the query that applies its rules."""
_USER, _NOT_USER = ("CURRENT_USER", "SESSION_USER"), ("USER", "CURRENT_ROLE")
_AFTER_TABLES = ("SELECT", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "VALUES")


@dataclass
class _Brackets:
    is_query: bool
    lists_tables: bool = False


def flaw(condition: str) -> str | None:
    """Why the text cannot stand in brackets as one expression."""
    # An unclosed quote or comment swallows the last bracket.
    found, depth = tokens(f"({condition}\n)", DUCKDB, ()), 0
    for place, token in enumerate(found, start=1):
        depth += (token.key == "(") - (token.key == ")")
        if (depth == 0) != (place == len(found)):
            return _("its brackets or quotes do not match.")
    if len(found) == 2 or found[1].key in OPENS_QUERY or any(token.key == ";" for token in found):
        return _("it is not one condition, such as UF = 'SP'.")
    # To DuckDB they are its own name, the same for every reader.
    if word := next((each.text for dot, each in pairwise(found) if each.key in _NOT_USER and dot.key != "."), None):
        return _(
            "for the reader's name write current_user, and not {word}. A column of that name needs quotes.", word=word
        )
    return None


def breaking(check: str) -> str:
    """The condition of the rows that break a table's check. A null does not."""
    return f"NOT ({without_terminator(check, DUCKDB)}\n)"


def with_user(condition: str, literal: str) -> str:
    """The condition with the literal in place of each `current_user`."""
    found = tokens(condition, DUCKDB, ())
    for place, token in reversed(list(enumerate(found))):
        if token.key in _USER:
            is_called = [each.key for each in found[place + 1 : place + 3]] == ["(", ")"]
            condition = f"{condition[: token.start]}({literal}){condition[found[place + 2 * is_called].end :]}"
    return condition


def subqueries(condition: str) -> Iterator[str]:
    """The outermost ones, each in its brackets."""
    found, depth, start = tokens(condition, DUCKDB, ()), 0, 0
    for token, following in pairwise([*found, *found[-1:]]):
        if token.key == "(" and (depth or following.key in OPENS_QUERY):
            depth, start = depth + 1, start if depth else token.start
        elif token.key == ")" and depth and not (depth := depth - 1):
            yield condition[start : token.end]


def qualifiers(condition: str) -> set[str]:
    """The names that stand before a dot, with their case folded."""
    return {_name(token).casefold() for token, dot in pairwise(tokens(condition, DUCKDB, ())) if dot.key == "."}


def names(condition: str) -> set[str]:
    """Every word that may be a column's name, with its case folded."""
    return {_name(token).casefold() for token in tokens(condition, DUCKDB, ()) if token.kind in ("word", "name")}


def looked_up(condition: str) -> list[str]:
    """The tables that it reads, as it spells them. The condition is given no other, so one that is missed fails."""
    found = tokens(f"({condition}\n) , ,", DUCKDB, ())
    around, tables, own = [_Brackets(False)], [], set()
    for before, token, after, later in zip(found, found[1:], found[2:], found[3:], strict=False):
        inside = around[-1]
        is_table = inside.lists_tables and before.key in ("FROM", "JOIN", "TABLE", ",", "(")
        if token.key in ("(", "["):
            around.append(_Brackets(after.key in OPENS_QUERY, is_table and after.key not in OPENS_QUERY))
        elif token.key in (")", "]"):
            around = around[:-1] or around
        elif token.key in ("FROM", "TABLE") and inside.is_query and before.key != "DISTINCT":
            inside.lists_tables = True
        elif token.key in _AFTER_TABLES:
            inside.lists_tables = False
        elif token.kind in ("word", "name"):
            if is_table and after.key != "(" and token.key != "LATERAL":
                tables.append(_name(later if after.key == "." else token))
            elif before.key in ("WITH", "RECURSIVE", ",") and inside.is_query and _defines(after, later):
                own.add(_name(token).casefold())
    return [name for name in dict.fromkeys(tables) if name.casefold() not in own]


def _defines(after: Token, later: Token) -> bool:
    """Whether the name before these is that of a WITH query."""
    return after.key == "(" or (after.key == "AS" and later.key in ("(", "MATERIALIZED", "NOT"))


def _name(token: Token) -> str:
    return token.text[1:-1].replace('""', '"') if token.text.startswith('"') else token.text
