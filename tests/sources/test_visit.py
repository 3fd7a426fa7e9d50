import threading
from zoneinfo import ZoneInfo

import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.workbench import Workbench
from comporta.model.errors import ComportaError
from comporta.sources.visit import FullVisit


@pytest.mark.parametrize("quietly", [True, False])
@pytest.mark.parametrize(("timeout", "words"), [(None, "cancelled"), (0.01, "Timeout")])
def test_a_stopped_query_fails_also_if_its_driver_just_ends_the_rows(tmp_path, timeout, words, quietly):
    cancellation, stopped = Cancellation(), threading.Event()
    visit = FullVisit("erp", None, timeout, tmp_path, Workbench(ZoneInfo("UTC"), tmp_path, cancellation))

    def query():
        if timeout is None:
            cancellation.cancel()
        stopped.wait(60)
        if not quietly:
            raise OSError("interrupted")

    with pytest.raises(ComportaError, match=words), visit.interrupting(stopped.set):
        query()
