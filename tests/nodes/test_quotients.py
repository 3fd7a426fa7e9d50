"""Quotients of decimals that are cast or rounded, beside PostgreSQL's `numeric`."""

from decimal import Decimal

from comporta.api.cancellation import Cancellation
from comporta.columnar.duck import duck_session
from tests.support.project import node, warned

AMOUNTS = """CREATE TABLE t AS SELECT i AS id, (i * 0.01)::decimal(12, 2) AS v, (i % 5)::int AS q, i % 97 AS g,
    (i * 0.01 + 1234567890123456789012)::decimal(38, 2) AS big FROM generate_series(-1500, 1500) AS r(i)"""
BY_ROW = [
    "cast(v / 2 AS decimal(18, 2))",
    "cast(round(v / 2, 2) AS decimal(18, 2))",
    "round(v * 1.1 / 4, 2)",
    "(v / -2)::numeric(18, 2)",
    "round((v / 3)::numeric, 2)",
    "round(v - v * 15 / 100 + v / 4, 2)",
    "round(-(v / 2), 2)",
    "round(v / 2, q)",
    "round(id / 200.0, 2)",
    "(v / 0.1)::int",
    "floor(v / 0.01)",
    "ceil(v / 0.07)",
    "trunc(v / 0.1, 1)",
    "cast(big / 2 AS decimal(38, 2))",
    "cast(round(big / 2, 2) AS decimal(38, 2))",
    "round(round(v / 2, 2) * 3 / 2, 2)",
    "round(v / nullif(q, 0), 2)",
    "round(coalesce(v / nullif(q, 0), big * 0), 2)",
    "round(CASE WHEN q > 0 THEN v / q ELSE 0 END, 2)",
    "CASE WHEN q > 0 THEN cast(v / q AS decimal(18, 2)) END",
    "round(abs(v /* a / b */ / 2), 2)",
    "round(avg(v) OVER (ORDER BY id ROWS 1 PRECEDING), 2)",
    "round((SELECT v FROM t AS u WHERE u.id = t.id) / 2, 2)",
]
BY_GROUP = [
    "round(sum(v) / count(*) / 2, 2)",
    "cast(avg(v) FILTER (WHERE q > 0) AS decimal(18, 2))",
    "round(sum(v * 5 / 10), 2)",
    "round(max(v / 2), 2)",
]
QUERIES = [
    *(f"SELECT {formula} FROM t ORDER BY id" for formula in BY_ROW),
    *(f"SELECT {formula} FROM t GROUP BY g ORDER BY g" for formula in BY_GROUP),
    "SELECT round(v / 2, 2), count(*) FROM t GROUP BY round(v / 2, 2) ORDER BY 1",
    "WITH a AS (SELECT id, v / 2 AS half FROM t) SELECT round(a.half, 2) FROM a ORDER BY id",
    "SELECT total::decimal(18, 2) FROM (SELECT g, sum(v / 2) total FROM t GROUP BY g) AS a ORDER BY g",
    "CREATE TABLE a AS SELECT id, round(v / 2, 2) AS half FROM t; SELECT half FROM a ORDER BY id",
]
UNCHANGED = [
    "DESCRIBE SELECT round(v / 2, 2) FROM t",
    "SELECT v / 2, avg(v) OVER (), (v / 2)::varchar FROM t WHERE id = 29",
    "SELECT round(v / q, 2), round(1 / 0, 2), round(sum(v / q) OVER (), 2) FROM t WHERE id IN (29, 30) AND q = 0",
    "SELECT round(v::double / 2, 2), round(1e-30 / 3e-31, 2), (5 / 2)::int, (3 / 2 + 1)::int FROM t WHERE id = 29",
    "SELECT round(big / 7 * big * big, 2), try_cast(big / 2 AS int) FROM t WHERE id = 29",
    "SELECT round(v / 2, 2) FROM t WHERE id = 30 GROUP BY v / 2",
    "SELECT round(epoch(INTERVAL 1 DAY / 2) / 7), 'round(1 / 2)', round(7 // 2), round(2 ** 3 / 3, 1)",
]


def answer(duck, sql, exact=True):
    stream = duck.stream(sql, exact_quotients=exact)
    return stream.schema, [tuple(row.values()) for batch in stream.batches for row in batch.to_pylist()]


def test_quotients_are_those_of_postgresql(erp, tmp_path):
    erp(AMOUNTS)
    with duck_session("UTC", tmp_path, Cancellation()) as duck:
        duck.execute(AMOUNTS)
        for sql in QUERIES:
            *_before, expected = [erp(each) for each in sql.split(";")]
            if "big / 2" in sql:
                # PostgreSQL gives a quotient no more places than its dividend, once it has 16 digits.
                expected = erp(sql.replace("big / 2", "big * 0.5"))
            rows = answer(duck, sql)[1]
            assert [
                tuple(value if value is None else Decimal(str(value)) for value in row) for row in rows
            ] == expected, sql


def test_names_types_and_other_arithmetic_stay(tmp_path):
    with duck_session("UTC", tmp_path, Cancellation()) as duck:
        duck.execute(AMOUNTS)
        for sql in UNCHANGED:
            assert answer(duck, sql) == answer(duck, sql, exact=False), sql
        sql = "SELECT round(v / 2, 2), * FROM (SELECT v, (v / 2)::numeric(9, 2) FROM t)"
        assert answer(duck, sql)[0] == answer(duck, sql, exact=False)[0]


def test_the_node_the_command_and_checks_are_exact(offline):
    half = node("half", "SQLProcessor", "source", SQL="SELECT V, cast(V / 2 AS decimal(18, 2)) AS HALF FROM input")
    offline.ready([offline.query("SELECT 0.29 AS v"), half])
    offline.table(checks=[{"sql": "HALF = round(V / 2, 2)", "severity": "warning"}])
    offline("push")
    assert not warned(offline.run())
    assert offline.rows("HALF") == [(Decimal("0.15"),)]
    assert offline("sql", 'SELECT (V / 2).round(2) AS half FROM "table:1"')["rows"] == [{"half": 0.15}]
