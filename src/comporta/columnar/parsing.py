"""DuckDB's own parse of a text. Nothing is bound or run, and neither a file nor Arrow is opened."""

import json
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from comporta.columnar.parser_process import UNPARSED, parser
from comporta.model.sql.tokens import CLOSERS, DUCKDB, tokens

LONGEST, _DEEPEST = 100_000, 40


class Mistake(NamedTuple):
    reason: str
    offset: int | None
    """In characters; None if DuckDB names no place."""


def _is_judged(sql: str) -> bool:
    if len(sql) > LONGEST or "\0" in sql or sql.encode(errors="replace").decode() != sql:
        return False
    if sum(sql.upper().count(each) for each in CLOSERS) <= _DEEPEST:
        return True
    steps = ((each.key in CLOSERS) - (each.key in CLOSERS.values()) for each in tokens(sql, DUCKDB, ()))
    return max(accumulate(steps, initial=0)) <= _DEEPEST


def _serialized(sql: str) -> str:
    return parser.parse(sql) if _is_judged(sql) else UNPARSED


@lru_cache(256)
def mistake_in(sql: str) -> Mistake | None:
    text = _serialized(sql)
    found = json.loads(text) if text.startswith('{"error":true') else {}
    # Any other error says that a statement which is no query has no JSON.
    if found.get("error_type") != "parser":
        return None
    place = found.get("position")
    offset = None if place is None else len(sql.encode()[: int(place)].decode(errors="ignore"))
    return Mistake(found["error_message"].partition("\n")[0], offset)


def plain_columns(sql: str) -> list[str]:
    """The bare names in a SELECT. None are given if a subquery or a lambda may define some."""
    parts: list[dict[str, Any]] = []
    try:
        json.loads(_serialized(sql), object_hook=parts.append)
    except RecursionError:
        return []
    if any(each.get("class") in ("SUBQUERY", "LAMBDA") for each in parts):
        return []
    paths = (each["column_names"] for each in parts if each.get("class") == "COLUMN_REF")
    return list(dict.fromkeys(path[0] for path in paths if len(path) == 1))
