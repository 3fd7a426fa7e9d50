"""DuckDB's parser. A server keeps it in another process: it copies parts of a query, so 1 kB can take gigabytes."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from comporta.columnar.stream import quote_text
from comporta.model import environment
from comporta.sandbox.groups import own_group

if TYPE_CHECKING:
    import duckdb
    import psutil

UNPARSED = "{}"
_MOST_BYTES, _MOST_CPU_SECONDS, _LONGEST_PARSE = 400 << 20, 3, 4 << 20
_WATCH_SECONDS, _IDLE_SECONDS = 0.02, 60


@cache
def _connection() -> "duckdb.DuckDBPyConnection":
    import duckdb

    closed = dict.fromkeys(("enable_external_access", "autoinstall_known_extensions"), False)
    return duckdb.connect(config={"threads": 1, **closed})


def _parsed_here(sql: str) -> str:
    [(text,)] = _connection().execute(f"SELECT json_serialize_sql({quote_text(sql)})").fetchall()
    return text if len(text) <= _LONGEST_PARSE else UNPARSED


def _is_tiny(sql: str) -> bool:
    """Too short and flat to grow much, and so not worth a process."""
    return len(sql) <= 300 and sql.count("(") + sql.upper().count("CASE") <= 2


class _Parser:
    def __init__(self) -> None:
        self._is_apart, self._lock = False, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def apart(self) -> Iterator[None]:
        self._is_apart = True
        try:
            yield
        finally:
            with self._lock:
                self._is_apart = False
                self._close()

    def parse(self, sql: str) -> str:
        """As JSON, or `UNPARSED` if that takes too much."""
        with self._lock:
            if not self._is_apart or _is_tiny(sql):
                return _parsed_here(sql)
            # One that was there may have just ended, for being idle.
            return (self._process and self._ask(sql)) or self._ask(sql) or UNPARSED

    def _ask(self, sql: str) -> str | None:
        with suppress(OSError):
            process = self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment.plumbing(os.environ),
                **own_group(),
            )
            assert process.stdin
            assert process.stdout
            process.stdin.write(json.dumps(sql).encode() + b"\n")
            process.stdin.flush()
            if (line := process.stdout.readline()).endswith(b"\n"):
                return str(json.loads(line))
        self._close()
        return None

    def _close(self) -> None:
        if self._process:
            with suppress(OSError), self._process as process:
                process.kill()
        self._process = None


parser = _Parser()


def _watch(process: "psutil.Process", done: threading.Event) -> None:
    until = time.process_time() + _MOST_CPU_SECONDS
    while not done.wait(_WATCH_SECONDS):
        if process.memory_info().rss > _MOST_BYTES or time.process_time() > until:
            os._exit(1)


def _answer() -> None:
    """Ends when the server does, when nothing is asked for a while, or when a parse takes too much."""
    import psutil

    _connection()
    while True:
        (idle := threading.Timer(_IDLE_SECONDS, os._exit, [0])).start()
        if not (line := sys.stdin.buffer.readline()):
            os._exit(0)
        idle.cancel()
        threading.Thread(target=_watch, args=[psutil.Process(), done := threading.Event()], daemon=True).start()
        print(json.dumps(_parsed_here(json.loads(line))), flush=True)
        done.set()


if __name__ == "__main__":
    _answer()
