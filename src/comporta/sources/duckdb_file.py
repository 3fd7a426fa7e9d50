"""A DuckDB database file."""

from __future__ import annotations

import re
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from comporta.api.cancellation import Cancellation
from comporta.api.jobs import Place, SourceTable
from comporta.columnar.stream import Stream, quote_text
from comporta.model.errors import RefusedError, SourceError
from comporta.model.i18n import _, later
from comporta.model.messages import advise
from comporta.model.shape import Name, Shape
from comporta.model.sql.tokens import DUCKDB, without_terminator
from comporta.sources.listing import among, every_table, listed_names, listed_tables
from comporta.sources.source import Connection, Source, not_one_query
from comporta.sources.transactions import NONE_OPEN
from comporta.sources.visit import Visit

if TYPE_CHECKING:
    from comporta.columnar.duck import Duck

_BATCH = 2000
"""Each query goes through the whole catalogue, whatever it asks for."""
_OWN = f"database_name = current_database() AND {among('schema_name', 'table_name')}"
_CATALOGUE = (
    f"""SELECT schema_name, table_name, false, estimated_size FROM duckdb_tables() WHERE {_OWN}
    UNION ALL SELECT schema_name, table_name, true, NULL FROM (SELECT *, view_name AS table_name FROM duckdb_views())
    WHERE {_OWN} AND NOT internal""",
    f"""SELECT schema_name, table_name, column_name, data_type, is_nullable, column_default LIKE 'nextval(%'
    FROM duckdb_columns() WHERE {_OWN} ORDER BY column_index""",
    f"""SELECT schema_name, table_name, constraint_name, unnest(constraint_column_names), true,
           constraint_type = 'PRIMARY KEY'
    FROM duckdb_constraints() WHERE {_OWN} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')
    UNION ALL SELECT schema_name, table_name, index_name, trim(unnest(expressions::VARCHAR[]), '"'), is_unique, false
    FROM duckdb_indexes() WHERE {_OWN}""",
)


class Config(Shape):
    database: Name = Field(
        description=later("The file. A relative path starts at the workspace."), examples=["erp.duckdb"]
    )


@dataclass
class _File:
    duck: Duck
    visit: Visit
    own: Cancellation
    """So that the timeout stops this connection alone."""

    def switch(self, visit: Visit) -> None:
        self.visit = visit

    def server(self) -> str:
        return f"DuckDB {self.duck.rows('SELECT version()')[0][0]}"

    def query(self, sql: str, limit: int | None = None) -> Stream:
        if not self.duck.is_one_query(sql):
            raise not_one_query()
        sql = without_terminator(sql, DUCKDB)
        if re.search(r"\bcopy\b", sql, re.IGNORECASE):
            # A COPY passes for a query in a WITH or around a PIVOT, but never inside another query.
            sql = f"SELECT * FROM ({sql}\n)"
        reading = self.duck.results.enter_context(closing(self._read(sql, limit)))
        return Stream(next(reading), reading)

    def _read(self, sql: str, limit: int | None) -> Generator[Any, None, None]:
        """The schema and then the batches, under one timeout."""
        with self.visit.interrupting(self.own.cancel), self._reach_worded():
            stream = self.duck.stream(sql, limit)
            yield stream.schema
            yield from stream.batches

    @contextmanager
    def _reach_worded(self) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            found = re.search('Cannot access (?:file|directory) "(.*?)" - ', error.cause)
            if not (found and (reach := self.visit.runtime.reach)):
                raise
            reach.require(self.visit.home / found[1])
            raise RefusedError(
                _("a job on this agent may not read {path}.", path=found[1]),
                _("Name a file, or a pattern inside a folder of the data files, such as dados/*.csv."),
            ) from None

    def tables(self) -> list[SourceTable]:
        return every_table(self)

    def table_names(self) -> list[SourceTable]:
        return listed_names(_CATALOGUE, self.duck.rows)

    def tables_at(self, places: Collection[Place]) -> list[SourceTable]:
        return listed_tables(_CATALOGUE, self.duck.rows, DUCKDB, places, _BATCH)


@contextmanager
def _connect(config: Config, visit: Visit) -> Iterator[Connection]:
    path = visit.path(config.database)
    if not path.is_file():
        raise SourceError(
            _("the credential {key} names {path}, which is not a file.", key=visit.credential, path=path),
            advise(
                _("Correct its config.database, and push it."), _("Correct the credential's database."), "credentials"
            ),
        )
    own = Cancellation()
    with visit.runtime.cancellation.interrupting(own.cancel), ExitStack() as stack:
        try:
            duck = stack.enter_context(replace(visit.runtime, cancellation=own).duckdb(path))
        except SourceError as error:
            raise SourceError(
                _("cannot open the credential {key}: {reason}", key=visit.credential, reason=error.cause),
                _("Check that it is a DuckDB file, and that no other program has it open for writing."),
            ) from None
        duck.execute(f"SET file_search_path = {quote_text(str(visit.home))}")
        if reach := visit.runtime.reach:
            duck.lock(reach.whole_readable)
        # Nobody can have the file open for writing while it is attached.
        if visit.on_transactions:
            visit.on_transactions(NONE_OPEN)
        yield _File(duck, visit, own)


SOURCE = Source(
    name="duckdb",
    node="ExtractDuckDB",
    title="DuckDB",
    config=Config,
    connect=_connect,
    dialect=DUCKDB,
    uses_password=False,
    steady=True,
    is_local=lambda _config: True,
)
