"""How each PostgreSQL type is asked for in a COPY, and the Arrow type that it becomes."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from psycopg.pq.abc import PGresult

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME
from comporta.sources.postgresql.binary import NARROW_DIGITS, read_block
from comporta.sources.postgresql.wire import Wire

_OID, _MONEY, _NUMERIC = 26, 790, 1700
_PLAIN = {
    16: pa.bool_(),
    17: pa.binary(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    700: pa.float32(),
    701: pa.float64(),
    1082: pa.date32(),
    1114: WALL_TIME,
    1184: INSTANT,
    **dict.fromkeys((19, 25, 114, 1042, 1043), pa.string()),
}
# A cast to text may differ from what the type prints: that of xml, cidr and inet does, and a user's own may.
_OWN_CASTS, _FIRST_USER_TYPE = (142, 650, 869), 16384
_TEXT, _PRINTED = "{}::text", "CASE WHEN {0} IS NOT NULL THEN pg_catalog.concat({0}) END"


@dataclass(frozen=True)
class CopyColumn:
    name: str
    type: pa.DataType
    expression: str = "{}"
    """What to select in place of the column."""
    unsized: bool = False
    """A decimal that comes as text, because its type does not tell its digits."""
    scaleless: bool = False
    """An unsized decimal whose type declares no scale either."""


def copy_columns(description: PGresult, wire: Wire) -> list[CopyColumn]:
    oids = [description.ftype(index) for index in range(description.nfields)]
    nested = _nested_types(set(oids) - {*_PLAIN, _MONEY, _NUMERIC, _OID}, wire)
    columns = []
    for index, oid in enumerate(oids):
        name = (description.fname(index) or b"").decode(wire.encoding)
        if oid == _NUMERIC:
            column = _numeric(name, description.fmod(index))
        elif oid == _MONEY:
            [[scale]] = wire.rows("SELECT scale(0::money::numeric)")
            column = CopyColumn(name, pa.decimal128(19, int(scale or 0)), "{}::numeric::text")
        elif oid == _OID:
            column = CopyColumn(name, pa.int64(), "{}::bigint")
        elif oid in _PLAIN:
            column = CopyColumn(name, _PLAIN[oid])
        elif oid in nested:
            column = CopyColumn(name, pa.string(), "to_json({})")
        else:
            column = CopyColumn(name, pa.string(), _PRINTED if oid in _OWN_CASTS or oid >= _FIRST_USER_TYPE else _TEXT)
        columns.append(column)
    return columns


def _numeric(name: str, modifier: int) -> CopyColumn:
    precision, scale = divmod(modifier - 4, 1 << 16)
    if modifier >= 4 and scale <= precision <= MAX_DIGITS:
        return CopyColumn(name, pa.decimal128(precision, scale), "{}" if precision <= NARROW_DIGITS else _TEXT)
    return CopyColumn(name, pa.string(), _TEXT, unsized=True, scaleless=modifier < 4)


def _nested_types(oids: set[int], wire: Wire) -> set[int]:
    """Those of the types that are arrays or records."""
    if not oids:
        return set()
    found = wire.rows(
        f"SELECT oid FROM pg_catalog.pg_type WHERE oid IN ({', '.join(map(str, oids))})"
        " AND (typcategory IN ('A', 'C') OR typname IN ('record', '_record'))"
    )
    return {int(oid or 0) for [oid] in found}


def schema_of(columns: list[CopyColumn]) -> pa.Schema:
    return pa.schema([(column.name, column.type) for column in columns])


def copy_out(wire: Wire, sql: str, columns: list[CopyColumn], limit: int | None = None) -> Iterator[pa.RecordBatch]:
    """The query's rows. They come in binary, which costs both the server and us less than text."""
    if limit is not None or any(column.expression != "{}" for column in columns):
        names = [f"c{index}" for index in range(len(columns))]
        selected = ", ".join(column.expression.format(name) for column, name in zip(columns, names, strict=True))
        sql = f"SELECT {selected} FROM ({sql}\n) AS q({', '.join(names)})" + (f" LIMIT {limit}" if limit else "")
    schema = schema_of(columns)
    for block in wire.copy(f"COPY ({sql}\n) TO STDOUT (FORMAT binary)"):
        if batch := read_block(block, schema, wire.encoding):
            yield batch
