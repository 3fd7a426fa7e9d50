"""How a query is cut, and which may not be."""

from datetime import date
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comporta.model.sql.operands import Row
from comporta.model.sql.ranges import day_bounds, nested, number_bounds, only_table, spelled, unsteady
from comporta.model.sql.tokens import Dialect, tokens
from comporta.sources.mysql.source import MYSQL
from comporta.sources.odbc.source import ODBC
from comporta.sources.postgresql.source import POSTGRESQL
from comporta.sources.sqlserver.source import DIALECT as SQL_SERVER


def row(sql):
    return Row(sql, tokens(sql, Dialect()))


@pytest.mark.parametrize(
    ("sql", "word"),
    [
        ("SELECT * FROM t LIMIT 5", "LIMIT"),
        ("SELECT * FROM t LIMIT '5'", "LIMIT"),
        ("SELECT * FROM t OFFSET 5", "OFFSET"),
        ("SELECT DISTINCT TOP (5) * FROM t", "TOP"),
        ("SELECT FIRST 5 * FROM t", "FIRST"),
        ("SELECT FIRST (5) * FROM t", "FIRST"),
        ("SELECT SKIP 5 * FROM t", "SKIP"),
        ("SELECT * FROM t ROWS 1 TO 5", "ROWS"),
        ("SELECT * FROM t FETCH FIRST ROW ONLY", "FETCH"),
        ("SELECT * FROM t WHERE ROWNUM < 5", "ROWNUM"),
        ("SELECT * FROM t TABLESAMPLE SYSTEM (5)", "TABLESAMPLE"),
        ("SELECT * FROM t SAMPLE (5)", "SAMPLE"),
        ("SELECT * FROM t WHERE random() < 0.5", "RANDOM"),
        ("SELECT * FROM t WHERE uuid_generate_v1() < k", "UUID_GENERATE_V1"),
        ("SELECT (random() * 9)::int AS id FROM t", "RANDOM"),
        ("SELECT row_number() OVER () AS id FROM t", "ROW_NUMBER"),
        ("SELECT DISTINCT ON (a) * FROM t", "DISTINCT"),
        ("WITH a AS (SELECT * FROM t LIMIT 5) SELECT * FROM a", "LIMIT"),
        ("SELECT * FROM a JOIN b ON a.x = b.x, (SELECT * FROM t LIMIT 5) c", "LIMIT"),
        ("SELECT * FROM t WHERE id IN ((SELECT id FROM u LIMIT 5))", "LIMIT"),
        ("SELECT * FROM t WHERE true UNION ALL (SELECT * FROM u LIMIT 5)", "LIMIT"),
        ("SELECT id, (SELECT v FROM u WHERE u.id = t.id ORDER BY at LIMIT 1) FROM t", None),
        ("SELECT id, (SELECT v FROM (SELECT v FROM u) WHERE ROWNUM = 1) FROM t", None),
        ("SELECT * FROM t WHERE at = (SELECT TOP 1 at FROM u) AND EXISTS (SELECT 1 FROM u LIMIT 1)", None),
        ("SELECT * FROM a JOIN b ON a.x = coalesce(b.x, (SELECT x FROM t LIMIT 1))", None),
        ("SELECT a IS DISTINCT FROM (SELECT x FROM t LIMIT 1) FROM t", None),
        ("SELECT sum(v) OVER (ORDER BY id ROWS 2 PRECEDING), first(v) FROM t", None),
        ("SELECT * FROM t WHERE id = ANY(ARRAY(SELECT id FROM u LIMIT 5))", "LIMIT"),
        ("SELECT * FROM t LIMIT +10", "LIMIT"),
        ("SELECT id, @a := @a + v FROM t", "@"),
        ("SELECT id, f(a := 1), '@a := 1' FROM t", None),
        ("SELECT first(v), id FROM t GROUP BY id", None),
        ("SELECT id, gen_random_uuid() AS token, top, t.limit, 'LIMIT 5' FROM t -- LIMIT 5", None),
        ("SELECT row_number() OVER (PARTITION BY id ORDER BY at) AS n, id FROM t", "ROW_NUMBER"),
    ],
)
def test_a_query_that_may_choose_other_rows_is_known(sql, word):
    found = unsteady(row(sql), "ID")
    assert (found and row(sql).key(found)) == word


@pytest.mark.parametrize(
    ("sql", "table"),
    [
        ('SELECT v, x."ID" FROM erp."T" AS x WHERE f(a, b) ORDER BY id;', ["erp", "t"]),
        ("SELECT * FROM t x WITH (NOLOCK)", ["t"]),
        ("SELECT v AS id FROM t", None),
        ("SELECT v id FROM t", None),
        ("SELECT v + id FROM t", None),
        ("SELECT * FROM t, u", None),
        ("SELECT * FROM t JOIN u USING (v)", None),
        ("SELECT * FROM t x (v, id)", None),
        ("SELECT * FROM t(1)", None),
        ("SELECT * FROM (SELECT v AS id FROM t)", None),
        ("SELECT id FROM t WHERE true UNION SELECT v FROM t", None),
        ("WITH t AS (SELECT v AS id FROM u) SELECT * FROM t", None),
        ("SELECT * FROM", None),
    ],
)
def test_a_tables_own_column_is_known(sql, table):
    assert only_table(row(sql), "id") == table


def test_what_cannot_stand_inside_is_put_outside():
    sql = (
        ";WITH a (x) AS (SELECT 1), b AS (SELECT 2) SELECT * FROM a -- all\nORDER BY [X] ASC OPTION (MAXDOP 1); -- end"
    )
    query = nested(sql, SQL_SERVER)
    assert query.select("*", "1 = 0") == (
        " WITH a (x) AS (SELECT 1), b AS (SELECT 2) SELECT * FROM (SELECT * FROM a -- all\n\n) q"
        " WHERE 1 = 0 OPTION (MAXDOP 1)"
    )
    assert (query.keeps_order("x"), query.keeps_order("y")) == (True, False)
    assert nested("WITH a AS (SELECT 1) (TABLE a) UNION (TABLE a)", POSTGRESQL).body == "(TABLE a) UNION (TABLE a)"
    assert [spelled('a]`"', each) for each in (SQL_SERVER, MYSQL)] == ['q.[a]]`"]', 'q.`a]``"`']


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.one_of(
        st.lists(kind, min_size=2, max_size=2)
        for kind in (st.integers(), st.decimals(-(10**9), 10**9, places=12), st.floats(-1e38, 1e38))
    ),
    st.integers(2, 40),
)
def test_bounds_only_rise(edges, count):
    bounds = [*map(Decimal, number_bounds(min(edges), max(edges), count))]
    assert bounds == sorted(set(bounds))
    assert 0 < len(bounds) < count or edges[0] == edges[1]


def test_no_bound_is_a_midnight_that_the_clocks_skip():
    days = date(2018, 11, 2), date(2018, 11, 6)
    assert day_bounds(*days, 2, ZoneInfo("UTC"), ODBC) == ["{d '2018-11-04'}"]
    assert day_bounds(*days, 2, ZoneInfo("America/Sao_Paulo"), POSTGRESQL) == ["'2018-11-05'"]
