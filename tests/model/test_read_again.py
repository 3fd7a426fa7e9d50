"""A comparison with the cursor also picks the rows that tie with it, and those that have no cursor."""

import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import pytest
import sqlglot

from comporta.model.sql.landing import InSql
from comporta.model.sql.tokens import DUCKDB, Dialect
from comporta.model.variables import Rendering
from comporta.sources.bigquery.source import DIALECT as BIGQUERY
from comporta.sources.firebird.source import FIREBIRD
from comporta.sources.mysql.source import MYSQL
from comporta.sources.odbc.source import SQLITE
from comporta.sources.oracle.source import DIALECT as ORACLE
from comporta.sources.sqlserver.source import DIALECT as SQL_SERVER

# 1 is old, 2 ties, 3 is new, and 4 has no cursor. 5 is old, and has no `ts` but a `born`.
ROWS = """CREATE TABLE t AS FROM (VALUES
    (1, timestamp '2026-01-01', timestamp '2025-01-01', 100), (2, '2026-01-02', '2025-01-01', 200),
    (3, '2026-01-03', '2025-01-01', 300), (4, NULL, NULL, NULL), (5, NULL, '2025-01-01', NULL)) t(id, ts, born, n)"""
AGAIN = [2, 3, 4, 5]


def sent(sql, dialect=DUCKDB, cursor=datetime(2026, 1, 2)):
    """`@` stands for the cursor."""
    return InSql(dialect)(sql.replace("@", "{LastDataPoint}"), Rendering({"LastDataPoint": cursor}))


@pytest.fixture(scope="module")
def picked():
    with duckdb.connect() as connection:
        connection.execute(ROWS)
        yield lambda sql: sorted(row[0] for row in connection.execute(sql).fetchall())


@pytest.mark.parametrize(
    "condition",
    [
        "ts > '@'",
        "ts>=@",
        "'@'<ts",
        "'@' <= t.ts ORDER BY 1 LIMIT 9;",
        "ts::date > '@'::date",
        "CAST(ts AS date) > CAST('@' AS timestamp(3))",
        "timestamp '@' < ts",
        "strftime(ts, '%Y%m%d') > '{LastDataPoint:yyyyMMdd}'",
        "strptime(ts::date::text, '%Y-%m-%d') > '@'",
        "ts BETWEEN '@' AND '2030-01-01' AND id > 0",
        "id BETWEEN 0 AND 9 AND ((ts) > ('@'))",
        "id < 0 OR ts > '@' AND id > 0",
        "id IS DISTINCT FROM 0 AND ts > '@'",
        "NOT id = 0 AND ts > '@'",
        "'@' < '1950-01-01' OR ts > '@'",
        "'@'::date <= date '1901-01-01' OR '@' = '' OR ts > '@'",
        "NOT ts <= '@'",
        "NOT (id < 0 OR '@' > ts)",
        "NOT (NOT (ts > '@'))",
        "coalesce(ts > '@', false)",
        "CASE WHEN id > 0 THEN ts > '@' ELSE false END",
        "CASE WHEN id > 0 THEN ts END > '@'",
        "ts > CASE WHEN '@' = '' THEN timestamp '1900-01-01' ELSE '@' END",
        "ts > coalesce(nullif('@', '')::timestamp, '1900-01-01')",
        "ts > date_trunc('day', timestamp '@' + interval 1 hour)",
        "extract(epoch FROM ts) > extract(epoch FROM timestamp '@')",
        "ts > (SELECT '@'::timestamp)",
        "id IN (WITH p AS (SELECT '@'::timestamp AS since) SELECT id FROM t, p WHERE ts > p.since)",
        "id IN (WITH p AS (SELECT 1, timestamp '@' \"Since\") SELECT id FROM t WHERE (SELECT since FROM p) < ts)",
        "ts > '@' AND EXISTS (SELECT '@' AS ts)",
        "(ts, 0) > (timestamp '@', 0)",
        "(SELECT max(ts) FROM t u WHERE u.id = t.id) > '@'",
        "id IN (SELECT id FROM t WHERE ts > '@')",
        "EXISTS (SELECT 1 FROM t u WHERE u.id = t.id AND u.ts > '@')",
        "NOT EXISTS (SELECT 1 FROM t u WHERE u.id = t.id AND u.ts <= '@')",
        "id NOT IN (SELECT id FROM t WHERE ts <= '@')",
        "NOT id IN (SELECT id FROM t WHERE ts <= '@')",
        "true EXCEPT SELECT id FROM t WHERE ts <= '@'",
        "false UNION ALL SELECT t.id FROM t JOIN t u ON u.id = t.id AND u.ts > '@' LEFT JOIN t v ON false",
        "true GROUP BY id HAVING max(ts) > '@'",
        "true QUALIFY max(ts) OVER (PARTITION BY id) > '@'",
        't. -- or @\n"ts" /* > @ */ > -- it\'s\n $$@$$ -- the end',
    ],
)
def test_ties_and_nulls_are_picked(picked, condition):
    sql = sent(f"SELECT id FROM t WHERE {condition}")
    assert picked(sql) == AGAIN
    assert sql.count("\n") == condition.count("\n")


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("n > @", AGAIN),
        ("n > @ - 100", [1, *AGAIN]),
        ("(@ - 100) < n - 100", AGAIN),
        ("n / 2 > @ / 2", AGAIN),
        ("@ < 1 OR n > @", AGAIN),
        ("n > @ AND id < 5", [2, 3, 4]),
        ("n > @ OR year(born) - 2000 > @", [2, 3, 4]),
        ("coalesce(n, 0) > @", [2, 3]),
    ],
)
def test_the_rest_of_the_condition_still_holds(picked, condition, ids):
    assert picked(sent(f"SELECT id FROM t WHERE {condition}", cursor=200)) == ids


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n > @ AS fresh, (n > @) AS too, CASE WHEN n > @ THEN 1 END, if(n > @, 1, 0) FROM t ORDER BY n > @",
        "SELECT CASE WHEN true THEN n > @ END, count(*) FILTER (WHERE n > @) FROM t GROUP BY ALL",
        "FROM t WHERE n <= @ OR n = @ OR n BETWEEN 0 AND @ OR n NOT BETWEEN @ AND 900 OR @ BETWEEN n AND 900",
        "FROM t WHERE NOT n > @ OR NOT (id = 1 OR n > @) OR (n > @) IS NOT TRUE OR false = (n > @)",
        "FROM t WHERE CASE WHEN n > @ THEN 0 ELSE 1 END = 1",
        "FROM t WHERE NOT EXISTS (FROM t WHERE n > @) OR id NOT IN (SELECT id FROM (FROM t WHERE n > @))",
        "FROM t EXCEPT FROM t WHERE n > @",
        "FROM t WHERE id > (SELECT max(id) FROM t WHERE n = @) AND 'n > @' <> ''",
    ],
)
def test_a_value_or_a_condition_that_would_pick_less_is_left_as_written(sql):
    assert sent(sql, cursor=200) == sql.replace("@", "200")


@pytest.mark.parametrize(
    ("dialect", "operand", "value", "rest"),
    [
        (MYSQL, "`a > b`.`or`", '"@"', " # it's > @\nLOCK IN SHARE MODE"),
        (MYSQL, "ts", "'@' - INTERVAL 1 DAY", " LOCK IN SHARE MODE"),
        (SQL_SERVER, "[a]]b].[where]", "CONVERT(datetime2, N'@', 121)", " OPTION (RECOMPILE)"),
        (ORACLE, '"Data Alt"', "TO_DATE(q'[@]', 'YYYY')", " START WITH up IS NULL CONNECT BY PRIOR id = up"),
        (ORACLE, "ts", "@", " CONNECT BY PRIOR id = up"),
        (BIGQUERY, "`p.d`.ts", "TIMESTAMP('''@''')", " # it's"),
        (FIREBIRD, '"ALT""X"', "DATEADD(-1 DAY TO CAST('@' AS TIMESTAMP))", " PLAN (t NATURAL)"),
        (FIREBIRD, "ts", "'@'", " WITH LOCK"),
        (Dialect(), "start", "CAST('@' AS date) AT TIME ZONE plan", "\n/"),
    ],
)
def test_each_dialect_keeps_its_quotes_and_its_clauses(dialect, operand, value, rest):
    sql = sent(f"SELECT * FROM t WHERE {operand} > {value}{rest}", dialect, 7)
    condition = f"({operand} >= {value.replace('@', '7')} OR {operand} IS NULL)"
    assert sql == f"SELECT * FROM t WHERE {condition}{rest.replace('@', '{LastDataPoint}')}"
    if dialect.sqlglot:
        assert sqlglot.parse_one(sql, dialect.sqlglot).args["where"].this.unnest().key == "or"


def test_an_outer_join_in_oracles_old_form_gets_no_or():
    assert sent("SELECT 1 FROM a, b WHERE b.n (+) > @", ORACLE, 7) == "SELECT 1 FROM a, b WHERE b.n (+) >= 7"


def test_of_a_row_of_values_only_the_first_is_asked_for_null():
    sql = sent("SELECT column1 FROM (VALUES (6), (7), (NULL)) WHERE ([column1], 0) > (@, 0)", SQLITE, 7)
    with closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute(sql).fetchall() == [(7,), (None,)]
