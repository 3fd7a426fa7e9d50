"""Restates DuckDB's statements as queries, which are all that it can give the parse of.

The text that comes out is only judged, and never run. It names every table and function that the statement names.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import duckdb

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_QUERY_WORDS = frozenset(
    {"SELECT", "FROM", "TABLE", "SHOW", "DESCRIBE", "SUMMARIZE", "COPY"}
    | {"PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"}
)
_MODIFIERS = ("OR", "REPLACE", "LOCAL", "TEMP", "TEMPORARY", "UNIQUE", "SESSION")
_OBJECTS = ("TABLE", "VIEW", "MACRO", "FUNCTION", "TYPE", "SEQUENCE", "INDEX", "SCHEMA")
_CLAUSES = (("WHEN", "MATCHED"), ("WHEN", "NOT"))
_TRANSACTION_WORDS = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT")


class Word(NamedTuple):
    text: str
    """With the space that follows it."""
    depth: int
    """How many brackets are around it."""

    @property
    def key(self) -> str:
        return self.text.strip().upper()

    @property
    def name(self) -> str:
        return self.text.strip().strip("\"'").lower()


class Definition(NamedTuple):
    """A statement that makes, changes or drops something in the session."""

    kind: str
    """As TABLE, MACRO or VARIABLE, or a setting's name."""
    queries: list[list[Word]]
    calls: list[str]
    """The names before a bracket in the rest of it, as in a column's default."""


def words(statement: str) -> list[Word]:
    """By DuckDB's own tokenizer, without comments and semicolons."""
    data, found, depth = statement.encode(), [], 0
    for (start, kind), (end, _next) in pairwise([*duckdb.tokenize(statement), (len(data), None)]):
        text = " " if kind == duckdb.token_type.comment else data[start:end].decode()
        if text.strip() not in ("", ";"):
            depth -= text.strip() in _CLOSING
            found.append(Word(text, depth))
            depth += text.strip() in _OPENING
        elif found:
            found[-1] = found[-1]._replace(text=found[-1].text + " ")
    return found


def without_pivots(found: list[Word]) -> str:
    """A PIVOT that finds its own columns is several statements. `PIVOT t ON a USING b` becomes `FROM t SELECT a, b`."""
    texts, keys = [word.text for word in found], [*(word.key for word in found), "", ""]
    for at in (at for at, key in enumerate(keys) if key in ("PIVOT", "PIVOT_WIDER")):
        marks = [each for each in _beside(found, at) if keys[each] == "ON"]
        # The standard's form, `t PIVOT (b FOR a IN (…))`, always lists its columns.
        if not marks or (keys[at + 1] == "(" and "FOR" in (keys[each] for each in _beside(found, at + 2))):
            continue
        texts[at], texts[marks[-1]] = " FROM ", " SELECT "
        for each in _beside(found, marks[-1]):
            if keys[each] == "USING":
                texts[each] = ", "
            elif keys[each : each + 2] == ["IN", "("] and keys[each + 2] not in (*_QUERY_WORDS, "WITH", "VALUES"):
                # The values may have aliases.
                texts[each + 1] = "(SELECT "
    return "".join(texts)


def _beside(found: list[Word], start: int) -> Iterator[int]:
    """The places of the words at this one's depth, up to the end of its query."""
    for at in range(start, len(found)):
        depth = found[at].depth - found[start].depth
        if depth < 0 or (depth == 0 and found[at].key in ("UNION", "EXCEPT", "INTERSECT")):
            return
        if depth == 0:
            yield at


def definition(found: list[Word]) -> Definition | None:
    """None if it is not one, or has a query where none is looked for."""
    verb, rest = found[0].key, found[1:]
    if verb in _TRANSACTION_WORDS:
        return Definition("TRANSACTION", [], [])
    while rest and rest[0].key in _MODIFIERS:
        rest = rest[1:]
    of_object = verb in ("CREATE", "ALTER", "DROP") and rest and rest[0].key in _OBJECTS
    if not (of_object or verb in ("SET", "RESET", "MERGE")):
        return None
    kind, rest = rest[0].name.upper(), rest[1:]
    if kind == "TIME":
        kind, rest = "TIMEZONE", [Word("= ", 0), *rest[1:]]
    head, queries = _merged(rest) if verb == "MERGE" else _parted(verb, kind, rest)
    if any(word.key in _QUERY_WORDS for word in head):
        return None
    return Definition(kind, queries, [word.name for word, following in pairwise(head) if following.key == "("])


def _parted(verb: str, kind: str, rest: list[Word]) -> tuple[list[Word], list[list[Word]]]:
    """What stands outside its queries and expressions, and those as queries."""
    marks = {"SET": ("=", "TO"), "CREATE": ("ENUM",) if kind == "TYPE" else ("AS",)}.get(verb, ())
    at = next((at for at, word in enumerate(rest) if word.key in marks and not word.depth), None)
    if at is None:
        return rest, []
    head, body, select = rest[:at], rest[at + 1 :], Word("SELECT ", 0)
    if kind in ("TABLE", "VIEW"):
        ending = re.search(r" WITH( NO)? DATA$", " ".join(word.key for word in body[-4:]))
        return head, [body[: -ending[0].count(" ")] if ending else body]
    if verb == "SET" or kind == "TYPE":
        return head, [] if [word.key for word in body] == ["DEFAULT"] else [[select, *body]]
    if body[0].key == "TABLE":
        return head, [body[1:]]
    # A macro may have more forms, after commas.
    end = next((at for at, word in enumerate(body) if word.key == "," and not word.depth), len(body))
    more_head, more = _parted(verb, kind, body[end:])
    return head + more_head, [[select, *body[:end]], *more]


def _merged(rest: list[Word]) -> tuple[list[Word], list[list[Word]]]:
    """`a USING b ON c WHEN MATCHED …` becomes `FROM a JOIN b ON c`, and its clauses."""
    keys = ["" if word.depth else word.key for word in rest]
    end = next((at for at, pair in enumerate(pairwise(keys)) if pair in _CLAUSES), len(rest))
    using = keys.index("USING")
    return rest[end:], [[Word("FROM ", 0), *rest[:using], Word(" JOIN ", 0), *rest[using + 1 : end]]]
