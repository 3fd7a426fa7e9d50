"""Takes a snapshot, and tells which transactions were open at it.

A transaction is named by the second in which it started, since its id changes at its first write. InnoDB lists it
only from its first use of a table. Its `NOW()` is each statement's, so until then only a running statement matters,
and that is named by its thread.
"""

import math
import random
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

from comporta.sources.dbapi.connection import Fetch
from comporta.sources.transactions import OpenTransactions

START = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

_STATEMENTS = "SHOW GLOBAL STATUS LIKE 'Queries'"
_OWN_STATEMENTS = 5
"""How many statements `start_snapshot` itself adds between its two counts."""
_THREADS = """SELECT id, user = 'system user' AND command <> 'Daemon' OR @@read_only OR @@innodb_read_only,
    info IS NOT NULL AND id <> CONNECTION_ID() FROM information_schema.processlist"""
_TRANSACTIONS = """SELECT trx_mysql_thread_id, trx_started, trx_is_read_only, trx_mysql_thread_id = CONNECTION_ID()
    FROM information_schema.innodb_trx"""
_CACHE_SECONDS = 0.1
"""InnoDB renews its list only when nobody has read it for this long."""
_TRIES = 4


def start_snapshot(rows: Fetch, sleep: Callable[[float], None]) -> OpenTransactions | None:
    """Starts the transaction to read in. None on a replica, or where others keep the list stale. Needs PROCESS."""
    for _try in range(_TRIES):
        counted, threads = _statements(rows), rows(_THREADS)
        if any(is_replica for _id, is_replica, _runs in threads):
            break
        began = time.monotonic()
        # The list is fresh if it has this transaction.
        rows(START)
        listed = rows(_TRANSACTIONS)
        if own := [started for _thread, started, _read_only, is_own in listed if is_own]:
            rows(START)
            if _statements(rows) - counted == _OWN_STATEMENTS:
                return _open_transactions(listed, threads, [], set())
            # Others were at work, and may have begun what the list lacks.
            seconds = range(math.ceil(time.monotonic() - began) + 1)
            return _open_transactions(
                listed, threads, rows(_THREADS), {_name(own[0] + timedelta(seconds=s)) for s in seconds}
            )
        rows("ROLLBACK")
        # At random, so that two runs do not keep it stale for each other.
        sleep(_CACHE_SECONDS * random.uniform(1.1, 2))
    return None


def _open_transactions(
    listed: Sequence[Sequence[Any]], before: Sequence[Sequence[Any]], after: Sequence[Sequence[Any]], unseen: set[str]
) -> OpenTransactions:
    writers = [(thread, started) for thread, started, read_only, _is_own in listed if not read_only]
    known = {thread for thread, *_rest in listed}

    def running(threads: Sequence[Sequence[Any]]) -> set[str]:
        return {f"#{thread}" for thread, _is_replica, runs in threads if runs and thread not in known}

    named = {_name(started) for _thread, started in writers} | running(before)
    # A statement of an earlier mark may since have become a transaction.
    still = named | {f"#{thread}" for thread, _started in writers}
    return OpenTransactions(
        " ".join(sorted(named | running(after) | unseen)), lambda mark: still.isdisjoint(mark.split())
    )


def _statements(rows: Fetch) -> int:
    """How many statements the server has run since it started."""
    return sum(int(count) for _name, count in rows(_STATEMENTS))


def _name(started: datetime) -> str:
    return started.isoformat()
