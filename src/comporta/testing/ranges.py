"""The part of the source suite that reads in ranges."""

from datetime import date, timedelta
from random import Random

from comporta.api.records import RunRecord
from comporta.testing.specimen import TABLE, Specimen, needed
from comporta.testing.trial import Trial


def _ranges(trial: Trial, sql: str, column: str, slices: int) -> RunRecord:
    trial.flow(sql, list(dict.fromkeys(["ID", column.upper()])), options={"SplitBy": column, "Slices": slices})
    record = trial.load()
    lines = trial.tenant.run_log(1, record.job_id)
    assert any("Rows in each range" in line for line in lines), lines
    return record


class RangeSuite:
    def test_ranges_bring_every_type_as_one_reader_does(self, trial: Trial, specimen: Specimen) -> None:
        values = needed(specimen.values)
        names = [f"C{place}" for place in range(len(values))]
        specimen.create(id="integer", **{name: value[0] for name, value in zip(names, values, strict=True)})
        specimen.insert([1, *[None] * len(values)], [9, *(value[1] for value in values)])
        _ranges(trial, f"SELECT * FROM {TABLE} ORDER BY id; -- all", "Id", 3)
        assert trial.types()[1:] == [value[2] for value in values]
        assert trial.rows(*names) == [(None,) * len(values), tuple(value[3] for value in values)]

    def test_ranges_bring_each_row_once(self, trial: Trial, specimen: Specimen) -> None:
        chance = Random(8)

        def row(id: int) -> list[str | int | None]:
            # Days that could be months, and values that fall on the bounds.
            day, time = date(2026, 3, 1) + timedelta(chance.randrange(9)), chance.choice(["00:00:00", "23:59:59"])
            times = [specimen.literal("date", str(day)), specimen.literal("timestamp", f"{day} {time}")]
            return [id, *(value if id % 5 else None for value in [f"{chance.randint(-4, 4) / 4:.2f}", *times])]

        ids = list(range(-8, 12))
        specimen.create(id="integer", v="decimal", d="date", ts="timestamp")
        specimen.insert(*map(row, ids))
        for column in ("v", "d", "ts"):
            sql = f"WITH a AS (SELECT * FROM {TABLE}) SELECT * FROM a"
            record = _ranges(trial, sql, column, chance.randint(2, 4))
            assert (record.rows_in, record.warnings, trial.ids()) == (len(ids), [], ids)
