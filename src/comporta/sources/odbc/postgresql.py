"""Works around psqlODBC, which gives today for an infinite date, money as a float, and a wrapped oid."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.sources.dbapi.connection import DbapiConnection
from comporta.sources.dbapi.fields import Field, decimal_field
from comporta.sources.odbc.connection import Hints

_READINGS: dict[str, tuple[str, pa.DataType, Callable[[Any], Any] | None]] = {
    "boolean": ("{}::int", pa.bool_(), bool),
    "smallint": ("{}", pa.int16(), None),
    "integer": ("{}", pa.int32(), None),
    "bigint": ("{}::text", pa.int64(), int),
    "oid": ("{}::text", pa.int64(), int),
    "real": ("{}::text", pa.float32(), float),
    "double precision": ("{}::text", pa.float64(), float),
    "bytea": ("encode({}, 'hex')", pa.binary(), bytes.fromhex),
    "character": ("{}", pa.string(), None),
    "record": ("to_json({})::text", pa.string(), None),
}
_TIMES: dict[str, tuple[pa.DataType, Callable[[str], Any]]] = {
    "date": (pa.date32(), date.fromisoformat),
    "timestamp without time zone": (WALL_TIME, datetime.fromisoformat),
    "timestamp with time zone": (INSTANT, datetime.fromisoformat),
}
_NO_SIZE = (28, 6)
"""What the driver makes up for a numeric without one."""
_RELATIONS = "SELECT n.nspname, c.relname, c.reltuples FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"


def exact(odbc: DbapiConnection[Any], sql: str) -> tuple[str, list[Field]]:
    empty = f"SELECT * FROM ({sql}) q LIMIT 0"
    odbc.cursor = odbc.connection.cursor()
    described = odbc.cursor.execute(empty).description or ()
    odbc.cursor.close()
    if not described:
        return empty, []
    places = [f"c{place}" for place in range(len(described))]
    alias = f"q({', '.join(places)})"
    # COALESCE takes a domain down to its base type.
    asked = ", ".join(f"pg_typeof(COALESCE({place}, NULL))::text" for place in places)
    [types] = odbc.rows(f"SELECT {asked} FROM (SELECT 1) one LEFT JOIN ({empty}) {alias} ON true")
    readings = [_reading(odbc, *pair) for pair in zip(described, types, strict=True)]
    selected = ", ".join(form.format(place) for place, (form, _field) in zip(places, readings, strict=True))
    return f"SELECT {selected} FROM ({sql}) {alias}", [field for _form, field in readings]


def _reading(odbc: DbapiConnection[Any], description: Any, kind: str) -> tuple[str, Field]:
    name, size = description[0], tuple(description[4:6])
    if kind in _TIMES:
        type, parse = _TIMES[kind]

        def finite(text: str) -> Any:
            return odbc.nulled.add(name, 1, text) if text.endswith("infinity") else parse(text)

        return "{}::text", Field(name, type, finite)
    if kind in ("numeric", "money"):
        field = decimal_field(name, *(size if kind == "numeric" and size != _NO_SIZE else (None, None)))
        return "{}::numeric::text", field if field.unsized else Field(name, field.type, Decimal)
    form, type, each = _READINGS.get("record" if kind.endswith("[]") else kind, ("{}::text", pa.string(), None))
    return form, Field(name, type, each)


def hints(odbc: DbapiConnection[Any]) -> Hints:
    partial = odbc.rows(f"{_RELATIONS} JOIN pg_index i ON i.indexrelid = c.oid WHERE i.indpred IS NOT NULL")
    return Hints({(row[0], row[1]) for row in partial}, {(row[0], row[1]): row[2] for row in odbc.rows(_RELATIONS)})
