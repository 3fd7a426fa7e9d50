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


def test_a_preview_and_a_query_of_a_source_are_bounded_too(served):
    served.ready(sql := "SELECT generate_series(1, 100001) AS id")
    asked = {"/previews": {"flowId": 1, "node": "source"}, "/credentials/1/query": {"sql": sql}}
    for path, body in asked.items():
        assert len(served.server.api.post(path, json=body | {"limit": 2}).json()["rows"]) == 2
        assert "at most 100,000 rows" in served.server.api.post(path, json=body | {"limit": 100_001}).json()["cause"]
    page = served.server.api.get("/audit", params={"limit": 50}).json()
    subjects = {each["operation"]: each["subjects"] for each in page}
    assert (subjects["preview_node"], subjects["query_credential"]) == (["flow:1"], ["credential:1"])
    assert any(each["operation"] == "save_resources" and "flow:1" in each["subjects"] for each in page)
