from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.declared import declared_types
from comporta.formats.typing import as_declared
from comporta.model.errors import DataError


def converted(folder, type, texts):
    """Each text is a batch of its own, so only what is judged on the whole stream can pass."""
    table = pa.table({"n": range(len(texts)), "Value": pa.array(texts, pa.string())})
    runtime = Runtime(ZoneInfo("America/Sao_Paulo"), folder, Cancellation())
    stream = as_declared(Stream(table.schema, iter(table.to_batches(1))), declared_types({"VALUE": type}), runtime)
    result = pa.Table.from_batches(stream.batches, stream.schema)
    result.validate(full=True)
    assert result["n"].to_pylist() == list(range(len(texts)))
    return result["Value"].to_pylist()


@pytest.mark.parametrize(
    ("type", "texts", "values"),
    [
        ("decimal", ["1.234", "R$ -2,5", None, " "], [1234, Decimal("-2.5"), None, None]),
        ("decimal", ["1.234", "7"], [Decimal("1.234"), 7]),
        ("decimal", ["1,234.5", "(3)", "1.5e-3", "12%"], [Decimal("1234.5"), -3, Decimal("0.0015"), Decimal("0.12")]),
        ("decimal", ["-" + "9" * 30 + ".12345678"], [Decimal("-" + "9" * 30 + ".12345678")]),
        ("decimal(4,2)", ["0012.5000", "-99.99", "1." + "0" * 50], [Decimal("12.5"), Decimal("-99.99"), 1]),
        ("integer", ["007", "10.00", "-9223372036854775808"], [7, 10, -(2**63)]),
        ("double", ["0.1", "-1e+300", "2.5E-7"], [0.1, -1e300, 2.5e-7]),
        ("boolean", ["S", "não", "1", "0", "TRUE"], [True, False, True, False, True]),
        ("date", ["13/04/2026", "2024-02-29T00:00:00"], [date(2026, 4, 13), date(2024, 2, 29)]),
        ("date", ["03/04/2026", "04/25/2026"], [date(2026, 3, 4), date(2026, 4, 25)]),
        ("date(yyyyMMdd)", ["20260403"], [date(2026, 4, 3)]),
        ("date(MMM/yy)", ["fev/26", "Dec/99"], [date(2026, 2, 1), date(1999, 12, 1)]),
        ("timestamp(M/d/yyyy h:mm tt)", ["3/4/2026 12:05 AM"], [datetime(2026, 3, 4, 0, 5)]),
        ("timestamp", ["2026-04-03 10:00:00.1234560"], [datetime(2026, 4, 3, 10, 0, 0, 123456)]),
        (
            "timestamptz",
            ["2026-04-03T10:00:00+05:30", "2018-01-01 10:00"],
            [datetime(2026, 4, 3, 4, 30, tzinfo=UTC), datetime(2018, 1, 1, 12, tzinfo=UTC)],
        ),
        ("timestamptz(unixms)", ["1786406400001"], [datetime(2026, 8, 11, 0, 0, 0, 1000, tzinfo=UTC)]),
        ("date(unix)", ["1786406400"], [date(2026, 8, 11)]),
        ("timestamp(excel)", ["46115,5", "2026-04-25"], [datetime(2026, 4, 3, 12), datetime(2026, 4, 25)]),
        ("text", [" 01 ", ""], [" 01 ", ""]),
        ("integer", [None], [None]),
    ],
)
def test_texts_take_the_declared_type(tmp_path, type, texts, values):
    assert converted(tmp_path, type, texts) == values


@pytest.mark.parametrize(
    ("type", "text"),
    [
        *[("integer", text) for text in ("1.5", "9223372036854775808", "abc", "--1", "N/A")],
        *[("decimal(4,2)", text) for text in ("1.2345", "100")],
        *[("decimal", text) for text in ("1,234", "1" * 39, "1.23.4", "1e+999")],
        *[("date", text) for text in ("2026-02-29", "2026-01-01 10:00", "0000-00-00", "99/99/9999")],
        *[("timestamp", text) for text in ("2026-01-01 24:00", "2026-01-01 10:00:00.1234567", "2026-01-01T10:00Z")],
        ("timestamptz(unix)", "1786406400000"),
        ("boolean", "2"),
    ],
)
def test_what_the_type_cannot_hold_is_named(tmp_path, type, text):
    with pytest.raises(DataError, match="Value") as raised:
        converted(tmp_path, type, [None, text])
    assert f'"{text}" at row 2' in str(raised.value)
