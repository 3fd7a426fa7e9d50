"""Restates DuckDB's statements as queries, which are all that it can give the parse of.

The text that comes out is only judged, and never run. It names every table and function that the statement names.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import duckdb

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_QUERY_STARTS = frozenset(
    {"SELECT", "FROM", "WITH", "VALUES", "TABLE", "SHOW", "DESC", "DESCRIBE", "SUMMARIZE"}
    | {"PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"}
)
_SET_OPERATORS = ("UNION", "EXCEPT", "INTERSECT")
_MODIFIERS = ("OR", "REPLACE", "LOCAL", "TEMP", "TEMPORARY", "UNIQUE", "SESSION")
_OBJECTS = ("TABLE", "VIEW", "MACRO", "FUNCTION", "TYPE", "SEQUENCE", "INDEX", "SCHEMA")
_CLAUSES = (["WHEN", "MATCHED"], ["WHEN", "NOT", "MATCHED"])
_TRANSACTION_WORDS = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT")


class Word(NamedTuple):
    text: str
    """The word, with the space that follows it."""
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
    """The words before a bracket in the rest of it, as in a column's default."""


def words(statement: str) -> list[Word]:
    """Splits a statement with DuckDB's own tokenizer, leaving out comments and semicolons."""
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
            elif keys[each : each + 2] == ["IN", "("] and keys[each + 2] not in _QUERY_STARTS:
                # The values may have aliases.
                texts[each + 1] = "(SELECT "
    return "".join(texts)


def _beside(found: list[Word], start: int) -> Iterator[int]:
    """The places of the words at this one's depth, up to the end of its query."""
    for at in range(start, len(found)):
        depth = found[at].depth - found[start].depth
        if depth < 0 or (depth == 0 and found[at].key in _SET_OPERATORS):
            return
        if depth == 0:
            yield at


def definition(found: list[Word]) -> Definition | None:
    """Reads a statement as a Definition. None if it is not one, or has a query in an unexpected place."""
    keys = ["" if word.depth else word.key for word in found]
    if keys[0] in _TRANSACTION_WORDS:
        return Definition("TRANSACTION", [], [])
    if keys[0] in ("MERGE", "WITH") and ("MERGE", "INTO") in pairwise(keys):
        return _merge(found, keys)
    verb, at = keys[0], next((at for at in range(1, len(keys)) if keys[at] not in _MODIFIERS), 0)
    if not (verb in ("SET", "RESET") or (verb in ("CREATE", "ALTER", "DROP") and keys[at] in _OBJECTS)):
        return None
    kind, rest = found[at].name.upper(), found[at + 1 :]
    if verb in ("SET", "RESET"):
        return _scanned("TIMEZONE" if kind == "TIME" else kind, rest, [])
    keys = keys[at + 1 :]
    end = keys.index("AS") if verb == "CREATE" and "AS" in keys else len(rest)
    if kind in ("TABLE", "VIEW") and verb == "CREATE":
        # Its own name, before the bracket of its columns, is no call.
        head = rest[keys.index("(") : end] if "(" in keys[:end] else []
        ending = re.search(r" WITH( NO)? DATA$", " ".join(keys[-4:]))
        query = rest[end + 1 : -ending[0].count(" ") if ending else None]
        return _scanned(kind, head, [query] if query else [])
    if keys[end : end + 2] == ["AS", "TABLE"]:
        return _scanned(kind, rest[:end], [rest[end + 2 :]])
    return _scanned(kind, rest, [])


def _merge(found: list[Word], keys: list[str]) -> Definition | None:
    """`WITH … MERGE INTO a USING b ON c WHEN MATCHED …` becomes `WITH … FROM a JOIN b ON c`, and its clauses."""
    start = list(pairwise(keys)).index(("MERGE", "INTO"))
    using = keys.index("USING", start)
    clauses = (at for at in range(using, len(keys)) if any(keys[at : at + len(each)] == each for each in _CLAUSES))
    end = next(clauses, len(keys))
    tables = [*found[:start], Word(" FROM ", 0), *found[start + 2 : using], Word(" JOIN ", 0), *found[using + 1 : end]]
    return _scanned("MERGE", found[end:], [tables])


def _scanned(kind: str, rest: list[Word], queries: list[list[Word]]) -> Definition | None:
    """Finds the queries and calls among expressions and column lists, where any query stands in brackets."""
    calls, at = [], 0
    while at < len(rest):
        if rest[at].key in ("SELECT", "TABLE"):
            return None
        if rest[at].key == "(":
            calls += [rest[at - 1].text] if at else []
            end = next(each for each in range(at + 1, len(rest)) if rest[each].depth == rest[at].depth)
            if _is_query(rest[at + 1 : end]):
                queries, at = [*queries, rest[at + 1 : end]], end
        at += 1
    return Definition(kind, queries, calls)


def _is_query(inside: list[Word]) -> bool:
    """Whether the words inside a pair of brackets are a query."""
    keys = [word.key for word in inside if word.depth == inside[0].depth]
    return bool(keys) and (keys[0] in _QUERY_STARTS or (keys[0] == "(" and any(key in _SET_OPERATORS for key in keys)))
