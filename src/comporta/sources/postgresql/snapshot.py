"""What a pinned snapshot may miss: the transactions that were open, and tables rewritten since. It needs no grant."""

from typing import NamedTuple

from comporta.sources.transactions import OpenTransactions

APPLICATION = "comporta"

# Every transaction holds a lock on its virtual id from BEGIN on, also before it writes. A prepared one has no pid.
# Autovacuum has no user. One whose process or database is not listed has only just changed, and counts.
_OPEN = f"""(SELECT pg_catalog.string_agg(DISTINCT l.virtualtransaction, ' ')
    FROM pg_catalog.pg_locks l
    LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid
    LEFT JOIN pg_catalog.pg_prepared_xacts p ON l.pid IS NULL AND p.transaction = l.transactionid
    WHERE l.locktype IN ('virtualxid', 'transactionid') AND l.pid IS DISTINCT FROM pg_catalog.pg_backend_pid()
      AND coalesce(p.database = pg_catalog.current_database(), true)
      AND (a.pid IS NULL OR a.datname = pg_catalog.current_database() AND a.usesysid IS NOT NULL
           AND a.application_name IS DISTINCT FROM '{APPLICATION}'
           AND a.pid NOT IN (SELECT pid FROM pg_catalog.pg_stat_replication)))"""
# It grows whenever a transaction, of any database, begins to write.
_WRITERS = "pg_catalog.age('3'::xid)"
_SERVER = "pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::numeric(20, 3)"
_IS_REPLICA = """pg_catalog.pg_is_in_recovery() OR EXISTS (
    SELECT FROM pg_catalog.pg_subscription s JOIN pg_catalog.pg_database d ON d.oid = s.subdbid
    WHERE s.subenabled AND d.datname = pg_catalog.current_database())"""

# Columns are computed in order, so the two counts of writers enclose the two lists.
LOOK_BEFORE = f"SELECT {_WRITERS}, {_OPEN}, {_SERVER} WHERE NOT ({_IS_REPLICA})"
"""Runs in a transaction of its own. It gives no row on a replica, whose transactions are another server's."""
LOOK_AFTER = f"SELECT {_SERVER}, {_OPEN}, {_WRITERS}"
"""Runs as the first query of the transaction, and so pins its snapshot."""

REWRITTEN = """SELECT l.relation::regclass FROM pg_catalog.pg_locks l
    LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation' AND c.relkind IS DISTINCT FROM 'm'
      AND coalesce(c.relfilenode, 1) NOT IN (0, pg_catalog.pg_relation_filenode(l.relation))
      AND pg_catalog.pg_get_indexdef(l.relation) IS NULL"""
"""The tables read so far that were made, truncated or rewritten after the snapshot, to which they look empty."""


class Look(NamedTuple):
    writers: str | None
    open: str | None
    """Virtual transaction ids, with spaces between them."""
    server: str | None
    """When it started. The ids begin again with each start."""


def open_transactions(before: Look, after: Look) -> OpenTransactions:
    """The transactions open at the snapshot, worked out from a look just before it and one just after."""
    earlier = set((before.open or "").split())

    def ended(mark: str) -> bool:
        # A prepared transaction that outlived a restart has lost its id, and may be any of the mark's.
        if mark and any(each.startswith("-1/") for each in earlier):
            return False
        server, *marked = mark.split(" ")
        return server != before.server or earlier.isdisjoint(marked)

    # One that ended between the looks need not be named, but the snapshot may have missed it.
    is_quiet = not before.open and not after.open and before.writers == after.writers
    return OpenTransactions("" if is_quiet else f"{after.server} {after.open or ''}".strip(), ended)
