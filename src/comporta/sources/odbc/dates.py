"""Dates in a query, for a session that would not read 2026-03-02 as year, month and day."""

import re

from comporta.model.sql.operands import Edit, Row
from comporta.model.sql.tokens import tokens
from comporta.sources.odbc.source import ODBC

_ISO = re.compile(r"[nN]?'(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d)(:\d\d(?:\.\d{1,3})?)?)?'")
_JOINED = re.compile(
    r"(?i)(CONCAT\s*\(\s*)?'(?P<day>\d{4}-\d\d-\d\d)'\s*(?(1),|(?:\+|\|\|))\s*'(?P<time> \d\d:[\d:.]+)'(?(1)\s*\))"
)
"""A day that is joined to its time, as in `'{EndDate}' + ' 23:59:59'`."""
_COMPARES = ("=", "<", ">", "<=", ">=", "<>", "!=", "BETWEEN")
_MAKES_TEXT = re.compile(r"(?i)(CONVERT\s*\(\s*N?(VAR)?CHAR|TO_CHAR|FORMAT|LEFT|SUBSTR(ING)?)\b|CAST\b.*CHAR\b[^a-z]*$")
_TAKES_TEXT = re.compile("REPLACE|TRANSLATE|STUFF|LEFT|RIGHT|SUBSTR(ING)?|CONCAT(_WS)?|[LR]?TRIM|REGEXP_.*")


def with_escaped_dates(sql: str) -> str:
    """Writes ISO dates and times as ODBC's escapes, which mean the same in any session."""
    sql = _JOINED.sub(lambda found: f"'{found['day']}{found['time']}'", sql)
    row = Row(sql, tokens(sql, ODBC, ()))
    edits: list[Edit] = []
    for index, token in enumerate(row.tokens):
        if not (found := _ISO.fullmatch(token.text)) or _is_spoken_for(row, index):
            continue
        day, minute, second = found.groups()
        text = f"{{ts '{day} {minute}{second or ':00'}'}}" if minute else f"{{d '{day}'}}"
        if row.key(index - 2) in ("TO_DATE", "TO_TIMESTAMP"):
            # With no format of its own, it would take the session's.
            text = f"{token.text}, 'YYYY-MM-DD HH24:MI:SS{'.FF' * (row.key(index - 2) != 'TO_DATE')}'"
        edits.append((token.start, token.end, text))
    return row.edited(edits)


def _is_spoken_for(row: Row, index: int) -> bool:
    """Whether the query itself says how to read the literal, or uses it as text."""
    before, after = row.key(index - 1), row.key(index + 1)
    if before in ("DATE", "TIMESTAMP", "LIKE", "+", "||") or after in ("+", "||") or row.key(index - 2) == "{":
        return True
    if row.key(index - 2).startswith("TO_") and after == ",":
        return True
    opened = row.walk(index - 1, -1)
    call = row.key(opened - 1)
    type = row.key(index + 2) if call.endswith("CAST") else row.key(opened + 1) if call.endswith("CONVERT") else ""
    if _TAKES_TEXT.fullmatch(call) or "CHAR" in type:
        return True
    operator = index - 1 if before in _COMPARES else row.between_of(index - 1)
    other = row.operand_before(operator) if operator else row.operand_after(index + 1) if after in _COMPARES else None
    return bool(other and _MAKES_TEXT.match(row.text(other)))
