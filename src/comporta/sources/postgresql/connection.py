"""One read-only transaction on a PostgreSQL server."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import psycopg
import pyarrow as pa

from comporta.api.jobs import Place, SourceTable
from comporta.columnar.stream import Stream, quote_text
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.row_versions import Mark, Watched
from comporta.model.sql.tokens import tokens, without_terminator
from comporta.sources.listing import among, every_table, listed_names, listed_tables
from comporta.sources.postgresql.columns import copy_columns, copy_out, schema_of
from comporta.sources.postgresql.settings import libpq_settings
from comporta.sources.postgresql.snapshot import (
    LOOK_AFTER,
    LOOK_BEFORE,
    REWRITTEN,
    Look,
    open_transactions,
)
from comporta.sources.postgresql.source import POSTGRESQL, Config
from comporta.sources.postgresql.versions import changed_rows, take_mark
from comporta.sources.postgresql.wire import Wire
from comporta.sources.source import Connection, not_one_query
from comporta.sources.visit import Visit

# Classes of SQLSTATE: the connection, a deadlock or a replica's conflict, too many clients, a shutdown.
PASSING = ("08", "40", "53300", "57")
# No right, no such view or function, not supported.
_REFUSED = ("42", "0A")
_FINAL = re.compile(
    "FATAL:(?!.*(starting up|shutting down|recovery|too many|connection slots))|host name|resolve|SSL|password"
)
# A leader is idle while its readers work, and a steady connection between queries.
# Not every version has both settings.
_PATIENCE = """SELECT pg_catalog.set_config(name, '0', true) FROM pg_catalog.pg_settings
    WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"""
# A slice's process may be killed with no chance to cancel. PostgreSQL has this from 14 on, and not on every system.
_WATCH_CLIENT = """SELECT pg_catalog.set_config(name, '1000', true) FROM pg_catalog.pg_settings
    WHERE name = 'client_connection_check_interval' AND pg_catalog.version() LIKE '%linux%'"""
_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
_USERS = f"""c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_' AND has_schema_privilege(n.oid, 'USAGE')
  AND {among("n.nspname", "c.relname")}"""

# A grant on some columns does not reach xmin, and a foreign partition has none of its own.
_VERSIONED = """CASE WHEN c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT') AND NOT (
    c.relhassubclass AND EXISTS (SELECT FROM pg_inherits i JOIN pg_foreign_table f ON f.ftrelid = i.inhrelid
                                 WHERE i.inhparent = c.oid)) THEN '' END"""
_CATALOGUE = (
    f"""SELECT n.nspname, c.relname, (c.relkind IN ('v', 'm'))::int, c.reltuples, {_VERSIONED}
    FROM {_RELATIONS} WHERE {_USERS} AND has_any_column_privilege(c.oid, 'SELECT')""",
    f"""SELECT n.nspname, c.relname, a.attname, format_type(coalesce(nullif(t.typbasetype, 0), t.oid), a.atttypmod),
           (NOT a.attnotnull)::int, (a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%')::int
    FROM {_RELATIONS}
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (c.oid, a.attnum)
    WHERE {_USERS} AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY a.attnum""",
    f"""SELECT n.nspname, c.relname, i.indexrelid, a.attname, i.indisunique::int, i.indisprimary::int
    FROM {_RELATIONS}
    JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL
    CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, place)
    LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, k.attnum)
    WHERE {_USERS} AND k.place <= i.indnkeyatts
    ORDER BY i.indexrelid, k.place""",
)


def log_in(config: Config, visit: Visit) -> psycopg.Connection:
    settings = libpq_settings(config, visit)
    try:
        return visit.runtime.cancellation.wait_for(lambda: psycopg.connect(autocommit=True, **settings))
    except psycopg.Error as error:
        raise visit.cannot_connect(_first_line(error), transient=not _FINAL.search(str(error))) from None


@contextmanager
def connect(config: Config, visit: Visit, leads: bool = False) -> Iterator["_Session"]:
    with closing(Wire(log_in(config, visit), visit.runtime.cancellation)) as wire:
        session = _Session(wire, visit, leads)
        session.begin()
        yield session


@contextmanager
def lead(config: Config, visit: Visit) -> Iterator[tuple[Connection, str]]:
    with connect(config, visit, leads=True) as session:
        yield session, session.export()


@dataclass
class _Session:
    wire: Wire
    visit: Visit
    leads: bool
    """Other connections will read its snapshot."""
    _pinned: bool = False
    _timed: bool = False

    def begin(self) -> None:
        self._pinned = bool(self.leads or self.visit.snapshot or self.visit.steady or self.visit.on_transactions)
        self._pinned |= self.visit.versioned
        # Output is pinned; the order in which the server reads 01/02/2026 stays its own.
        settings = {
            "DateStyle": "ISO",
            "IntervalStyle": "postgres",
            "TimeZone": self.visit.zone.key,
            "bytea_output": "hex",
            "extra_float_digits": "3",
            "standard_conforming_strings": "on",
        }
        pins = [f"SET LOCAL {name} = {quote_text(value)}" for name, value in settings.items()]
        snapshot = self.visit.snapshot
        opening = "BEGIN READ ONLY" + (", ISOLATION LEVEL REPEATABLE READ" if self._pinned else "")
        tell = None if snapshot else self.visit.on_transactions
        with self._explained():
            before = self._unless_refused(LOOK_BEFORE) if tell else []
            after = self.wire.rows("; ".join([opening, *pins, *([LOOK_AFTER] if before else [])]))
            if tell and before:
                tell(open_transactions(Look(*before[0]), Look(*reversed(after[0]))))
            try:
                if snapshot:
                    self.wire.rows(f"SET TRANSACTION SNAPSHOT {quote_text(snapshot)}")
            except psycopg.Error as error:
                # The leader's connection is gone, or a balancer has chosen another server.
                raise self.visit.broke_off(_first_line(error)) from None
            if snapshot or self.leads:
                self.wire.rows(_WATCH_CLIENT)
            if self.leads or self.visit.steady:
                self.wire.rows(_PATIENCE)

    def switch(self, visit: Visit) -> None:
        self.visit = visit

    def _unless_refused(self, sql: str, recovery: str | None = None) -> list[list[str | None]]:
        """No rows where the system's views are hidden from the login, or the server only resembles PostgreSQL."""
        try:
            return self.wire.rows(sql)
        except psycopg.Error as error:
            if not (error.sqlstate or "").startswith(_REFUSED):
                raise
        if recovery:
            self.wire.rows(recovery)
        return []

    def export(self) -> str:
        with self._explained():
            [[snapshot]] = self.wire.rows("SELECT pg_catalog.pg_export_snapshot()")
            self.wire.rows("SAVEPOINT unlocked")
        return str(snapshot)

    def mark(self, tables: Sequence[Watched]) -> Mark:
        with self._explained():
            self._limit_time()
            return take_mark(self.wire.rows, tables, self.visit)

    def changed(self, table: Watched, since: Mark, now: Mark) -> str | None:
        with self._explained():
            return changed_rows(self.wire.rows, table, since, now)

    def server(self) -> str:
        with self._explained():
            return f"PostgreSQL {self.wire.rows('SHOW server_version')[0][0]}"

    def tables(self) -> list[SourceTable]:
        return every_table(self)

    def table_names(self) -> list[SourceTable]:
        return listed_names(_CATALOGUE, self._catalogue_rows)

    def tables_at(self, places: Collection[Place]) -> list[SourceTable]:
        return listed_tables(_CATALOGUE, self._catalogue_rows, POSTGRESQL, places)

    def _catalogue_rows(self, sql: str) -> list[list[str | None]]:
        with self._explained():
            self._limit_time()
            return self.wire.rows(sql)

    def query(self, sql: str, limit: int | None = None) -> Stream:
        sql = without_terminator(sql, POSTGRESQL)
        # libpq would end the text at a NUL.
        if "\0" in sql or any(token.key == ";" for token in tokens(sql, POSTGRESQL, ())):
            raise not_one_query()
        with self._explained():
            self._limit_time()
        with self._explained(sql):
            description = self.wire.describe(sql)
        with self._explained():
            columns = copy_columns(description, self.wire)
        if not columns:
            raise not_one_query()
        stream = Stream(schema_of(columns), self._checked(copy_out(self.wire, sql, columns, limit)))
        unsized = [place for place, column in enumerate(columns) if column.unsized]
        return self.visit.sized(stream, unsized, [place for place in unsized if columns[place].scaleless])

    def _limit_time(self) -> None:
        if timeout := self.visit.timeout:
            self.wire.rows(f"SET LOCAL statement_timeout = {max(1, round(timeout * 1000))}")
        elif self._timed:
            self.wire.rows("SET LOCAL statement_timeout TO DEFAULT")
        self._timed = bool(timeout)

    def _checked(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with self._explained():
            yield from batches
            if self._pinned and (rewritten := self._unless_refused(f"SAVEPOINT s; {REWRITTEN}", "ROLLBACK TO s")):
                reason = _("{table} was truncated or rebuilt during the run.", table=rewritten[0][0])
                raise self.visit.broke_off(reason)
            if self.leads:
                # Else an ALTER TABLE would wait for the leader, the readers behind it, and the leader for them.
                self.wire.rows("ROLLBACK TO unlocked")

    @contextmanager
    def _explained(self, sql: str | None = None) -> Iterator[None]:
        """Raises the driver's errors as ours. `sql` is the text to which the server's positions refer."""
        try:
            yield
        except UnicodeError as error:
            raise SourceError(str(error), _charset_advice()) from None
        except psycopg.Error as error:
            reason = error.diag.message_primary or _first_line(error)
            state = error.sqlstate or ""
            if state == "57014" and self.visit.timeout and "user request" not in reason:
                raise self.visit.timed_out() from None
            if not state or state.startswith(PASSING):
                # Somebody who cancels a query does not want it back.
                raise self.visit.broke_off(reason, transient=state != "57014") from None
            if sql and error.diag.statement_position:
                reason += _pointer(sql, int(error.diag.statement_position) - 1)
            advice = _charset_advice() if state in ("22021", "22P05") else _("Correct the SQL, or the rows it reads.")
            raise SourceError(reason, f"{error.diag.message_hint or ''} {advice}".strip()) from None


def _charset_advice() -> str:
    return _("Set config.charset in the credential to the database's real encoding, such as WIN1252.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("connection failed: ")


def _pointer(sql: str, position: int) -> str:
    start = sql.rfind("\n", 0, position) + 1
    label = _("line {number}: ", number=sql.count("\n", 0, position) + 1)
    line = sql[start:].partition("\n")[0].replace("\t", " ")
    return f"\n  {label}{line}\n  {' ' * (len(label) + position - start)}^"
