"""The part of the source suite on what arrives: types, variables, windows, cursors and the sweep."""

from datetime import date
from decimal import Decimal

import pytest

from comporta.api.records import RunRecord
from comporta.testing.specimen import TABLE, Specimen, needed
from comporta.testing.trial import Trial

_TEXTS = ["Pau d'Arco", "AÇÃO", '"; --', "100% :x ? {y}", "a\\b\\", "'); DELETE FROM t; --", "two\nlines"]
_CHANGED = f"SELECT * FROM {TABLE} WHERE ts > '{{LastDataPoint}}'"


def _codes(record: RunRecord) -> list[str]:
    return [warning.code for warning in record.warnings]


class LoadSuite:
    def test_every_type_arrives_exact_and_is_known_without_a_value(self, trial: Trial, specimen: Specimen) -> None:
        values = needed(specimen.values)
        names = [f"C{place}" for place in range(len(values))]
        specimen.create(id="integer", **{name: value[0] for name, value in zip(names, values, strict=True)})
        trial.flow(f"SELECT * FROM {TABLE} ORDER BY id; -- all")
        assert trial.load().rows_in == 0
        specimen.insert([1, *[None] * len(values)], [2, *(value[1] for value in values)])
        trial.load()
        arrived = zip(values, trial.types()[1:], *trial.rows(*names), strict=True)
        found = [(value[0], type, null, second) for value, type, null, second in arrived]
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
            needed(specimen.types.get(kind))
        # Days that could be months, so that a server that reads them the other way shows.
        times = ["2026-03-01 23:59:59", "2026-03-02 00:00:00", "2026-03-04 23:59:59", "2026-03-05 00:00:00"]
        texts = [text[:10] if kind == "date" else text + "-03:00" * (kind == "instant") for text in times]
        specimen.create(id="integer", ts=kind)
        specimen.insert(*((id, specimen.literal(kind, text)) for id, text in enumerate(texts)))
        sql = f"SELECT * FROM {TABLE} WHERE ts BETWEEN '{{StartDate}}' AND '{{EndDate}}'"
        trial.flow(sql, load_type="Temporal", load_type_column="TS")
        record = trial.run("Temporal:Range:2026-03-02..2026-03-04")
        if not (kind == "instant" and "window-zone" in _codes(record)):
            assert record.success, record.message
            assert (trial.ids(), _codes(record)) == ([1, 2], ["history-missing"])
        trial.load("Total")
        assert trial.ids() == [0, 1, 2, 3]

    @pytest.mark.parametrize("kind", ["timestamp", "instant"])
    @pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])
    def test_a_cursor_loses_no_row_and_repeats_none(
        self, trial: Trial, specimen: Specimen, key: list[str], kind: str
    ) -> None:
        if kind == "instant":
            needed(specimen.types.get(kind))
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
        trial.load()
        specimen.insert((3, specimen.literal("date", "2026-03-03"), "1234.57"))
        # The row at the cursor may come again, and the one before it must not.
        assert trial.load().rows_in in (1, 2)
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
