from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.support.project import warned

TYPES = [
    ("255::utinyint", "short", 255),
    ("18446744073709551615::ubigint", "decimal(20,0)", 18446744073709551615),
    ("sum(9007199254740993)", "decimal(38,0)", 9007199254740993),
    ("0.1::decimal(38, 37)", "decimal(38,37)", Decimal("0.1")),
    ("timestamp_ns '2020-01-01 00:00:00.123456'", "timestamp_ntz", datetime(2020, 1, 1, 0, 0, 0, 123456)),
    ("timestamp_s '2020-01-01'", "timestamp_ntz", datetime(2020, 1, 1)),
    ("timestamptz '2020-06-01 00:00'", "timestamp", datetime(2020, 6, 1, 3, tzinfo=UTC)),
    ("time '10:00'", "string", "10:00:00"),
    ("'a' || chr(0) || 'b'", "string", "a\0b"),
    ("[1, NULL]", "string", "[1,null]"),
    ("{'a': 12345678901234567890.12}", "string", '{"a":12345678901234567890.12}'),
    ("'a'::enum('a')", "string", "a"),
    ("'\\x00'::blob", "binary", b"\0"),
]


def test_every_type_arrives_exact(offline):
    offline.ready("SELECT " + ", ".join(f"{sql} AS c{place}" for place, (sql, _type, _value) in enumerate(TYPES)))
    offline.run()
    assert list(offline.types().values()) == [type for _sql, type, _value in TYPES]
    assert offline.rows(*offline.types()) == [tuple(value for _sql, _type, value in TYPES)]


def test_infinite_dates_become_null(offline):
    offline.ready("SELECT date 'infinity' AS a, timestamp '-infinity' AS b")
    assert "values-nulled" in warned(offline.run())
    assert offline.rows("A", "B") == [(None, None)]


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("timestamp_ns '2020-01-01 00:00:00.123456789'", ".123456789"),
        ("date '20202-01-01'", "20202-01-01"),
        (f"1{'0' * 38}::hugeint", f"1{'0' * 38}"),
    ],
)
def test_a_value_that_no_type_holds_is_named(offline, sql, shown):
    offline.ready(f"SELECT {sql} AS ODD")
    message = offline.run(code=9)["message"]
    assert "the column ODD holds" in message
    assert shown in message


def test_a_timeout_names_its_option(offline):
    offline.ready([offline.query("SELECT max(hash(i)) FROM range(10_000_000_000_000) AS t(i)", Timeout=0.2)])
    assert "Timeout of 0.2 s" in offline.run(code=9)["message"]


@pytest.mark.parametrize(("content", "words"), [(None, "is not a file"), (b"not a database", "is a DuckDB file")])
def test_a_file_that_cannot_be_opened(offline, content, words):
    (offline.root / "erp.duckdb").unlink()
    if content:
        (offline.root / "erp.duckdb").write_bytes(content)
    offline("push")
    assert offline("credential", "test", "credential:1", code=9)["ok"] is False
    assert words in offline.errors


def test_its_tables_are_listed_and_cannot_be_written(offline):
    offline.duck("CREATE TABLE t (a int, b text PRIMARY KEY)")
    offline("push")
    [table] = offline("credential", "schema", "credential:1")["tables"]
    assert ([column["name"] for column in table["columns"]], table["primaryKey"]) == (["a", "b"], ["b"])
    offline("credential", "query", "1", "--sql", "DROP TABLE t", code=9)
    assert offline("credential", "query", "1", "--sql", "FROM t")["columns"] == ["A", "B"]
