"""The part of the source suite on how it treats the database: reading only, listing, failing and stopping."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

from comporta.api.jobs import Counting
from comporta.api.runs import Watch
from comporta.model.errors import SourceError, TransientError
from comporta.testing.specimen import TABLE, Specimen, needed
from comporta.testing.trial import Trial


def _until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


class ConductSuite:
    def test_it_only_reads(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer")
        specimen.insert([1])
        delete = f"DELETE FROM {TABLE}"
        for sql in (delete, f"SELECT id FROM {TABLE}; {delete}; COMMIT", f"DROP TABLE {TABLE}", *specimen.writes):
            trial.flow(sql)
            trial.run()
        trial.flow(f"SELECT * FROM {TABLE}")
        trial.load()
        assert trial.ids() == [1]

    def test_a_mistake_in_the_sql_is_final_and_in_the_servers_words(self, trial: Trial) -> None:
        trial.flow("SELECT * FROM comporta_nowhere")
        record = trial.run()
        assert "comporta_nowhere" in record.message.lower()
        assert not [words for words in ("tries", "unexpected") if words in record.message]

    def test_a_preview_stops_early(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer")
        specimen.insert(*([id] for id in range(12)))
        crossed = ", ".join(f"{TABLE} {name}" for name in "abcd")
        rows = trial.tenant.query_credential(1, f"SELECT a.id FROM {crossed}", 3, Watch())
        assert (len(rows.rows), rows.truncated) == (3, True)
        trial.flow(f"SELECT a.id FROM {crossed}")
        assert trial.load().rows_in == 12**4

    def test_it_lists_tables_keys_and_indexes(self, trial: Trial, specimen: Specimen) -> None:
        constraint = {"PRIMARY": "KEY (b, a)"} if specimen.has_keys else {}
        integer = specimen.types.get("integer", "INTEGER") + " NOT NULL"
        specimen.create(a=integer, b=integer, ts="timestamp", **constraint)
        if specimen.has_keys:
            specimen.execute(f"CREATE INDEX comporta_index ON {TABLE} (ts)")
        # As discover does: one after another, on one connection.
        probes = [f"SELECT * FROM {TABLE} WHERE 1 = {number}" for number in (0, 2)]
        found = trial.tenant.inspect_credential(1, True, Watch(), Counting(tables=[], limit=0, queries=probes))
        assert [[name.lower() for name in found.columns[each]] for each in probes] == [["a", "b", "ts"]] * 2
        [table] = [table for table in found.tables if table.name.lower() == TABLE]
        assert found.server
        assert [(each.name.lower(), each.nullable) for each in table.columns] == [
            ("a", False),
            ("b", False),
            ("ts", True),
        ]
        assert not table.view
        if specimen.has_keys:
            assert [name.lower() for name in table.primary_key] == ["b", "a"]
            assert (["ts"], False) in [([name.lower() for name in each.columns], each.unique) for each in table.indexes]

    def test_a_wrong_credential_is_final_and_keeps_its_secret(self, trial: Trial, specimen: Specimen) -> None:
        usual = specimen.password
        for changes, words in needed(specimen.wrong):
            trial.credential(**{"password": usual, **changes})
            if usual is None and "password" in changes:
                # From here on, an omitted one would be this case's.
                usual = ""
            with pytest.raises(SourceError) as caught:
                trial.tenant.inspect_credential(1, False, Watch())
            message, secret = str(caught.value), changes.get("password", specimen.password)
            assert "origem" in message
            assert words in message
            assert not (secret and secret in message)
            assert not isinstance(caught.value, TransientError), message

    def test_a_timeout_stops_the_query(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(needed(specimen.slow_query), timeout=0.5)
        assert "Timeout" in trial.run().message
        _until(lambda: not (specimen.running and specimen.running()))

    def test_a_cancel_stops_the_query(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(needed(specimen.slow_query))
        running, watch = needed(specimen.running), Watch()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(trial.run, None, watch)
            try:
                _until(running)
            finally:
                watch.cancellation.cancel()
            assert run.result().status == "cancelled"
        _until(lambda: not running())

    def test_a_cut_connection_is_tried_again(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(needed(specimen.slow_query))
        running, cut = needed(specimen.running), needed(specimen.cut)
        with ThreadPoolExecutor() as pool:
            run = pool.submit(trial.run)

            def ended() -> bool:
                if running():
                    cut()
                return run.done()

            _until(ended)
        assert run.result().message.startswith("after 2 tries"), run.result().message
