"""What every source with snapshots must tell and show, asked of its connections with no flow around them."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.engine.context import Context
from comporta.model.errors import SourceError
from comporta.sources.source import Source
from comporta.sources.visit import Visit
from tests.support.project import Project, node


def visit(home, password=None, **terms):
    runtime = Runtime(ZoneInfo("America/Sao_Paulo"), home, Cancellation())
    return replace(Visit("erp", password, None, home, runtime), **terms)


def ids(connection, sql="SELECT id FROM late"):
    return sorted(id for batch in connection.query(sql).batches for id in batch.column(0).to_pylist())


@dataclass(frozen=True)
class Reading:
    """A database with the empty table `late (id)`, and a login with the fewest rights."""

    source: Source
    config: dict
    password: str | None
    home: Path
    admin: Callable[[str], Any]
    begin: Callable[[], Any]
    """Gives another user's connection, in a transaction that has written nothing."""
    slow_query: str
    reader: Callable[[], Any] | None = None
    """As `begin`, for a transaction that is known not to write. By default it is one of Comporta's."""
    pause: float = 0
    """The seconds that keep one transaction's start apart from the next."""

    def visit(self, **terms):
        return visit(self.home, self.password, **terms)

    def connect(self, **terms):
        return self.source.connect(self.source.config(**self.config), self.visit(**terms))

    def project(self):
        project = Project(self.home / "project")
        project.save("credential", 1, key="erp", type=self.source.name, config=self.config, password=self.password)
        return project

    def extractor(self, name, sql):
        return node(name, self.source.node, Credential="erp", SQL=sql)

    def bystander(self):
        return closing(self.reader()) if self.reader else self.connect(steady=True)

    def look(self):
        """What a new connection tells, if anything, and the rows that it sees."""
        told = []
        with self.connect(on_transactions=told.append) as connection:
            return (told[0] if told else None), ids(connection)


class SnapshotCases:
    """Needs the fixture `reading`."""

    @pytest.mark.parametrize("written", [True, False], ids=["written", "only begun"])
    def test_a_mark_holds_until_its_transactions_end(self, reading, written):
        with closing(reading.begin()) as slow, slow.cursor() as cursor:
            if written:
                cursor.execute("INSERT INTO late VALUES (1)")
            reading.admin("INSERT INTO late VALUES (2)")
            first, rows = reading.look()
            assert (bool(first.mark), rows) == (True, [2])
            cursor.execute("INSERT INTO late VALUES (3)")
            told = []
            with reading.connect(on_transactions=told.append) as connection:
                slow.commit()
                assert (told[0].ended(first.mark), ids(connection)) == (False, [2])
        time.sleep(reading.pause)
        with closing(reading.begin()):
            last, rows = reading.look()
        assert (last.ended(first.mark), last.ended(last.mark), rows) == (True, False, [1, 2, 3][not written :])
        assert last.ended("of another server")

    def test_a_quiet_source_has_no_mark(self, reading):
        reading.admin("INSERT INTO late VALUES (1)")
        with reading.bystander():
            told, rows = reading.look()
        assert (told.mark, rows) == ("", [1])

    def test_queries_share_a_snapshot_and_each_has_its_own_timeout(self, reading):
        reading.admin("INSERT INTO late VALUES (1)")
        with reading.connect(steady=True, timeout=600) as connection:
            assert ids(connection) == [1]
            reading.admin("UPDATE late SET id = 2")
            connection.switch(reading.visit())
            assert ids(connection) == [1]
            connection.switch(reading.visit(timeout=0.2))
            with pytest.raises(SourceError, match=r"Timeout of 0\.2 s"):
                ids(connection, reading.slow_query)

    def test_a_row_that_commits_late_is_loaded_and_then_the_cursor_settles(self, reading):
        project = reading.project()
        source = reading.extractor("source", "SELECT id FROM late WHERE id > {LastDataPoint}")
        project.ready([source], "Incremental", "ID", ["ID"])
        reading.admin("INSERT INTO late VALUES (1)")
        with closing(reading.begin()) as slow, slow.cursor() as cursor:
            cursor.execute("INSERT INTO late VALUES (2)")
            reading.admin("INSERT INTO late VALUES (3)")
            project.run()
            project.run()
            slow.commit()
        assert (project.run()["inserted"], project.ids()) == (1, [1, 2, 3])
        assert project.run()["rowsIn"] <= 1

    def test_a_flows_extractors_read_one_snapshot(self, reading, monkeypatch):
        project, plain = reading.project(), Context.log_sql

        def after_a_change(context, sql):
            reading.admin("UPDATE late SET id = id + 1")
            plain(context, sql)

        both = [reading.extractor(name, f"SELECT id, '{name}' AS node FROM late") for name in "ab"]
        project.ready([*both, node("all", "Union", "a", "b")])
        reading.admin("INSERT INTO late VALUES (1)")
        monkeypatch.setattr(Context, "log_sql", after_a_change)
        project.run()
        assert project.rows("ID", "NODE") == [(2, "a"), (2, "b")]
