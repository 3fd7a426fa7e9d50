"""How each PostgreSQL type is asked for in a COPY, and what it becomes."""

from dataclasses import dataclass

import pyarrow as pa
from psycopg.pq.abc import PGresult

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME
from comporta.sources.postgresql.wire import Wire

_MONEY, _NUMERIC, _TIMESTAMPTZ = 790, 1700, 1184
_PLAIN = {
    16: pa.bool_(),
    17: pa.binary(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    26: pa.int64(),
    700: pa.float32(),
    701: pa.float64(),
    1082: pa.date32(),
    1114: WALL_TIME,
    **dict.fromkeys((25, 1042, 1043), pa.string()),
}


@dataclass(frozen=True)
class CopyColumn:
    name: str
    type: pa.DataType
    expression: str = "{}"
    """What to select in place of the column."""
    unsized: bool = False
    """A decimal that comes as text, because its type does not tell its digits."""


def copy_columns(description: PGresult, wire: Wire) -> list[CopyColumn]:
    oids = [description.ftype(index) for index in range(description.nfields)]
    nested = _nested_types(set(oids) - {*_PLAIN, _MONEY, _NUMERIC, _TIMESTAMPTZ}, wire)
    columns = []
    for index, oid in enumerate(oids):
        name = (description.fname(index) or b"").decode(wire.encoding)
        if oid == _NUMERIC:
            column = _numeric(name, description.fmod(index))
        elif oid == _MONEY:
            [[scale]] = wire.rows("SELECT scale(0::money::numeric)")
            column = CopyColumn(name, pa.decimal128(19, int(scale or 0)), "{}::numeric")
        elif oid == _TIMESTAMPTZ:
            # Old dates have offsets such as -03:06:28, which Arrow does not read.
            column = CopyColumn(name, INSTANT, "{} AT TIME ZONE 'UTC'")
        else:
            column = CopyColumn(name, _PLAIN.get(oid, pa.string()), "to_json({})" if oid in nested else "{}")
        columns.append(column)
    return columns


def _numeric(name: str, modifier: int) -> CopyColumn:
    precision, scale = divmod(modifier - 4, 1 << 16)
    if modifier >= 4 and scale <= precision <= MAX_DIGITS:
        return CopyColumn(name, pa.decimal128(precision, scale))
    return CopyColumn(name, pa.string(), unsized=True)


def _nested_types(oids: set[int], wire: Wire) -> set[int]:
    """Those that are arrays or records."""
    if not oids:
        return set()
    found = wire.rows(
        f"SELECT oid FROM pg_catalog.pg_type WHERE oid IN ({', '.join(map(str, oids))})"
        " AND (typcategory IN ('A', 'C') OR typname IN ('record', '_record'))"
    )
    return {int(oid or 0) for [oid] in found}


def copy_statement(sql: str, columns: list[CopyColumn], limit: int | None) -> str:
    if limit is not None or any(column.expression != "{}" for column in columns):
        names = [f"c{index}" for index in range(len(columns))]
        selected = ", ".join(column.expression.format(name) for column, name in zip(columns, names, strict=True))
        sql = f"SELECT {selected} FROM ({sql}\n) AS q({', '.join(names)})" + (f" LIMIT {limit}" if limit else "")
    return f"COPY ({sql}\n) TO STDOUT (FORMAT csv)"
