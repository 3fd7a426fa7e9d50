from datetime import timedelta

import pytest

from comporta.lint.traits import Traits, reconcile_interval, traits_of
from comporta.model.flow import Flow
from tests.support.flows import FLOW, resources_with
from tests.support.project import node

WINDOW = "BETWEEN '{StartDate}' AND '{EndDate}'"
PERIOD, SNAPSHOT = Traits(by_period=True), Traits(by_period=True, snapshot=True)


def traits(nodes, load_type="Temporal", **settings):
    resources = resources_with(nodes, load_type, "EM", **settings)
    return traits_of(resources.get(Flow, FLOW.id), resources)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT * FROM t WHERE em {WINDOW} OR em IS NULL", Traits()),
        ("SELECT * FROM t WHERE em <= '{EndDate}'", Traits()),
        ("SELECT * FROM t WHERE em >= '{StartDate}' AND em < '{EndDate}'", Traits()),
        ("SELECT em, sum(v) OVER (ORDER BY em) saldo FROM t WHERE em <= '{EndDate}'", Traits()),
        ("SELECT * FROM vendas_do_periodo('{StartDate}', '{EndDate}')", Traits()),
        (
            "WITH p AS (SELECT '{StartDate}' a, '{EndDate}' b) SELECT t.* FROM t, p WHERE em BETWEEN a AND b",
            Traits(),
        ),
        (f"SELECT p.em, i.v FROM p JOIN i ON i.p = p.id AND i.dia {WINDOW} WHERE p.em {WINDOW}", Traits()),
        ("SELECT * FROM t WHERE to_char(em, 'YYYYMM') = '{StartDate:yyyyMM}' OR '{LoadContext}' = 'Total'", Traits()),
        (f"SELECT em, p.v FROM t JOIN p ON t.em >= p.ini WHERE t.em {WINDOW} AND p.ini <= '{{EndDate}}'", Traits()),
        ("SELECT * FROM t WHERE to_char(em, 'YYYYMM') = '{StartDate:yyyyMM}'", PERIOD),
        ("SELECT * FROM t WHERE month(em) BETWEEN {StartDate:MM} AND {EndDate:MM}", PERIOD),
        ("SELECT * FROM t WHERE em >= '{StartDate}' AND em < '{StartDate}'::date + interval '1 month'", PERIOD),
        ("SELECT date '{StartDate}' em, sum(v) v FROM t WHERE dia <= '{EndDate}'", PERIOD),
        (f"SELECT cast('{{StartDate}}' AS date) AS em, sum(v) FROM t WHERE dia {WINDOW}", PERIOD),
        ("SELECT '{EndDate}' em, sum(CASE WHEN dia <= '{EndDate}' THEN v END) FROM t", PERIOD),
        (f"SELECT em, (SELECT sum(v) FROM t s WHERE s.em < '{{StartDate}}') antes FROM t WHERE em {WINDOW}", PERIOD),
        ("SELECT max(em) em, sum(v) FROM t WHERE em <= '{EndDate}' GROUP BY loja", PERIOD),
        ("SELECT date '{EndDate}' em, v FROM estoque", SNAPSHOT),
        ("SELECT * FROM (SELECT cast(getdate() AS date) em, e.* FROM estoque e) x", SNAPSHOT),
        ("SELECT trunc(sysdate, 'MM') em, v FROM estoque", SNAPSHOT._replace(grain="month")),
    ],
)
def test_a_flow_that_computes_by_period(sql, expected):
    assert traits(sql) == expected


@pytest.mark.parametrize(
    ("column", "grain"),
    [
        ("dia::date", "day"),
        ("trunc(dia)", "day"),
        ("dateadd(day, datediff(day, 0, dia), 0)", "day"),
        ("date_trunc('week', dia)", "week"),
        ("trunc(dia, 'IW')", "week"),
        ("date_trunc('month', dia)::date", "month"),
        ("DATE_TRUNC(dia, MONTH)", "month"),
        ("trunc(dia, 'MM')", "month"),
        ("datefromparts(year(dia), month(dia), 1)", "month"),
        ("make_date(extract(year FROM dia)::int, extract(month FROM dia)::int, 1)", "month"),
        ("cast(date_format(dia, '%Y-%m-01') AS date)", "month"),
        ("to_date(to_char(dia, 'YYYY-MM') || '-01', 'YYYY-MM-DD')", "month"),
        ("dateadd(month, datediff(month, 0, dia), 0)", "month"),
        ("dia - extract(day FROM dia) + 1", "month"),
        ("date_sub(date(dia), INTERVAL day(dia) - 1 DAY)", "month"),
        ("date_trunc('month', d) + interval '1 month - 1 day'", "month"),
        ("cast(left(dia, 6) + '01' AS date)", "month"),
        ("eomonth(dia)", "month"),
        ("to_date(anomes::text, 'YYYYMM')", "month"),
        ("date_bin('7 days', dia, '2026-01-05')", "week"),
        ("dia - extract(dow FROM dia)", "day"),
        ("last_day(dia)", "month"),
        ("date_trunc('quarter', dia)", "quarter"),
        ("trunc(dia, 'YYYY')", "year"),
    ],
)
def test_the_grain_of_the_window_column(column, grain):
    source = node("source", "ExtractDuckDB", SQL=f"SELECT * FROM t WHERE dia {WINDOW}")
    later = node("sums", "SQLProcessor", "source", SQL=f"SELECT {column} em, sum(v) v FROM input GROUP BY 1")
    assert traits([source, later]) == Traits(grain=grain)


def test_columns_of_the_clock_are_followed_through_nodes():
    sql = """SELECT t.*, now()::date a, SYSDATE b, '{Agora}' c, cast('now' AS date) d, current_date - venc AS atraso,
             gen_random_uuid(), getdate() em, now() x, now() y FROM t"""
    nodes = [
        node("vars", "PythonConfigurator", Script="agora = datetime.now()\nvariables['Agora'] = agora"),
        node("source", "ExtractDuckDB", SQL=sql),
        node(
            "more",
            "SQLProcessor",
            "source",
            SQL="SELECT * EXCLUDE (x) REPLACE (v AS y), A AS e FROM input",
        ),
        node("code", "PythonProcessor", "more", Script='df["F"] = pd.Timestamp.now()'),
    ]
    found = traits(nodes, "Incremental")
    assert found.clock_columns == {"a", "b", "c", "d", "e", "f", "gen_random_uuid"}
    assert found.clock_derived == found.clock_columns | {"atraso"}
    assert (found.costly, found.has_code) == (True, True)


@pytest.mark.parametrize(
    ("load_type", "setting", "found", "interval"),
    [
        ("Incremental", None, Traits(), timedelta(days=1)),
        ("Incremental", "off", Traits(), None),
        ("Incremental", None, Traits(costly=True), None),
        ("Temporal", None, PERIOD, None),
        ("Temporal", "6h", Traits(costly=True), timedelta(hours=6)),
        ("Total", "6h", Traits(), None),
    ],
)
def test_how_often_a_flow_is_reconciled(load_type, setting, found, interval):
    flow = resources_with("SELECT 1", load_type, "EM", reconcile=setting).get(Flow, FLOW.id)
    assert reconcile_interval(flow, found) == interval
