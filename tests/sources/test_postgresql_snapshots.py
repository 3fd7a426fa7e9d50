from contextlib import closing

import pytest

from comporta.model.errors import TransientError
from comporta.sources.postgresql.source import SOURCE, Config
from comporta.sources.postgresql.wire import Wire
from tests.sources.snapshots import Reading, SnapshotCases, ids


@pytest.fixture
def reading(erp, tmp_path):
    def begin(database=None):
        connection = erp.connect(database)
        connection.execute("BEGIN")
        return connection

    erp(f"CREATE TABLE late (id int PRIMARY KEY); CREATE USER {erp.name} PASSWORD 'senha'")
    erp(f"GRANT SELECT ON late TO {erp.name}")
    config = erp.config | {"username": erp.name}
    return Reading(SOURCE, config, "senha", tmp_path, erp, begin, "SELECT 1 FROM pg_sleep(60)")


class TestSnapshots(SnapshotCases):
    pass


def test_a_writer_in_another_database_leaves_no_mark(reading):
    with closing(reading.begin("postgres")) as other:
        other.execute("SELECT txid_current()")
        assert reading.look()[0].mark == ""


def test_a_transaction_between_the_looks_leaves_a_mark(reading, monkeypatch):
    plain = Wire.rows

    def rows(self, sql):
        if sql.startswith("BEGIN"):
            reading.admin("INSERT INTO late SELECT count(*) FROM late")
        return plain(self, sql)

    monkeypatch.setattr(Wire, "rows", rows)
    mark = reading.look()[0].mark
    assert mark
    assert reading.look()[0].ended(mark)


def test_a_prepared_transaction_is_open(reading):
    with closing(reading.begin()) as slow:
        slow.execute("INSERT INTO late VALUES (1)")
        mark = reading.look()[0].mark
        slow.execute("PREPARE TRANSACTION 'p'")
    told = reading.look()[0]
    reading.admin("COMMIT PREPARED 'p'")
    assert (told.ended(mark), told.ended(told.mark), reading.look()[0].ended(mark)) == (False, False, True)


def test_a_login_that_may_not_see_locks_reads_and_tells_nothing(reading):
    reading.admin("INSERT INTO late VALUES (1); REVOKE SELECT ON pg_locks FROM PUBLIC")
    assert reading.look() == (None, [1])


def test_a_leader_tells_and_keeps_its_snapshot(reading):
    told = []
    with SOURCE.lead(Config(**reading.config), reading.visit(on_transactions=told.append)) as (connection, _name):
        reading.admin("INSERT INTO late VALUES (1)")
        assert (ids(connection), ids(connection), len(told)) == ([], [], 1)


@pytest.mark.parametrize("emptying", ["TRUNCATE late", "DROP TABLE late; CREATE TABLE late (id int)"])
def test_a_table_refilled_after_the_snapshot_is_not_read_as_empty(reading, emptying):
    reading.admin("INSERT INTO late VALUES (1)")
    with reading.connect(steady=True) as connection:
        reading.admin("REINDEX TABLE late")
        assert ids(connection) == [1]
    with reading.connect(steady=True) as connection:
        ids(connection, "SELECT 1")
        reading.admin(f"{emptying}; INSERT INTO late VALUES (1); GRANT SELECT ON late TO PUBLIC")
        with pytest.raises(TransientError, match="late was truncated"):
            ids(connection)
