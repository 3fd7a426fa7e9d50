"""Decides whether an extractor's query is read in ranges, in which, and with how many connections."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from comporta.api.executors import Executor
from comporta.columnar.decimals import sized_decimals
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.engine.connections import Connections
from comporta.engine.context import Context
from comporta.engine.session import Access
from comporta.engine.survey import Splittable, describe, has_nulls, is_primary_key, measure, refuse_hidden_clash
from comporta.executors.threads import Threads
from comporta.model.errors import DataError
from comporta.model.i18n import _, rows
from comporta.model.sql.operands import Row
from comporta.model.sql.splitting import no_key_error, orders_within, reads_clock, unsteady, unsteady_error
from comporta.model.sql.tokens import tokens
from comporta.nodes.database_query import DatabaseQuery
from comporta.sources.source import Connection, Nesting

FEWEST_ROWS = 50_000
"""Of a range. Fewer do not repay a connection."""
_AMPLE_ROWS = 1_000_000
"""More ranges than readers even out the work, while each has enough rows for its last, short file not to count."""
_MOST_ROUNDS = 4


class WholeError(Exception):
    """The query is to be read in one piece, for this reason."""


@dataclass(frozen=True)
class Ranges:
    access: Access
    queries: list[str]
    rows: int
    """Counted beforehand. Under a snapshot, the ranges must have just as many."""
    snapshot: str | None
    unsized: bool
    """It has decimals whose values decide their size."""
    executor: Executor
    at_once: int


@contextmanager
def ranges(
    connections: Connections,
    access: Access,
    context: Context,
    asked: DatabaseQuery,
    keys: list[str],
    cursor: str | None,
) -> Iterator[Ranges]:
    """While inside, their connections are reserved and their snapshot lives. `keys` are those of the tables fed."""
    host, source, unsized = context.session.host, access.source, []
    row = Row(asked.sql, tokens(asked.sql, source.dialect, ()))
    if (word := unsteady(row, asked.split_by)) is not None:
        raise unsteady_error(row.key(word))

    def noted(stream: Stream, places: list[int], runtime: Runtime) -> Stream:
        unsized.extend(places)
        return sized_decimals(stream, places, runtime)

    # What there is to say of the rows, the slices will say.
    visit = replace(access.visit, warn=lambda _code, _message: None, log=lambda _line: None, sizing=noted)
    if not source.lead:
        if connections.is_shared(access):
            raise WholeError(_("ranges would not see the snapshot that the flow's other extractors read"))
        # Each range sees a moment of its own.
        visit = replace(visit, on_transactions=None)
    with ExitStack() as leading:
        connection, snapshot = leading.enter_context(connections.connect(replace(access, visit=visit), lead=True))
        target = describe(connection, asked, access)
        has_unsized = bool(unsized)
        is_key = asked.split_by.casefold() in map(str.casefold, keys)
        if not (snapshot or is_key or is_primary_key(connection, row, asked.split_by)):
            raise no_key_error(asked.split_by, source.title)
        if not snapshot and cursor and cursor.casefold() != asked.split_by.casefold():
            # A later range would move the cursor past a change that an earlier one was too soon to see.
            raise WholeError(_("ranges without a shared snapshot could move the cursor past a changed row"))
        if snapshot and reads_clock(row, asked.split_by):
            raise WholeError(_("the query chooses its rows by the clock, which differs from range to range"))
        count, low, high = _measured(connection, target, asked, row)
        if not snapshot:
            refuse_hidden_clash(connection, asked.sql, target.names)
            leading.close()
        executor = _executor(context, access)
        wanted = min(max(executor.most_at_once(), 1), asked.slices or count // FEWEST_ROWS)
        own = 0 if snapshot else 1
        with host.spare_connections(access.login, wanted - own) as spare:
            if (at_once := own + spare) < min(wanted, 2):
                raise WholeError(_too_few_connections(access))
            rounds = min(max(count // (at_once * _AMPLE_ROWS), 1), _MOST_ROUNDS)
            slices = asked.slices or max(at_once * rounds, 2)
            if not (queries := target.queries(low, high, slices, context.zone)):
                raise WholeError(_("{column} has too few values", column=asked.split_by))
            yield Ranges(access, queries, count, snapshot, has_unsized, executor, min(at_once, len(queries)))


def _measured(connection: Connection, target: Splittable, asked: DatabaseQuery, row: Row) -> tuple[int, Any, Any]:
    if asked.slices == 1:
        raise WholeError(_("Slices is 1"))
    # The first range has the nulls, which some databases order last.
    moves_nulls = (
        bool(target.query.order) and target.query.keeps_order(asked.split_by) and has_nulls(connection, target)
    )
    if moves_nulls or not target.query.keeps_order(asked.split_by) or (orders_within(row) and not target.query.order):
        raise WholeError(_("ranges of {column} would not keep the query's ORDER BY", column=asked.split_by))
    if isinstance(connection, Nesting) and not connection.nests(asked.sql, target.query.select("*")):
        raise WholeError(_("the database would compute some columns differently inside another query"))
    try:
        count, low, high = measure(connection, target)
    except DataError:
        # The rows' own reader names the column and the value.
        raise WholeError(_("{column} has a value that no table holds", column=asked.split_by)) from None
    if count < (2 if asked.slices else 2 * FEWEST_ROWS):
        raise WholeError(_("the query has only {rows}", rows=rows(count)))
    return count, low, high


def _executor(context: Context, access: Access) -> Executor:
    executor = context.session.host.executor
    if executor.remote and access.source.is_local(access.config):
        context.log(_("Read on this machine: the credential {key} needs its files.", key=access.login.key))
        return Threads()
    return executor


def _too_few_connections(access: Access) -> str:
    login = access.login
    return _("too few of the {count} connections of {key} are free", count=login.max_connections, key=login.key)
