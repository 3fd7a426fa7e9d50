"""One extractor's read of one database: from its own cursor, in ranges or whole."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pyarrow as pa

from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream
from comporta.engine.connections import Connections
from comporta.engine.context import Context
from comporta.engine.cursor_filter import in_part, without_old_nulls, wrapped
from comporta.engine.readers import Reader
from comporta.engine.scopes import Scopes
from comporta.engine.session import Access
from comporta.engine.sinks import Sinks
from comporta.engine.slice_results import split
from comporta.model.cursors import MANY_NULLS
from comporta.model.errors import DataError, SourceError, TransientError
from comporta.model.i18n import _
from comporta.model.logins import shown
from comporta.model.sql.cursor import read_again
from comporta.model.sql.landing import InSql
from comporta.nodes.database_query import DatabaseQuery, labelled


@contextmanager
def read_database(
    scopes: Scopes, connections: Connections, sinks: Sinks | None, context: Context, asked: DatabaseQuery
) -> Iterator[Stream]:
    """`sinks` is None outside a load."""
    node, access = context.node, context.access(asked.credential, asked.source, asked.timeout)
    reader = None
    if scopes.follows_cursor(node):
        reader = scopes.readers.of(node, "" if asked.alone else shown(asked.credential))
        written, dialect = str(node.options["SQL"]), access.source.dialect
        reader.reads_ties = read_again(written, dialect, context.rendering) != written
        if not asked.alone:
            rendering = replace(context.rendering, values=scopes.values_for(reader), unknown=[], unsafe_bounds=[])
            asked = replace(asked, sql=InSql(dialect)(written, rendering))
    with ExitStack() as held:
        held.enter_context(connections.slot(access))
        if reader and sinks and sinks.cursor:
            if sql := _narrowed(connections, access, sinks, context, reader, asked.sql):
                # Without a snapshot only a table's key is split, and the outer query hides the table.
                asked = replace(asked, sql=sql, split_by=asked.split_by if access.source.lead else "")
            access = replace(access, visit=replace(access.visit, on_transactions=reader.note_transactions))
        context.log_sql(asked.sql)
        stream = split(sinks, connections, access, context, asked) if sinks and asked.split_by else None
        if stream is None:
            connection, _snapshot = held.enter_context(connections.connect(access))
            stream = node_output(labelled(connection.query(asked.sql, context.limit), asked.label), True, context.warn)
            if connections.is_shared(access):
                stream = context.runtime.spool(Stream(stream.schema, _counted(stream, context))).read()
                held.close()
        else:
            held.close()
        yield sinks.watch(reader, stream, context.zone) if reader and sinks else stream


def _narrowed(
    connections: Connections, access: Access, sinks: Sinks, context: Context, reader: Reader, sql: str
) -> str | None:
    nulls, part = reader.start.nulls, sinks.part
    if not (reader.own and (part or (nulls and nulls.count > MANY_NULLS))):
        return None
    try:
        with connections.connect(access) as (connection, _snapshot):
            if (inner := wrapped(connection, sql, access, sinks.cursor or "", sinks.key_after(reader.node))) is None:
                return None
            return in_part(inner, part) if part else without_old_nulls(connection, inner, reader)
    except (SourceError, DataError) as error:
        if isinstance(error, TransientError) or connections.is_shared(access):
            raise
        context.log(_("The query cannot stand inside another, so it is read whole: {cause}", cause=error.cause))
        return None


def _counted(stream: Stream, context: Context) -> Iterator[pa.RecordBatch]:
    rows = 0
    for batch in stream.batches:
        context.check_cancelled()
        rows += batch.num_rows
        context.session.progress(context.node.id, rows)
        yield batch
