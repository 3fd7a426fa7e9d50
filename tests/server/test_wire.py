"""What crosses the network arrives whole, or as an error."""

import pyarrow as pa
import pytest

from comporta.columnar.stream import Stream
from comporta.columnar.wire import received, sent
from comporta.model.errors import DataError, UnreachableError

BATCH = pa.record_batch({"n": [1, 2], "text": ["ação", None]})


def test_rows_cut_at_any_byte_are_an_error():
    data = b"".join(sent(Stream(BATCH.schema, iter([BATCH, BATCH])), ["a note"]))
    notes = []
    assert list(received(iter([data[:7], b"", data[7:]]), notes.append).batches) == [BATCH, BATCH]
    assert notes == ["a note"]
    assert pa.ipc.open_stream(data).read_all().num_rows == 4
    # The last eight bytes are Arrow's own end mark.
    for size in range(len(data) - 8):
        with pytest.raises(UnreachableError):
            list(received(iter([data[:size]])).batches)


def test_a_failure_among_the_rows_arrives_as_itself():
    def batches():
        yield BATCH
        raise DataError("a cause.", "An advice.")

    with pytest.raises(DataError, match="An advice"):
        list(received(sent(Stream(BATCH.schema, batches()))).batches)


def test_a_server_bounds_its_replies(served):
    served.ready("SELECT generate_series(1, 100001) AS id")
    served.run()
    assert len(served("sql", "SELECT id FROM table_1 WHERE id > 1")["rows"]) == 100_000
    served("sql", "SELECT id FROM table_1", code=9)
    assert "table export" in served.errors
    assert served("sql", "SELECT 'a\u2028b' AS t")["rows"] == [{"t": "a\u2028b"}]
