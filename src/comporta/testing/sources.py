"""What every source must do. Subclass `SourceSuite` in a test module, and give it a `specimen` fixture."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

import pytest

from comporta.api.records import RunRecord
from comporta.api.tenant import Watch
from comporta.model.errors import SourceError, TransientError
from comporta.model.refs import Ref
from comporta.testing.specimen import TABLE, Specimen, Trial
from comporta.testing.splitting import SplittingSuite

__all__ = ["TABLE", "SourceSuite", "Specimen", "Trial"]

T = TypeVar("T")
_TEXTS = ["Pau d'Arco", "AÇÃO", '"; --', "100% :x ? {y}", "a\\b\\", "'); DELETE FROM t; --", "two\nlines"]
_CHANGED = f"SELECT * FROM {TABLE} WHERE ts > '{{LastDataPoint}}'"


def _needs(what: T | None) -> T:
    if not what:
        pytest.skip("the specimen does not provide it")
    return what


def _codes(record: RunRecord) -> list[str]:
    return [warning.code for warning in record.warnings]


def _until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


class SourceSuite(SplittingSuite):
    @pytest.fixture
    def trial(self, tmp_path: Path, specimen: Specimen) -> Iterator[Trial]:
        trial = Trial(tmp_path / "workspace", specimen)
        with closing(trial.tenant):
            yield trial

    def test_every_type_arrives_exact_and_is_known_without_a_value(self, trial: Trial, specimen: Specimen) -> None:
        values = _needs(specimen.values)
        names = [f"C{place}" for place in range(len(values))]
        specimen.create(id="integer", **{name: value[0] for name, value in zip(names, values, strict=True)})
        trial.flow(f"SELECT * FROM {TABLE} ORDER BY id; -- all")
        assert trial.load().rows_in == 0
        specimen.insert([1, *[None] * len(values)], [2, *(value[1] for value in values)])
        trial.load()
        stored = trial.tenant.describe(Ref("table", 1))["_stored"]["columns"][1:]
        arrived = zip(values, stored, *trial.rows(*names), strict=True)
        found = [(value[0], column["type"], null, second) for value, column, null, second in arrived]
        assert found == [(declared, type, None, value) for declared, _literal, type, value in values]

    def test_a_variable_stays_text(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer", v="text")
        specimen.insert(*((id, specimen.text_literal(text)) for id, text in enumerate(_TEXTS)))
        trial.flow(f"SELECT * FROM {TABLE} WHERE v = '{{V}}' AND '5%' LIKE '5%'")
        for id, text in enumerate(_TEXTS):
            record = trial.run(V=text)
            # Where the database behind the driver is not known, a backslash may be refused.
            if not ("\\" in text and ":raw" in record.message):
                assert (record.status, trial.rows("ID", "V")) == ("succeeded", [(id, text)]), record.message

    def test_two_columns_of_one_name_are_refused(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer")
        trial.flow(f"SELECT id AS valor, id AS VALOR FROM {TABLE}")
        record = trial.run()
        assert not record.success
        assert "valor" in record.message.lower()

    @pytest.mark.parametrize("kind", ["date", "timestamp", "instant"])
    def test_a_window_has_its_first_and_last_day_whole(self, trial: Trial, specimen: Specimen, kind: str) -> None:
        if kind == "instant":
            _needs(specimen.types.get(kind))
        # Days that could be months, so that a server that reads them the other way shows.
        times = ["2026-03-01 23:59:59", "2026-03-02 00:00:00", "2026-03-04 23:59:59", "2026-03-05 00:00:00"]
        texts = [text[:10] if kind == "date" else text + "-03:00" * (kind == "instant") for text in times]
        specimen.create(id="integer", ts=kind)
        specimen.insert(*((id, specimen.literal(kind, text)) for id, text in enumerate(texts)))
        sql = f"SELECT * FROM {TABLE} WHERE ts BETWEEN '{{StartDate}}' AND '{{EndDate}}'"
        trial.flow(sql, load_type="Temporal", load_type_column="TS")
        record = trial.load("Temporal:Range:2026-03-02..2026-03-04")
        if not (kind == "instant" and "window-zone" in _codes(record)):
            assert (trial.ids(), _codes(record)) == ([1, 2], [])
        trial.load("Total")
        assert trial.ids() == [0, 1, 2, 3]

    @pytest.mark.parametrize("kind", ["timestamp", "instant"])
    @pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
    def test_a_cursor_loses_no_row_and_repeats_none(
        self, trial: Trial, specimen: Specimen, key: list[str], kind: str
    ) -> None:
        if kind == "instant":
            _needs(specimen.types.get(kind))
        digits = specimen.fraction_digits

        def at(second: int, last_digit: int) -> str:
            fraction = f".{'9' * (digits - 1)}{last_digit}" if digits else ""
            return specimen.literal(kind, f"2026-03-02 10:00:0{second}{fraction}" + "-03:00" * (kind == "instant"))

        specimen.create(id="integer", ts=kind)
        specimen.insert((1, at(1, 3)), (2, None))
        if kind == "timestamp":
            specimen.insert((3, specimen.literal(kind, "1899-12-30 00:00:00")))
        trial.flow(_CHANGED, key, load_type="Incremental", load_type_column="TS")
        assert _codes(trial.load()) == ["null-cursor"]
        before = trial.ids()
        specimen.insert((4, at(1, 7) if digits else at(2, 0)))
        assert [trial.load().inserted for _again in range(2)] == [1, 0]
        assert trial.ids() == [*before, 4] == [1, 2, *[3] * (kind == "timestamp"), 4]

    def test_a_date_and_a_number_are_cursors_too(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer", ts="date", v="decimal")
        specimen.insert((-1, specimen.literal("date", "2026-03-02"), "0.10"))
        trial.flow(_CHANGED, ["ID"], load_type="Incremental", load_type_column="TS", lookback="1d")
        trial.load()
        specimen.insert((2, specimen.literal("date", "2026-03-02"), "1234.56"))
        assert trial.load().inserted == 1
        sql = f"SELECT * FROM {TABLE} WHERE v > {{LastDataPoint}}"
        trial.flow(sql, ["ID"], load_type="Incremental", load_type_column="V")
        specimen.insert((3, specimen.literal("date", "2026-03-03"), "1234.57"))
        assert trial.load().rows_in == 1
        assert [(id, ts.day, v) for id, ts, v in trial.rows("ID", "TS", "V") if isinstance(ts, date)] == [
            (-1, 2, Decimal("0.10")),
            (2, 2, Decimal("1234.56")),
            (3, 3, Decimal("1234.57")),
        ]

    def test_the_sweep_compares_keys_as_the_load_does(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer", k="text", c="char", ts="timestamp")
        now = specimen.literal("timestamp", "2026-03-02 10:00:00")
        specimen.insert(*((id, f"'{text}'", "'a'", now) for id, text in enumerate(["x", "X", "x ", "y"])))
        sweep = {"sql": f"SELECT k, c FROM {TABLE}", "credentialId": 1}
        trial.flow(_CHANGED, ["K", "C"], load_type="Incremental", load_type_column="TS", key_sweep=sweep)
        trial.load()
        assert trial.rows("K") == [("x",), ("X",), ("x ",), ("y",)]
        specimen.execute(f"DELETE FROM {TABLE} WHERE id = 1")
        assert (trial.load("KeySweep").deleted, trial.ids()) == (1, [0, 2, 3])

    def test_it_only_reads(self, trial: Trial, specimen: Specimen) -> None:
        specimen.create(id="integer")
        specimen.insert([1])
        delete = f"DELETE FROM {TABLE}"
        for sql in (delete, f"SELECT id FROM {TABLE}; {delete}; COMMIT", f"DROP TABLE {TABLE}", *specimen.writes):
            trial.flow(sql)
            trial.run()
            trial.flow(f"SELECT * FROM {TABLE}")
            trial.load()
            assert trial.ids() == [1], sql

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
        found = trial.tenant.inspect_credential(1, True, Watch())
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
        for changes, words in _needs(specimen.wrong):
            trial.credential(**changes)
            with pytest.raises(SourceError) as caught:
                trial.tenant.inspect_credential(1, False, Watch())
            message, secret = str(caught.value), changes.get("password", specimen.password)
            assert "origem" in message and words in message, message  # noqa: PT018
            assert not (secret and secret in message)
            assert not isinstance(caught.value, TransientError), message

    def test_a_timeout_stops_the_query(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(_needs(specimen.slow_query), timeout=0.5)
        assert "Timeout" in trial.run().message
        _until(lambda: not (specimen.running and specimen.running()))

    def test_a_cancel_stops_the_query(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(_needs(specimen.slow_query))
        running, watch = _needs(specimen.running), Watch()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(trial.run, None, watch)
            try:
                _until(running)
            finally:
                watch.cancellation.cancel()
            assert run.result().status == "cancelled"
        _until(lambda: not running())

    def test_a_cut_connection_is_tried_again(self, trial: Trial, specimen: Specimen) -> None:
        trial.flow(_needs(specimen.slow_query))
        running, cut = _needs(specimen.running), _needs(specimen.cut)
        with ThreadPoolExecutor() as pool:
            run = pool.submit(trial.run)

            def ended() -> bool:
                if running():
                    cut()
                return run.done()

            _until(ended)
        assert run.result().message.startswith("after 2 tries"), run.result().message
