"""Talks to libpq without ever blocking in it, so that a cancel is always heard."""

import queue
import selectors
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGresult

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.model.errors import CancelledError

BLOCK_BYTES = 4 << 20
_BLOCK_SECONDS = 1.0
"""A slow query hands over what it has this often, so that its progress shows."""


class Block(NamedTuple):
    data: bytearray
    sizes: list[int]
    """Of the messages in it. Each is a row, but for a COPY's header and trailer."""


class Wire:
    def __init__(self, connection: psycopg.Connection, cancellation: Cancellation) -> None:
        self.encoding = connection.info.encoding
        self._connection = connection
        self._pg = connection.pgconn
        self._cancellation = cancellation
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._pg.socket, selectors.EVENT_READ)
        self._closing = False
        self._reader: threading.Thread | None = None

    def close(self) -> None:
        self._closing = True
        if self._reader:
            self._reader.join()
        if self._pg.transaction_status == pq.TransactionStatus.ACTIVE:
            # A server that is computing does not notice a closed socket.
            with suppress(psycopg.Error):
                self._connection.cancel_safe(timeout=5)
        self._selector.close()
        self._connection.close()

    def rows(self, sql: str) -> list[list[str | None]]:
        """A small result, as text."""
        self._pg.send_query(sql.encode(self.encoding))
        result = self._result()
        cells = [[result.get_value(row, column) for column in range(result.nfields)] for row in range(result.ntuples)]
        return [[None if cell is None else cell.decode(self.encoding) for cell in row] for row in cells]

    def describe(self, sql: str) -> PGresult:
        """The query's columns. It does not run, and the server refuses more than one statement."""
        self._pg.send_prepare(b"", sql.encode(self.encoding))
        self._result()
        self._pg.send_describe_prepared(b"")
        return self._result()

    def copy(self, sql: str) -> Iterator[Block]:
        """The output of a COPY in blocks of whole rows. A thread reads ahead of the caller."""
        self._pg.send_query(sql.encode(self.encoding))
        self._result()
        blocks: queue.Queue[Block | Exception | None] = queue.Queue(maxsize=2)

        def hand_over(item: Block | Exception | None) -> None:
            while not self._closing:
                with suppress(queue.Full):
                    return blocks.put(item, timeout=POLL_SECONDS)
            raise CancelledError

        def read() -> None:
            with suppress(CancelledError):
                try:
                    self._read_rows(hand_over)
                    # The rows end the same way when the query fails; only its result tells.
                    self._result()
                    hand_over(None)
                except Exception as error:
                    hand_over(error)

        self._reader = threading.Thread(target=read, name="comporta-copy", daemon=True)
        self._reader.start()
        while True:
            self._cancellation.check()
            try:
                item = blocks.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def _read_rows(self, hand_over: Callable[[Block], None]) -> None:
        next_row = self._pg.get_copy_data
        data, sizes, due = bytearray(), list[int](), time.monotonic() + _BLOCK_SECONDS
        while True:
            # The one loop in Python per row. It ends when libpq's buffer is empty, so the rest runs seldom.
            size, row = next_row(1)
            while size > 0:
                data += row
                sizes.append(size)
                size, row = next_row(1)
            ended = size < 0
            if sizes and (ended or len(data) >= BLOCK_BYTES or time.monotonic() >= due):
                hand_over(Block(data, sizes))
                data, sizes, due = bytearray(), [], time.monotonic() + _BLOCK_SECONDS
            if ended:
                return
            self._receive()

    def _receive(self) -> None:
        self._cancellation.check()
        if self._closing:
            raise CancelledError
        if self._selector.select(POLL_SECONDS):
            self._pg.consume_input()

    def _result(self) -> PGresult:
        """The last result of what was sent, or the one that opens a COPY."""
        while self._pg.flush():
            self._receive()
        results: list[PGresult] = []
        while True:
            while self._pg.is_busy():
                self._receive()
            if (result := self._pg.get_result()) is None:
                return results[-1] if results else self._pg.make_empty_result(pq.ExecStatus.EMPTY_QUERY)
            if result.status == pq.ExecStatus.FATAL_ERROR:
                error = psycopg.errors.error_from_result(result, self.encoding)
                # The connection takes another query only once this one's end is read.
                with suppress(psycopg.Error):
                    self._result()
                raise error
            if result.status == pq.ExecStatus.COPY_OUT:
                return result
            results.append(result)
