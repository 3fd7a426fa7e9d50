"""A table as one reader may see it, and the query that shows it so."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from comporta.columnar.stream import quote_name, quote_text
from comporta.columnar.types import data_fields
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resources import Concealment, original_name
from comporta.model.sql.row_conditions import STORED, qualifiers, subqueries
from comporta.warehouse.queries.protocol import QueryTable
from comporta.warehouse.rowset import RowSet

_MOST_TELLING_FIRST: tuple[Concealment | None, ...] = (None, "partial", "hash", "blank")
COPY = '"(a copy)"'


class Grant(NamedTuple):
    """What one rule gives the reader."""

    rows: str | None
    """A condition, with the reader's name written in; None for every row."""
    conceal: Mapping[str, Concealment]
    """By the names of stored columns."""


WHOLE = Grant(None, {})


@dataclass(frozen=True)
class View:
    rows: RowSet
    """All that are stored."""
    grants: tuple[Grant, ...] = (WHOLE,)
    """A cell is shown in the most telling way that a grant of its row allows."""
    name: str = ""
    uses: Mapping[str, RowSet] = field(default_factory=dict)
    """The tables that the conditions look into."""
    key: str = field(default="", repr=False)
    fault: str | None = None
    """Why the rules cannot be applied, if that is known before they run."""
    explains: bool = False
    """An admin is looking, who may be told why a condition failed. The reason may quote a hidden value."""

    @cached_property
    def schema(self) -> pa.Schema:
        """With the stamps. A column that is hashed or partial in any row is text."""
        if self.is_whole:
            return self.rows.schema
        return pa.schema(
            [each.with_type(pa.string()) if self._is_text(each.name) else each for each in self.rows.schema]
        )

    @property
    def is_whole(self) -> bool:
        """Whether every row and value is seen."""
        return WHOLE in self.grants and not self.fault

    @property
    def has_every_row(self) -> bool:
        return any(grant.rows is None for grant in self.grants)

    def conceals(self, column: str) -> bool:
        """Whether any of its values may be concealed, so that it is no longer fit to be part of a key."""
        return list(self._ways(column)) != [None]

    def for_query(self, stamped: bool = True) -> QueryTable:
        """Raises if the rules are known not to apply."""
        schema, paths = self.schema if stamped else pa.schema(data_fields(self.schema)), list(self.rows.parts)
        if self.is_whole:
            return QueryTable(columns=_encoded(schema), paths=paths, has_labels=bool(self.rows.in_utc))
        if self.fault:
            raise unappliable(self.name, self.fault)
        conditions = [grant.rows for grant in self.grants if grant.rows]
        shown = [f"{self._cell(each)} AS {quote_name(each.name)}" for each in self.rows.schema]
        return QueryTable(
            columns=_encoded(self.rows.schema),
            paths=paths,
            select=selection(self.name, shown, _any_of(grant.rows for grant in self.grants), conditions),
            uses={name: View(rows).for_query() for name, rows in self.uses.items()},
            shown=_encoded(schema),
            name=self.name,
            explains=self.explains,
        )

    def _ways(self, column: str) -> dict[Concealment | None, str]:
        """Each way in which the column is shown, with its condition. The first that holds counts."""
        ways = {}
        for way in _MOST_TELLING_FIRST:
            if conditions := [grant.rows for grant in self.grants if grant.conceal.get(column) == way]:
                ways[way] = _any_of(conditions)
                if None in conditions:
                    break
        return ways

    def _is_text(self, column: str) -> bool:
        return bool(self._ways(column).keys() & {"partial", "hash"})

    def _cell(self, column: pa.Field) -> str:
        value = quote_name(column.name)
        text = f"hex({value})" if pa.types.is_binary(column.type) else f"CAST({value} AS VARCHAR)"
        cells = {
            None: text if self._is_text(column.name) else value,
            # Always as many stars, since a length tells true from false, and a large amount from a small one.
            "partial": f"'********' || right({text}, least(4, length({text}) // 3))",
            "hash": f"left(sha256({quote_text(self.key)} || {_comparable(value, text, column.type)}), 32)",
            "blank": f"CASE WHEN false THEN {text if self._is_text(column.name) else value} END",
        }
        *first, (last, _condition) = self._ways(column.name).items()
        cases = " ".join(f"WHEN {condition} THEN {cells[way]}" for way, condition in first)
        return f"CASE {cases} ELSE {cells[last]} END" if first else cells[last]


def selection(table: str, columns: list[str], where: str, conditions: list[str]) -> str:
    """A query of the stored rows, in which these conditions of the table's rules may stand."""
    used = {name for each in conditions for name in qualifiers(each)}
    # A clone's rules call the table what the original's do.
    source = f"{STORED} AS {quote_name(table if table.casefold() in used else original_name(table))}"
    query = f"SELECT {', '.join(columns)} FROM {source} WHERE {where}"
    # If a lookup table lost UF, `UF IN (SELECT UF FROM …)` would take the row's own, and hold for every row.
    # Beside a second copy of the table, such a name is ambiguous, and the query does not bind.
    if tests := [f"EXISTS {inner}" for each in conditions for inner in subqueries(each)]:
        nulls = ", ".join("NULL" for _each in columns)
        query += f" UNION ALL SELECT {nulls} FROM {source}, {STORED} AS {COPY} WHERE false AND "
        query += " AND ".join(tests)
    return query


def unappliable(table: str, reason: str | None) -> RefusedError:
    cause = _("the access rules of {name} cannot be applied, so none of its rows is shown.", name=table)
    if reason:
        return RefusedError(
            f"{cause} {reason}",
            advise(
                _("An admin corrects them in the table's file."),
                _("An admin corrects them on the table's page, under Access."),
            ),
        )
    return RefusedError(
        cause,
        advise(
            _("An admin sees why with 'comporta table preview --as-user'."),
            _("An admin sees why by viewing the table as you."),
        ),
    )


def _any_of(conditions: Iterable[str | None]) -> str:
    return " OR ".join(f"({each or 'true'}\n)" for each in conditions)


def _comparable(value: str, text: str, type: pa.DataType) -> str:
    """A text that is the same for equal values, whichever of the types that compare with this one they have."""
    if pa.types.is_decimal(type) or pa.types.is_floating(type):
        with_zero = rf"regexp_replace({text}, '^(-?)\.', '\10.')"
        return rf"CASE WHEN {value} = 0 THEN '0' ELSE regexp_replace({with_zero}, '\.0*$|(\.\d*[1-9])0+$', '\1') END"
    if pa.types.is_date(type):
        return f"CAST(CAST({value} AS TIMESTAMP) AS VARCHAR)"
    return f"epoch_us({value}) || 'Z'" if pa.types.is_timestamp(type) and type.tz else text


def _encoded(schema: pa.Schema) -> str:
    return b64encode(schema.serialize()).decode()
