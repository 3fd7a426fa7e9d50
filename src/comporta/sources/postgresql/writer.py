"""Writes a copy in PostgreSQL, with COPY."""

import selectors
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.cancellation import POLL_SECONDS
from comporta.columnar.ahead import map_ahead
from comporta.columnar.convert import cast
from comporta.columnar.stream import Stream
from comporta.model.i18n import _
from comporta.sources.copies import Copy
from comporta.sources.dbapi.connection import Diagnosis
from comporta.sources.postgresql.columns import copy_columns, copy_out
from comporta.sources.postgresql.connection import PASSING, log_in
from comporta.sources.postgresql.source import Config
from comporta.sources.postgresql.wire import Wire
from comporta.sources.visit import Visit
from comporta.sources.writers import values
from comporta.sources.writers.copy import copy_through
from comporta.sources.writers.layout import Layout, digest, is_long
from comporta.sources.writers.writer import (
    INDEX_PREFIX,
    INDEXED_COLUMNS,
    LOCK_SECONDS,
    MARKS,
    Record,
    Writer,
    blocked_advice,
    gone_names,
)

_BEGIN = f"""BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = 'UTC';
    SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on;
    SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'"""
_INDEXED_BYTES = 2000
"""An entry of a B-tree holds about 2,700 bytes. Once a key's texts pass this, the index holds their hashes."""
_HASHED = "_md5"
_SENT_BYTES = 128 << 10
_LOCK_TIMEOUT = "55P03"
_DEPENDED_ON = ("0A000", "2BP01")


@contextmanager
def open_copy(config: Config, visit: Visit, table: str, owner: str) -> Iterator[Copy]:
    connection = log_in(config, visit)
    with (
        closing(Wire(connection, visit.runtime.cancellation)) as wire,
        copy_through(_PostgreSQL(connection, wire, visit), table, owner, connection.cancel_safe) as copy,
    ):
        yield copy


class _PostgreSQL(Writer):
    title = "PostgreSQL"
    longest_name = 63
    types = {
        "boolean": "boolean",
        "byte": "smallint",
        "short": "smallint",
        "integer": "integer",
        "long": "bigint",
        "float": "real",
        "double": "double precision",
        "decimal": "numeric",
        "string": "text",
        "binary": "bytea",
        "date": "date",
        "timestamp_ntz": "timestamp without time zone",
        "timestamp": "timestamp with time zone",
    }
    # A dump writes it as a name, so it still leads to the table when the whole database is restored.
    stamp_type = "regclass"
    stamp_text = "stamp::oid::text"
    gone = f"pg_temp.{Writer.gone}"
    errors = (psycopg.Error,)

    def __init__(self, connection: psycopg.Connection, wire: Wire, visit: Visit) -> None:
        super().__init__(visit)
        self._connection, self._wire = connection, wire
        self._freezes = self._hashed = False

    def start(self) -> str | None:
        # Text is converted here, where it is known which column holds a character that does not fit.
        if (encoding := self._connection.info.parameter_status("server_encoding")) != "SQL_ASCII":
            self.rows(f"SET client_encoding = {self.literal(encoding or 'UTF8')}")
        self._wire.encoding = self._encoding = self._connection.info.encoding
        return self.rows("SELECT current_schema()")[0][0] or None

    def rows(self, sql: str) -> list[Sequence[Any]]:
        cursor = self._connection.execute(sql.encode(self._connection.info.encoding), prepare=False)
        return list(cursor.fetchall()) if cursor.description else []

    def begin(self) -> None:
        self.rows(_BEGIN)
        self._lock(self.name)
        self._freezes = self._hashed = False

    def _lock(self, name: str) -> None:
        self.rows(f"SELECT pg_advisory_xact_lock({int(digest(self.schema, name), 16)})")

    def end(self, commit: bool) -> None:
        self.rows("COMMIT" if commit else "ROLLBACK")

    def name_length(self, name: str) -> int:
        return len(name.encode())

    def stamp(self, name: str) -> str | None:
        found = self.rows(
            "SELECT c.oid::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
            f"WHERE n.nspname = {self.literal(self.schema)} AND c.relname = {self.literal(name)}"
        )
        return found[0][0] if found else None

    @property
    def _oid(self) -> str:
        return f"{self.literal(self.table)}::regclass"

    def columns(self) -> dict[str, str]:
        found = self.rows(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
            f"WHERE attrelid = {self._oid} AND attnum > 0 AND NOT attisdropped"
        )
        return {row[0]: row[1] for row in found}

    def indexes(self) -> list[str]:
        found = self.rows(
            f"SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = {self._oid}"
        )
        return [name for (name,) in found]

    def drop_index(self, name: str) -> None:
        self.rows(f"DROP INDEX {self.qualified(name)}")

    def index(self, name: str, layout: Layout) -> None:
        if layout.key and not any(each.startswith(name) for each in self.indexes()):
            parts = [
                f"md5({self.quote(each)})" if self._hashed and is_long(layout.columns[each]) else self.quote(each)
                for each in layout.key[:INDEXED_COLUMNS]
            ]
            self.rows(f"CREATE INDEX {name}{_HASHED * self._hashed} ON {self.table} ({', '.join(parts)})")

    def make_marks(self) -> None:
        self._lock(MARKS)
        self.rows(f"CREATE TABLE IF NOT EXISTS {self.marks_definition('text')}")

    def make_gone(self, definitions: str) -> None:
        self.rows(f"CREATE TEMPORARY TABLE {self.gone} ({definitions}) ON COMMIT DROP")

    def create(self, layout: Layout, rows: Stream, record: Record) -> None:
        self._freezes = True
        super().create(layout, rows, record)

    def refill(self, layout: Layout, earlier: Layout, rows: Stream, record: Record) -> None:
        added, retyped, dropped = self.differences(layout, earlier)
        self.rows(f"DELETE FROM {self.table}")
        self.drop_stale_indexes(layout, retyped)
        changes = [
            *(f"ADD {self.definitions({name: layout.columns[name]})}" for name in added),
            *(f"ALTER {self.quote(name)} TYPE {self.sql_type(layout.columns[name])} USING NULL" for name in retyped),
            *(f"DROP {self.quote(name)}" for name in dropped),
        ]
        if changes:
            self.rows(f"ALTER TABLE {self.table} {', '.join(changes)}")
        # A new type has the table written anew, which an older snapshot would see empty but for frozen rows.
        self._freezes = bool(retyped)
        self.fill(layout, rows, record)

    def insert(self, table: str, rows: Stream, key: Sequence[str]) -> None:
        own, texts = table == self.table, [name for name in key if is_long(rows.schema.field(name).type)]
        statement = f"COPY {table} ({self.listed(rows.schema.names)}) FROM STDIN" + " (FREEZE)" * self._freezes
        with closing(map_ahead(partial(self._encoded, texts), values.blocks(rows), threads=1)) as blocks:
            for has_long_key, run in groupby(blocks, lambda block: self._hashed or block[0]):
                if has_long_key and not self._hashed:
                    self._hashed = True
                    for name in self.indexes():
                        if name.startswith(INDEX_PREFIX) and not name.endswith(_HASHED):
                            self.drop_index(name)
                self._send(statement, (data for _long, data in run))
        if not own:
            self.rows(f"ANALYZE {table}")

    def _encoded(self, key_texts: list[str], batch: pa.RecordBatch) -> tuple[bool, bytes]:
        """Whether a key may be too long for an index, and the rows as COPY takes them."""
        values.require_fit(batch, self.title, only_finite=False)
        longest = sum(pc.max(pc.binary_length(batch[name])).as_py() or 0 for name in key_texts[:INDEXED_COLUMNS])
        data = values.lines(list(map(self._text, batch.schema.names, batch.columns)))
        return longest > _INDEXED_BYTES, data if self._encoding == "utf-8" else data.decode().encode(self._encoding)

    def _text(self, name: str, column: pa.Array) -> pa.Array:
        if column.type == pa.binary():
            return values.enclosed(values.as_hex(column), b"\\\\x")
        if column.type != pa.string():
            return values.as_text(column)
        everything = values.content(column)
        if b"\0" in everything and pc.any(pc.match_substring(column, "\0")).as_py():
            raise values.unfit(name, _("a NUL character"), self.title)
        if self._encoding != "utf-8":
            try:
                "".join(column.drop_null().to_pylist()).encode(self._encoding)
            except UnicodeError:
                what = _("a character outside the database's encoding, {encoding}", encoding=self._encoding)
                raise values.unfit(name, what, self.title) from None
        return values.escaped(values.as_text(column), values.LINE_ESCAPES)

    def _send(self, statement: str, blocks: Iterator[bytes]) -> None:
        pg, cursor = self._connection.pgconn, self._connection.cursor()
        with selectors.DefaultSelector() as selector, cursor.copy(statement.encode(self._encoding)) as copy:
            selector.register(pg.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            for block in blocks:
                for start in range(0, len(block), _SENT_BYTES):
                    copy.write(block[start : start + _SENT_BYTES])
                    # Else libpq keeps in memory all that the server is not yet ready for.
                    while pg.flush():
                        selector.select(POLL_SECONDS)
                        pg.consume_input()

    def equal(self, one: str, other: str, type: pa.DataType) -> str:
        hashed = is_long(type) and any(each.startswith(INDEX_PREFIX) and _HASHED in each for each in self.indexes())
        return f"{one} = {other}" + f" AND md5({one}) = md5({other})" * hashed

    def delete_matches(self, condition: str) -> int:
        return self._delete(f"t USING {self.gone} g WHERE {condition}")

    def delete_equal(self, layout: Layout) -> int:
        # A row's text tells null from empty and 0 from -0, and can be joined by a hash.
        return self._delete(
            f"""WHERE ctid = ANY (ARRAY (SELECT place FROM (
                SELECT t.ctid AS place, g.n, row_number() OVER (PARTITION BY g.whole) AS nth FROM {self.table} t
                JOIN (SELECT ROW({self.listed(gone_names(len(layout.columns)))})::text AS whole, count(*) AS n
                      FROM {self.gone} GROUP BY 1) g ON g.whole = ROW({self.listed(layout.columns, "t.")})::text
            ) q WHERE nth <= n))"""
        )

    def _delete(self, rest: str) -> int:
        statement = f"DELETE FROM {self.table} {rest}".encode(self._encoding)
        return self._connection.execute(statement, prepare=False).rowcount

    def select(self, layout: Layout) -> Iterator[pa.RecordBatch]:
        sql, schema = f"SELECT {self.listed(layout.columns)} FROM {self.table}", pa.schema(layout.columns)
        for batch in copy_out(self._wire, sql, copy_columns(self._wire.describe(sql), self._wire)):
            yield pa.record_batch(list(map(cast, batch.columns, schema.types, schema.names)), schema=schema)

    def diagnose(self, error: Exception) -> Diagnosis:
        if not isinstance(error, psycopg.Error):
            return Diagnosis(str(error), advice=_("Rename the column in the flow."))
        reason, state = error.diag.message_primary or str(error).strip().partition("\n")[0], error.sqlstate or ""
        if state in _DEPENDED_ON:
            return Diagnosis(f"{reason}: {error.diag.message_detail or ''}".strip(": "), advice=blocked_advice())
        if state == "42701":
            return Diagnosis(reason, advice=_("Rename the column in the flow."))
        return Diagnosis(reason, not state or state.startswith((*PASSING, _LOCK_TIMEOUT)))
