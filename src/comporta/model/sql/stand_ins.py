"""DuckDB SQL with something in the place of each variable, so that it can be parsed before any run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from comporta.model.sql.tokens import DUCKDB, Token, tokens
from comporta.model.variables import Placeholder, looks_like_variable, placeholders, plain

_VALUES = frozenset({"StartDate", "EndDate", "LastDataPoint", "FlowId", "TenantId"})
_BEFORE_A_VALUE = frozenset({"=", "<>", "!=", "<", "<=", ">", ">=", "LIKE", "ILIKE", "LIMIT", "OFFSET"})


@dataclass(frozen=True)
class StoodIn:
    sql: str
    changes: tuple[tuple[Placeholder, int], ...]
    """Each variable that was replaced, and the length of its stand-in."""
    sure_until: int | None
    """From this place of the written text on, a variable that may hold any SQL can change how it reads."""

    def written_at(self, offset: int) -> int:
        """Where a place of `sql` is in the written text."""
        for place, length in self.changes:
            if offset < place.start + length:
                return min(offset, place.start)
            offset += place.end - place.start - length
        return offset


def stood_in(sql: str, stored: Mapping[str, Any]) -> StoodIn:
    """`stored` has the variables that are known to exist, with None for a value that only a run knows."""
    places = [each for each in placeholders(sql) if each.name in stored or looks_like_variable(sql, each)]
    found = tokens(sql, DUCKDB, {each.name for each in places}) if places else []
    pieces, changes, doubts, at, position = [], [], [], 0, 0
    for place in places:
        while at < len(found) and found[at].end <= place.start:
            at += 1
        if at == len(found) or found[at].start > place.start:
            # It is in a comment.
            continue
        before = found[max(at - 2, 0) : at]
        text = _bare(place, stored.get(place.name), before) if found[at].kind == "variable" else _quoted(place)
        if text is None:
            doubts.append(before[-1].start if before else 0)
        pieces += [sql[position : place.start], text or "x"]
        changes.append((place, len(pieces[-1])))
        position = place.end
    return StoodIn("".join([*pieces, sql[position:]]), tuple(changes), min(doubts, default=None))


def _quoted(place: Placeholder) -> str | None:
    return None if place.raw else "1"


def _bare(place: Placeholder, value: Any, before: list[Token]) -> str | None:
    keys = [each.key for each in before]
    if place.format:
        return "1" if place.name in _VALUES and not {"'", '"'} & set(place.format) else None
    if place.name in _VALUES or isinstance(value, list):
        return "1"
    if value is not None and not isinstance(value, dict) and plain(value).strip():
        # Two minus signs in a row would open a comment.
        return f" {text}" if (text := plain(value)).startswith("-") else text
    return "x" if not place.raw and (keys == ["IN", "("] or set(keys[-1:]) & _BEFORE_A_VALUE) else None
