"""Wraps an Incremental extractor's query in one that leaves out rows which the run does not need."""

from collections import deque
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from comporta.api.jobs import Part
from comporta.columnar.stream import find_column
from comporta.columnar.types import is_number, is_time
from comporta.engine.cursor_span import is_whole
from comporta.engine.readers import Reader
from comporta.engine.session import Access
from comporta.engine.survey import as_spoken, unwarned
from comporta.model.sql.operands import Row
from comporta.model.sql.ranges import Nested, conditions, nested, spelled
from comporta.model.sql.splitting import unsteady
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.variables import plain
from comporta.model.writer_state import NullRows
from comporta.sources.source import Connection, Nesting


@dataclass(frozen=True)
class Wrapped:
    query: Nested
    dialect: Dialect
    cursor: str
    """As SQL, like `key`."""
    type: pa.DataType
    key: str | None
    """The table's key, if that is one column of whole numbers."""


def wrapped(connection: Connection, sql: str, access: Access, cursor: str, key: str) -> Wrapped | None:
    """None if the query lacks the cursor column, or would give other rows from inside another."""
    dialect = access.source.dialect
    query = nested(sql, dialect)
    if unsteady(Row(sql, tokens(sql, dialect, ())), cursor) is not None:
        return None
    if isinstance(connection, Nesting) and not connection.nests(sql, query.select("*")):
        return None
    stream = connection.query(query.select("*", "1 = 0"))
    names, output = stream.schema.names, unwarned(stream)
    deque(output.batches, maxlen=0)
    types = dict(zip(names, output.schema.types, strict=True))
    if (column := find_column(cursor, names)) is None:
        return None
    spoken, keyed = as_spoken(access, connection), find_column(key, names)
    whole = spelled(keyed, spoken) if keyed and is_whole(types[keyed]) else None
    return Wrapped(query, dialect, spelled(column, spoken), types[column], whole)


def in_part(inner: Wrapped, part: Part) -> str | None:
    """The query for one slice of a proof. None if the cursor column cannot be cut at its edges."""
    edges = [edge for edge in (part.low, part.high) if edge is not None]
    if not edges or not (is_time if isinstance(edges[0], date) else is_number)(inner.type):
        return None
    bounds = [inner.dialect.day_literal.format(edge) if isinstance(edge, date) else plain(edge) for edge in edges]
    below, above, *_rest = conditions(inner.cursor, bounds, floats=False)
    return inner.query.select("*", below if part.low is None else above)


def without_old_nulls(connection: Connection, inner: Wrapped, reader: Reader) -> str | None:
    """The source counts its rows without a cursor. Those past the last key are new; if others are too, all are read."""
    known, settled = reader.start.nulls, reader.start.position.null_key
    assert known is not None
    items, by_key = "COUNT(*) AS n", inner.key and known.last_key is not None
    if inner.key:
        items += f", MAX({inner.key}) AS hi"
    if by_key:
        items += f", COUNT(CASE WHEN {inner.key} <= {known.last_key} THEN 1 END) AS known"
    stream = connection.query(inner.query.select(items, f"{inner.cursor} IS NULL"))
    batches = unwarned(stream).batches
    [row] = [row for batch in batches for row in batch.to_pylist()]
    reader.nulls = NullRows(count=int(row["N"]), last_key=None if row.get("HI") is None else int(row["HI"]))
    dated = f"{inner.cursor} IS NOT NULL"
    if not by_key:
        return inner.query.select("*", dated) if reader.nulls.count == known.count else None
    if settled is None or int(row["KNOWN"]) > known.count:
        return None
    return inner.query.select("*", f"{dated} OR {inner.key} > {settled}")
