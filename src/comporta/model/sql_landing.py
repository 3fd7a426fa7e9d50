"""Variables in SQL: text inside quotes, SQL outside them."""

from bisect import bisect_right
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.sql_bounds import cover_last_day, note_copied_end, open_empty_cursor
from comporta.model.sql_tokens import Dialect, Token, scan, tokens
from comporta.model.variables import EmptyCursor, Placeholder, Rendering, plain, substitute


@dataclass(frozen=True)
class InSql:
    """The landing of a field that holds SQL."""

    dialect: Dialect

    def __call__(self, sql: str, rendering: Rendering) -> str:
        dialect = self.dialect
        written = tokens(sql, dialect, rendering.values)
        rendering.essence.append(" ".join(token.key or token.text for token in written).rstrip("; "))
        sql = cover_last_day(open_empty_cursor(sql, dialect, rendering), dialect, rendering)
        found = list(scan(sql, dialect, rendering.values))
        starts = [token.start for token in found]

        def around(place: Placeholder) -> Token:
            return found[bisect_right(starts, place.start) - 1]

        def escape(place: Placeholder, text: str) -> str:
            token = around(place)
            if token.kind != "variable":
                return _quoted(token, place, text)
            if place.name == "LastDataPoint" and place.format is None:
                text = _bare_cursor(rendering.values[place.name], text)
            elif isinstance(items := rendering.values[place.name], list):
                text = _bare_list(place.name, items)
            # Two minus signs in a row would open a comment.
            return f" {text}" if text.startswith("-") and sql[: place.start].endswith("-") else text

        finished = substitute(sql, rendering, escape, live=lambda place: around(place).kind != "comment")
        note_copied_end(finished, rendering)
        return finished


def _bare_cursor(value: object, text: str) -> str:
    """A cursor comes from the source's rows, so it is never taken as SQL."""
    if isinstance(value, EmptyCursor) and value.numeric is not False:
        return "0"
    return _literal(value, text)


def _bare_list(name: str, items: list[Any]) -> str:
    """For `IN ({Items})`. The items may come from rows, so each is a literal."""
    if not items or "\0" in plain(items):
        raise DataError(
            _("the list {name} is empty or holds a NUL character, which SQL cannot carry.", name=name),
            _("Have the Configurator deal with that case."),
        )
    literals = ("NULL" if item is None else _literal(item, plain(item)) for item in items)
    return ", ".join(literals)


def _literal(value: object, text: str) -> str:
    return text if isinstance(value, int | float | Decimal) else "'" + text.replace("'", "''") + "'"


def _quoted(token: Token, place: Placeholder, text: str) -> str:
    if "\0" in text:
        raise DataError(
            _("the variable {name} holds a NUL character, which SQL text cannot carry.", name=place.name),
            _("Remove it from the value."),
        )
    if token.kind == "name":
        return text.replace('"', '""')
    if token.kind == "escape_string":
        text = text.replace("\\", "\\\\")
    if token.kind != "dollar_string":
        return text.replace("'", "''")
    tag = token.text[: token.text.index("$", 1) + 1]
    if tag in text + "$":
        raise DataError(
            _("the value of {name} would close the {tag} quotes around it.", name=place.name, tag=tag),
            _("Put the variable in single quotes."),
        )
    return text
