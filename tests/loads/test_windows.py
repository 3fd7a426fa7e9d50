from datetime import UTC, datetime

import pytest

from tests.loads.doubts import stopped_then_accepted
from tests.support.project import counts, warned

BETWEEN = "SELECT * FROM t WHERE at BETWEEN '{StartDate}' AND '{EndDate}'"
OCTOBER = "Temporal:Month:10-2026"


@pytest.mark.parametrize("type", ["timestamp", "timestamptz"])
def test_a_window_is_whole_days_in_the_tenants_zone(project, erp, type):
    erp(f"""ALTER DATABASE {erp.name} SET timezone = 'Asia/Tokyo'; SET timezone = 'America/Sao_Paulo';
        CREATE TABLE t (id int, at {type});
        INSERT INTO t VALUES (1, '2026-09-30 23:59:59.999999'), (2, '2026-10-01'),
                             (3, '2026-10-31 23:59:59.999999'), (4, '2026-11-01')""")
    project.ready(BETWEEN, "Temporal", "at")
    assert list(warned(project.run(OCTOBER))) == ["history-missing"]
    assert project.ids() == [2, 3]
    project.run("Total")
    erp("DELETE FROM t")
    assert counts(project.run(OCTOBER)) == (0, 0, 2)
    assert project.ids() == [1, 4]


def test_a_day_that_starts_at_one_is_cut_alike_at_the_source_and_in_the_table(project, erp):
    # São Paulo's clocks went from 00:00 to 01:00 on 2018-11-04.
    erp("""CREATE TABLE t AS SELECT id, timestamptz '2018-11-04 03:00Z' + id * interval '1 microsecond' AS at
           FROM generate_series(-1, 0) id""")
    project.ready(BETWEEN, "Temporal", "AT")
    assert project.run("Temporal:Range:2018-11-04..2018-11-04")["discarded"] == 0
    assert project.rows("ID", "AT") == [(0, datetime(2018, 11, 4, 3, tzinfo=UTC))]
    assert counts(project.run("Temporal:Range:2018-11-03..2018-11-03")) == (1, 0, 0)


@pytest.mark.both_stores
@pytest.mark.parametrize(
    ("mode", "context", "kept"),
    [("replace_window", OCTOBER, [1]), ("upsert", OCTOBER, [1, 2, 3, 4]), ("upsert", "Total", [1, 2])],
)
def test_rows_outside_the_window_are_counted_out(project, erp, mode, context, kept):
    erp("""CREATE TABLE t (id int, at date);
           INSERT INTO t VALUES (1, '2026-10-05'), (2, '2026-11-05'), (3, NULL), (4, '1899-12-30')""")
    project.ready("SELECT * FROM t", "Temporal", "AT", ["ID"], write_mode=mode)
    # Under Total, no other window will ever bring them.
    record = (
        stopped_then_accepted(project, "rows-discarded", context)[1] if context == "Total" else project.run(context)
    )
    assert project.ids() == kept
    assert (record["rowsIn"], record["rowsOut"], record["discarded"]) == (4, len(kept), 4 - len(kept))
    assert ("rows-discarded" in warned(record)) == (len(kept) < 4)
    if len(kept) < 4:
        assert f": {4 - len(kept)}, such as ID = {len(kept) + 1}" in warned(record)["rows-discarded"]


def test_a_row_whose_date_moved_keeps_one_place_in_a_unique_table(project, erp):
    erp("CREATE TABLE t AS SELECT 1 AS id, date '2026-09-15' AS at")
    project.ready(BETWEEN, "Temporal", "AT", ["ID"])
    project.run("Total")
    erp("UPDATE t SET at = '2026-10-15'")
    assert counts(project.run(OCTOBER)) == (0, 1, 0)
    assert project.rows("ID", "AT") == erp("SELECT * FROM t")


def test_a_bound_that_may_lose_the_last_day_is_a_doubt(offline):
    sql = "SELECT * FROM unnest([date '2026-10-01']) t(day) WHERE day <= nullif('{EndDate}'::date, NULL)"
    offline.ready(sql, "Temporal", "DAY")
    assert "nullif('{EndDate}'" in warned(offline.run(OCTOBER, code=9))["window-end"]


def test_an_accepted_warning_leaves_the_run_green(offline):
    offline.ready("SELECT date '2020-01-01' AS day", "Temporal", "DAY")
    offline.run("Total")
    assert offline.run(OCTOBER, "--strict", code=9)["status"] == "warning"
    offline.ready("SELECT date '2020-01-01' AS day", "Temporal", "DAY", accept_warnings=["rows-discarded"])
    record = offline.run(OCTOBER, "--strict")
    assert record["status"] == "succeeded"
    assert any("rows-discarded" in line for line in offline("flow", "logs", "1", "--job", record["jobId"])["lines"])


def test_stored_rows_that_no_window_reaches_stop_the_run(offline):
    offline.ready("SELECT 1 AS id, NULL::date AS day", id=2)
    offline.run(flow=2)
    offline("rm", "flow:2")
    offline.ready("SELECT 1 AS id, date '2026-10-01' AS day", "Temporal", "DAY")
    message, _record = stopped_then_accepted(offline, "window-nulls", OCTOBER)
    assert ": 1, such as ID = 1" in message
    assert offline.ids() == [1, 1]
