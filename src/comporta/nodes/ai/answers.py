"""A cache of the model's answers, in one SQLite file for each question, and a list of those that this run needs."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from comporta.model.disk import has_no_room
from comporta.model.errors import ComportaError, DiskFullError, is_disk_full
from comporta.model.i18n import _

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer TEXT NOT NULL) WITHOUT ROWID;
CREATE TEMP TABLE run (row INTEGER PRIMARY KEY, key BLOB UNIQUE, data TEXT, answer TEXT);
"""


@dataclass(frozen=True)
class Asked:
    row: int
    """The first of the input's rows that has this data, counted from 1."""
    key: bytes
    data: str


@dataclass(frozen=True)
class Answers:
    """The run keeps its own copy, so equal rows get one answer whatever other processes do to the cache."""

    db: sqlite3.Connection

    def want(self, rows: list[Asked]) -> None:
        self.db.executemany(
            "INSERT OR IGNORE INTO run SELECT :row, :key, iif(answer IS NULL, :data, NULL), answer "
            "FROM (SELECT (SELECT answer FROM answers WHERE key = :key) AS answer)",
            map(vars, rows),
        )
        self.db.commit()

    def counts(self) -> tuple[int, int]:
        """How many of the distinct rows wanted have an answer, and how many lack one."""
        known, wanted = self.db.execute("SELECT count(answer), count(*) FROM run").fetchone()
        return known, wanted - known

    def missing(self) -> Iterator[Asked]:
        query, row = "SELECT row, key, data FROM run WHERE row > ? AND answer IS NULL ORDER BY row LIMIT 1", 0
        while found := self.db.execute(query, [row]).fetchall():
            yield (asked := Asked(*found[0]))
            row = asked.row

    def keep(self, key: bytes, values: list[Any]) -> None:
        with self.db:
            self.db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", [key, answer := json.dumps(values)])
            self.db.execute("UPDATE run SET answer = ? WHERE key = ?", [answer, key])

    def of(self, key: bytes) -> Any:
        return json.loads(self.db.execute("SELECT answer FROM run WHERE key = ?", [key]).fetchone()[0])


@contextmanager
def open_answers(file: Path) -> Iterator[Answers]:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60, check_same_thread=False)) as db:
            # A change of journal mode fails at once, instead of waiting, while another process makes it.
            with FileLock(file.with_suffix(".lock")):
                db.executescript(_TABLES)
            yield Answers(db)
    except sqlite3.Error as error:
        if is_disk_full(error) or has_no_room(file.parent):
            raise DiskFullError(file.parent) from None
        raise ComportaError(
            _("the cache of answers {file} cannot be used: {reason}.", file=file, reason=error),
            _("Check the disk's free space. If the file is damaged, delete it; its rows are then asked about again."),
        ) from None
