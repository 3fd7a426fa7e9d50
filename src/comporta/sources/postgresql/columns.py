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
# Text is what the type prints. A cast may give another: that of inet does, and a database may add one to any type.
_DIGITS = "pg_catalog.textin(pg_catalog.numeric_out({}))"
_AS_TEXT = {
    "nested": "to_json({})",
    "has cast": "CASE WHEN {0} IS NOT NULL THEN pg_catalog.concat({0}) END",
    "plain": "{}::text",
}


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
    as_text = _text_expressions(set(oids) - {*_PLAIN, _MONEY, _NUMERIC, _OID}, wire)
    columns = []
    for index, oid in enumerate(oids):
        name = (description.fname(index) or b"").decode(wire.encoding)
        if oid == _NUMERIC:
            column = _numeric(name, description.fmod(index))
        elif oid == _MONEY:
            [[scale]] = wire.rows("SELECT scale(0::money::numeric)")
            column = CopyColumn(name, pa.decimal128(19, int(scale or 0)), _DIGITS.format("{}::numeric"))
        elif oid == _OID:
            column = CopyColumn(name, pa.int64(), "{}::bigint")
        elif oid in _PLAIN:
            column = CopyColumn(name, _PLAIN[oid])
        else:
            column = CopyColumn(name, pa.string(), as_text.get(oid, _AS_TEXT["has cast"]))
        columns.append(column)
    return columns


def _numeric(name: str, modifier: int) -> CopyColumn:
    precision, scale = divmod(modifier - 4, 1 << 16)
    if modifier >= 4 and scale <= precision <= MAX_DIGITS:
        return CopyColumn(name, pa.decimal128(precision, scale), "{}" if precision <= NARROW_DIGITS else _DIGITS)
    return CopyColumn(name, pa.string(), _DIGITS, unsized=True, scaleless=modifier < 4)


def _text_expressions(oids: set[int], wire: Wire) -> dict[int, str]:
    """How each of these types is asked for as text."""
    if not oids:
        return {}
    # Before PostgreSQL 10, a bare literal's type stays unknown, and takes no cast.
    found = wire.rows(
        "SELECT t.oid, CASE WHEN typcategory IN ('A', 'C') OR typname IN ('record', '_record') THEN 'nested'"
        " WHEN castsource IS NOT NULL OR typname = 'unknown' THEN 'has cast' ELSE 'plain' END"
        " FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_cast ON castsource = t.oid AND casttarget = 'text'::regtype"
        f" WHERE t.oid IN ({', '.join(map(str, oids))})"
    )
    return {int(oid or 0): _AS_TEXT[str(kind)] for oid, kind in found}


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
