import threading
from datetime import UTC, date
from zoneinfo import ZoneInfo

import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.model.contexts import Window
from comporta.model.errors import ComportaError
from comporta.model.sql.tokens import Dialect
from comporta.sources.dbapi.zones import doubt_window
from comporta.sources.visit import Visit
from tests.sources import snapshots


@pytest.mark.parametrize("quietly", [True, False])
@pytest.mark.parametrize(("timeout", "words"), [(None, "cancelled"), (0.01, "Timeout")])
def test_a_stopped_query_fails_also_if_its_driver_just_ends_the_rows(tmp_path, timeout, words, quietly):
    cancellation, stopped = Cancellation(), threading.Event()
    visit = Visit("erp", None, timeout, tmp_path, Runtime(ZoneInfo("UTC"), tmp_path, cancellation))

    def query():
        if timeout is None:
            cancellation.cancel()
        stopped.wait(60)
        if not quietly:
            raise OSError("interrupted")

    with pytest.raises(ComportaError, match=words), visit.interrupting(stopped.set):
        query()


@pytest.mark.parametrize(
    ("sql", "is_doubt"),
    [
        ("SELECT * FROM t WHERE t.ts BETWEEN '2026-03-01' AND '2026-03-31'", True),
        ("SELECT * FROM t WHERE '20260301' <= CAST(TS AS date) AND id > 0", True),
        ("SELECT id, t.made AS ts FROM t WHERE made >= '2026-03-01'", True),
        ("SELECT made ts, id FROM t WHERE made >= '2026-03-01'", True),
        ("SELECT day, ts FROM t WHERE day BETWEEN '2026-03-01' AND '2026-03-31' AND ts > '2001-01-01'", False),
        ("SELECT * FROM t WHERE CAST(ts AT TIME ZONE 'Bahia Standard Time' AS date) >= '2026-03-01'", False),
    ],
)
def test_a_windows_zone_is_doubted_only_where_a_zoned_column_cuts_it(tmp_path, sql, is_doubt):
    warnings, march = {}, Window(first=date(2026, 3, 1), last=date(2026, 3, 31))
    doubt_window(snapshots.visit(tmp_path, window=march, warn=warnings.__setitem__), UTC, sql, Dialect(), ["TS"])
    assert ("its day 2026-03-01 starts at 2026-02-28 21:00" in warnings.get("window-zone", "")) == is_doubt
