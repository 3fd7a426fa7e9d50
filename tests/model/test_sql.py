from datetime import date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from comporta.model.errors import DataError
from comporta.model.sql.landing import InSql
from comporta.model.sql.tokens import Dialect, first_write, without_terminator
from comporta.model.variables import EmptyCursor, EndOfDay, Rendering
from comporta.sources.postgresql.source import POSTGRESQL

OCTOBER = {"StartDate": date(2026, 10, 1), "EndDate": EndOfDay(date(2026, 10, 31)), "LastDataPoint": EmptyCursor()}


def rendered(sql, **values):
    rendering = Rendering(OCTOBER | values)
    return InSql(POSTGRESQL)(sql, rendering), rendering


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("x <= '{EndDate}'", "x < '2026-11-01'"),
        ("x<='{EndDate}'::date order by 1", "x<'2026-11-01'::date order by 1"),
        ("x <= date '{EndDate}'", "x < date '2026-11-01'"),
        ("x <= timestamp with time zone '{EndDate}'", "x < timestamp with time zone '2026-11-01'"),
        ("x <= CAST('{EndDate}' AS timestamp(3))", "x < CAST('2026-11-01' AS timestamp(3))"),
        ("x <= ('{EndDate}')::timestamp(0) with time zone", "x < ('2026-11-01')::timestamp(0) with time zone"),
        ("x <= to_date('{EndDate}', 'YYYY-MM-DD')", "x < to_date('2026-11-01', 'YYYY-MM-DD')"),
        ("x <= convert(date, '{EndDate}', 23)", "x < convert(date, '2026-11-01', 23)"),
        ("x <= '{EndDate:yyyyMMdd}'", "x < '20261101'"),
        ("x <= to_date('{EndDate:dd/MM/yyyy}', 'DD/MM/YYYY')", "x < to_date('01/11/2026', 'DD/MM/YYYY')"),
        ("x <= $q${EndDate}$q$", "x < $q$2026-11-01$q$"),
        ("'{EndDate}' >= x", "'2026-11-01' > x"),
        ("x between '{StartDate}' and '{EndDate}'", "(x >= '2026-10-01' AND x < '2026-11-01')"),
        ("a or t.end BETWEEN b AND '{EndDate}' or c", "a or (t.end >= b AND t.end < '2026-11-01') or c"),
        ("x not between a and '{EndDate}'", "NOT (x  >= a AND x < '2026-11-01')"),
        ("f(a, b) + 1 between c and '{EndDate}'", "(f(a, b) + 1 >= c AND f(a, b) + 1 < '2026-11-01')"),
        (
            "case when a and b then c end between d /* and */ and '{EndDate}' -- x",
            "(case when a and b then c end >= d /* and */ AND case when a and b then c end < '2026-11-01') -- x",
        ),
        ("x <= (select '{EndDate}'::date)", "x < '2026-11-01'"),
        ("x between a and last_day('{StartDate}')", "(x >= a AND x < '2026-11-01')"),
        ("x <= format(cast('{EndDate}' as date), 'yyyyMMdd')", "x < '20261101'"),
        (
            "exists (with p as (select date '{EndDate}' last) select from p, t where p.last >= x)",
            "exists (with p as (select date '2026-10-31' last) select from p, t where '2026-11-01' > x)",
        ),
        ("x <= least('{EndDate}', y())", "(x <= least('2026-11-01', y()) AND x < '2026-11-01')"),
        ("least('{EndDate}', y()) >= x", "(least('2026-11-01', y()) >= x AND x < '2026-11-01')"),
        ("x between a and least('{EndDate}', y())", "(x between a and least('2026-11-01', y()) AND x < '2026-11-01')"),
        ("x <= coalesce(nullif('{EndDate}', '')::date, y())", "x < '2026-11-01'"),
        (
            "exists (with p(last) as (values (date '{EndDate}')) select from p, t where x <= last)",
            "exists (with p(last) as (values (date '2026-10-31')) select from p, t where x < '2026-11-01')",
        ),
        ("x <= replace('{EndDate}', '-', '')", "x < '20261101'"),
        ("x <= dateadd(day, 1, '{EndDate}')", "x <= dateadd(day, 1, '2026-10-31')"),
        ("year(x) <= year('{EndDate}')", "year(x) <= year('2026-10-31')"),
        ("x::date <= least('{EndDate}', y())", "x::date <= least('2026-10-31', y())"),
        ("x <= '{EndDate} 23:59:59'", "x <= '2026-10-31 23:59:59'"),
        ("x <= '{EndDate}'::date + 1", "x <= '2026-10-31'::date + 1"),
        ("x <= ('{EndDate}' || ' 23:59')::timestamp", "x <= ('2026-10-31' || ' 23:59')::timestamp"),
        ("x <= '{EndDate:yyyy-MM}'", "x <= '2026-10'"),
        ("x < '{EndDate}' or x = '{EndDate}'", "x < '2026-10-31' or x = '2026-10-31'"),
        ("a and '{EndDate}' between b and c", "a and '2026-10-31' between b and c"),
        ("y = 'x <= ''{EndDate}'''", "y = 'x <= ''2026-10-31'''"),
        ("a -- x <= '{EndDate}'", "a -- x <= '{EndDate}'"),
    ],
)
def test_an_inclusive_end_covers_its_whole_day(written, sent):
    sql, rendering = rendered(f"select 1 from t where {written}")
    assert sql == f"select 1 from t where {sent}"
    assert not rendering.unsafe_bounds


@pytest.mark.parametrize(
    "bound",
    [
        "x between symmetric '{StartDate}' and '{EndDate}'",
        "x not between a and least('{EndDate}', current_date)",
        "x <= coalesce(nullif('{ENV_X}', ''), '{EndDate}')",
        "tsrange('{StartDate}', '{EndDate}', '[]') @> x",
        "x <= fim('{EndDate}')",
        "x <= '{EndDate:dd/MM/yyyy}' or y = '{EndDate}'",
    ],
)
def test_a_bound_that_cannot_be_edited_is_reported(bound):
    sql, rendering = rendered(f"select 1 from t where {bound}")
    assert "2026-10-31" in sql
    assert len(rendering.unsafe_bounds) == 1


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("x > {LastDataPoint}", "(1=1)"),
        ("a and t.x >= '{LastDataPoint}' or b", "a and (1=1) or b"),
        ("coalesce(x, y) > cast('{LastDataPoint}' as date) order by 1", "(1=1) order by 1"),
        ("(x > '{LastDataPoint:yyyy-MM-dd'T'HH:mm}'::timestamp)", "((1=1))"),
        ("x > '{LastDataPoint}'::timestamp - interval '1 hour' and b", "(1=1) and b"),
        ("x > ({LastDataPoint} - 100)", "(1=1)"),
        ("'{LastDataPoint}' < left(x, 10) and b", "(1=1) and b"),
        ("x\n> {LastDataPoint}", "(1=1\n)"),
        ("x > greatest('{LastDataPoint}', '2020-01-01')", "x > greatest('1901-01-01', '2020-01-01')"),
        ("x between {LastDataPoint} and now() and b", "(x IS NULL OR x <= now()) and b"),
        ("x <> {LastDataPoint}", "x <> 0"),
        ("x < '{LastDataPoint}'", "x < '1901-01-01'"),
    ],
)
def test_an_empty_cursor_holds_no_row_back(written, sent):
    sql, rendering = rendered(f"select 1 from t where {written}")
    assert sql == f"select 1 from t where {sent}"
    assert "LastDataPoint" in rendering.used


@pytest.mark.parametrize(
    ("cursor", "sent"),
    [(-5, "-5"), ("1 or true", "'1 or true'"), (datetime(2026, 1, 2, 3, 4), "'2026-01-02 03:04:00'")],
)
def test_a_cursor_outside_quotes_is_never_sql(cursor, sent):
    assert rendered("x > {LastDataPoint}", LastDataPoint=cursor)[0] == f"x > {sent}"


def test_outside_quotes_a_value_is_sql():
    sql = "x in ({IDS}) and y = 1-{N} and z = '{Q:raw}'"
    assert rendered(sql, IDS="1, 'a'", N=-2, Q="a' || 'b")[0] == "x in (1, 'a') and y = 1- -2 and z = 'a' || 'b'"


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(alphabet="'\"\\$-/*;{}X\n%é ", min_size=1, max_size=12))
def test_inside_quotes_a_value_stays_text(erp, value):
    sql = """/* it's /* nested */ {X} */ SELECT '{X}', E'\\'{X}', $q$'{X} $q$,
             (SELECT to_json(t) FROM (SELECT 1 "{X}") t)"""
    assert erp(rendered(sql, X=value)[0] + " -- '{X}") == [(value, f"'{value}", f"'{value} ", {value: 1})]


def test_a_value_may_not_close_dollar_quotes():
    with pytest.raises(DataError, match="would close"):
        rendered("select $${X}$$", X="a$")


@pytest.mark.parametrize(
    ("sql", "word"),
    [
        ("select id from t;", None),
        ("(select 'delete; it' as \"update\") -- insert", None),
        ("with x as (select t.update from t) select * from x", None),
        ("delete from t returning id", "delete"),
        ("select 1; drop table t", ";"),
        ("with x as (update t set a = 1 returning id) select * from x", "update"),
        ("select id into other from t", "into"),
        ("select id from t for update", "update"),
    ],
)
def test_what_counts_as_read_only(sql, word):
    assert first_write(sql, POSTGRESQL) == word


@pytest.mark.parametrize("sql", [";WITH a AS (SELECT 1) SELECT * FROM a", "SELECT 1 FROM a INNER MERGE JOIN b;\n/"])
def test_the_habits_of_other_tools_are_one_query(sql):
    assert first_write(sql, Dialect()) is None
    assert without_terminator(sql, Dialect()).strip() == sql.strip(";\n/")
