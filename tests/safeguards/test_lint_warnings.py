"""Each case gives the codes that lint must find, and no others. A false doubt would stop a correct flow."""

from datetime import date
from zoneinfo import ZoneInfo

import pytest

from comporta.lint.rules import lint, run_findings
from comporta.model.contexts import Window
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from tests.support.flows import FLOW, resources_with
from tests.support.project import node

S, E, C = "'{StartDate}'", "'{EndDate}'", "'{LastDataPoint}'"
WINDOW = f"BETWEEN {S} AND {E}"
CHANGED = f"SELECT * FROM t WHERE em > {C}"
SUMS = "SELECT k, sum(v), max(em) em FROM t"
ISSUED = f"SELECT * FROM pedidos WHERE emissao {WINDOW}"
DAYS = Window(first=date(2026, 9, 28), last=date(2026, 10, 4))


def found(nodes, load_type, column="EM", **settings):
    findings = lint(resources_with(nodes, load_type, column, **settings), [FLOW])
    # The queries are in many dialects, whatever their node.
    return [each for each in findings if each.code not in ("incomplete", "syntax")]


def misjudged(cases, load_type, wrap=lambda case: case, **settings):
    """`cases` are by the code that they should give. One that is not a doubt is in brackets."""

    def codes(case):
        findings = found(wrap(case), load_type, **settings)
        return " ".join(sorted({each.code if each.doubt else f"({each.code})" for each in findings}))

    return [(case, given) for code, listed in cases.items() for case in listed if (given := codes(case)) != code]


def source(sql, id="source"):
    return node(id, "ExtractDuckDB", Credential="erp", SQL=sql)


def then(first, sql):
    return [source(first), node("next", "SQLProcessor", "source", SQL=sql)]


def scripted(nodes, script, sql="FROM input"):
    code = node("code", "PythonProcessor", nodes[-1]["internalId"], Script=script)
    return [*nodes, code, node("last", "SQLProcessor", "code", SQL=sql)]


def join(first, second, type="LEFT", brought="NOME"):
    options = {"ChavesPrimario": ["K"], "ChavesSecundario": ["K"], "ColunasATrazer": [brought], "TipoJoin": type}
    return [source(first, "a"), source(second, "b"), node("join", "Join", "a", "b", **options)]


BOUNDS = {
    "": [
        f"t.em {WINDOW}",
        f"{S} <= em AND {E} >= em",
        f"em {WINDOW} OR em IS NULL OR em < '1910-01-01'",
        f"em >= {S} AND em < {E}::date + 1",
        f"em >= date {S} AND em < date {E} + interval '1' day",
        f"em >= {S} AND em < dateadd(day, 1, {E})",
        f"em >= {S} AND em < dateadd(1 day to cast({E} AS date))",
        f"em >= {S} AND em < date_add({E}, INTERVAL 1 DAY)",
        f"em >= date({S}) AND em < date({E}) + 1 UNITS DAY",
        f"em >= {S} AND em < date({E}, '+1 day')",
        f"em::date > {S}::date - 1 AND em::date <= {E}",
        f"NOT (em < {S} OR em::date > {E})",
        f"em >= {S} AND em <= '{{EndDate}} 23:59:59'",
        f"em >= {S} AND em <= {E}::date + interval '1 day' - interval '1 second'",
        f"em >= date_trunc('month', {S}::date) AND em <= last_day({E})",
        f"em >= greatest({S}, '2030-01-01') AND em::date <= least({E}, current_date)",
        "em BETWEEN '{StartDate:yyyyMMdd}' AND '{EndDate:yyyyMMdd}'",
        "em BETWEEN to_date('{StartDate:dd/MM/yyyy}', 'DD/MM/YYYY') AND to_date('{EndDate:dd/MM/yyyy}', 'DD/MM/YYYY')",
        "em BETWEEN to_timestamp({StartDate:unix}) AND to_timestamp({EndDate:unix})",
        "em BETWEEN {d '{StartDate}'} AND {d '{EndDate}'}",
        "to_char(em, 'YYYYMM') BETWEEN '{StartDate:yyyyMM}' AND '{EndDate:yyyyMM}'",
        "convert(varchar(8), em, 112) BETWEEN '{StartDate:yyyyMMdd}' AND '{EndDate:yyyyMMdd}'",
        "year(em) = {StartDate:yyyy} AND month(em) = {StartDate:MM}",
        f"em {WINDOW} AND ano BETWEEN {{StartDate:yyyy}} AND {{EndDate:yyyy}}",
        f"em {WINDOW} AND criado BETWEEN {S}::date - 30 AND {E}::date + 30",
        f"venda <= {E} AND em {WINDOW}",
        f"id IN (SELECT id FROM t WHERE em {WINDOW})",
        f"em >= {S} AND em < fim_do_dia({E})",
        f"em >= {S} AND em <= least({E}::date, current_date)",
        f"em <@ daterange({S}, {E}, '[]')",
        f"CASE WHEN '{{LoadContext}}' = 'Total' THEN true ELSE em {WINDOW} END",
    ],
    "window-bounds": [
        f"em >= {S} AND em < {E}",
        f"{E} > em AND {S} <= em",
        f"em > {S} AND em <= {E}",
        f"em::date > {S} AND em <= {E}",
        f"em >= {S} AND NOT em >= {E}",
        f"(em >= {S} AND em < {E}) OR status = 'A'",
        f"em >= {S}::date + 1 AND em <= {E}",
        f"em >= {S} AND em <= dateadd(day, -1, {E})",
        f"em >= {S} + interval '3 hours' AND em <= {E}",
        f"em >= {S} AND em <= '{{EndDate}} 00:00:00'",
        f"em <@ daterange({S}, {E})",
        f"(em, em) OVERLAPS (date {S}, date {E})",
        f"em >= {S} AND extract(epoch FROM em) <= extract(epoch FROM {E}::timestamp)",
        f"CASE WHEN '{{LoadContext}}' = 'Total' THEN true ELSE em >= {S} AND em < {E} END",
        f"em AT TIME ZONE 'UTC' AT TIME ZONE 'America/Sao_Paulo' {WINDOW}",
        f"em >= {S} AND em <= '{{EndDate:yyyy-MM}}-01'",
        f"em >= {S} AND em <= to_date('{{EndDate:yyyyMM}}', 'YYYYMM')",
        f"em >= {S} AND em < date_trunc('month', {E}::date)",
        f"em >= {S} AND em < to_date('{{EndDate:dd/MM/yyyy}}', 'DD/MM/YYYY')",
        f"em BETWEEN {E} AND {S}",
        f"em < {E}",
    ],
    "window-column-mismatch": [
        f"pago {WINDOW}",
        f"pago >= {S} AND pago < date {E} + 1",
        f"em {WINDOW} AND pago {WINDOW}",
    ],
    "(window-column-mismatch)": [f"em {WINDOW} OR (pago {WINDOW})"],
}


@pytest.mark.parametrize("kind", ["ExtractDuckDB", "ExtractSQLServer", "ExtractUnknownDialect"])
def test_the_bounds_of_a_window(kind):
    assert misjudged(BOUNDS, "Temporal", "SELECT * FROM t WHERE {}".format, kind=kind) == []


def test_a_temporal_flow():
    lake = {
        "and": [
            {"column": "EM", "op": op, "value": {"var": name}} for op, name in [("ge", "StartDate"), ("lt", "EndDate")]
        ]
    }
    cases = {
        "": [
            f"SELECT cast(p.emissao AS date) em FROM p WHERE p.emissao::date {WINDOW}",
            f"WITH x AS (SELECT emissao AS e FROM t WHERE emissao {WINDOW}) SELECT e AS em FROM x",
            f"WITH p(a, b) AS (SELECT {S}::date, {E}::date) SELECT t.* FROM t JOIN p ON em BETWEEN p.a AND p.b",
            f"SELECT a AS em FROM t WHERE a {WINDOW} UNION ALL SELECT b FROM u WHERE b {WINDOW}",
            f"SELECT a.em FROM a JOIN b ON a.em = b.dia WHERE b.dia {WINDOW}",
            f"SELECT coalesce(pago, venc) em FROM t WHERE coalesce(pago, venc) {WINDOW}",
            "SELECT mes_ref em FROM t WHERE mes_ref BETWEEN '{StartDate:yyyy-MM}-01' AND '{EndDate:yyyy-MM}-01'",
            f"SELECT '{{1,2}}', '{{ENV_X}}', '{{StartDate:dd/MM HH:mm}}', ((( !! FROM t WHERE em {WINDOW}",
            f"SELECT 'US${{ENV_X}}' FROM t WHERE em {WINDOW}",
            f"EXEC vendas {S}, {E}",
            "SELECT to_date(d, 'YYYYMMDD') em FROM t WHERE d BETWEEN '{StartDate:yyyyMMdd}' AND '{EndDate:yyyyMMdd}'",
            f"SELECT f2_emissao em FROM f JOIN d ON d2_doc = f2_doc WHERE f2_emissao {WINDOW} AND d2_emissao {WINDOW}",
            f"FROM t WHERE em {WINDOW} QUALIFY row_number() OVER (PARTITION BY chave ORDER BY id) = 1",
            f"FROM p WHERE em {WINDOW} AND EXISTS (FROM i WHERE i.p = p.id AND i.em {WINDOW})",
            f"SELECT convert_tz(x, 'UTC', 'America/Belem') em FROM t WHERE x >= {S} AND x < {E}::date + 2",
            f"SELECT * FROM (SELECT convert_tz(x, 'UTC', 'America/Belem') em FROM t) WHERE em {WINDOW}",
            f"SELECT em, sum(v) FROM (FROM t WHERE em {WINDOW} UNION ALL FROM u WHERE em {WINDOW}) GROUP BY 1",
            f"SELECT CASE WHEN day(d) < 16 THEN trunc(d, 'mm') ELSE trunc(d, 'mm') + 15 END em, sum(v) FROM t "
            f"WHERE d {WINDOW} GROUP BY 1",
            scripted([source(f"FROM t WHERE em {WINDOW}")], "df = df.groupby(['EM', 'K'], as_index=False).sum()"),
            f"SELECT em::date em, loja, sum(v) FROM t WHERE em {WINDOW} GROUP BY 1, 2",
            f"SELECT trunc(dia) em, count(*) FROM t WHERE dia {WINDOW} GROUP BY trunc(dia)",
            f"SELECT date_trunc('month', dia) em, sum(v) FROM t WHERE dia {WINDOW} GROUP BY ALL",
            f"SELECT date {S} em, sum(v) FROM t WHERE dia {WINDOW}",
            f"SELECT date {S} em, sum(v) FROM t WHERE dia BETWEEN {E}::date - 20 AND {E}",
            f"SELECT p.id, p.em, sum(i.v) FROM p JOIN i ON i.p = p.id WHERE p.em {WINDOW} GROUP BY p.id",
            f"SELECT p.*, (SELECT sum(v) FROM i WHERE i.p = p.id) total FROM p WHERE em {WINDOW}",
            f"SELECT em, sum(v) OVER (ORDER BY em) FROM t WHERE em <= {E}",
            f"SELECT em, avg(v) OVER (ORDER BY em ROWS 6 PRECEDING) FROM t WHERE em BETWEEN {S}::date - 7 AND {E}",
            f"SELECT *, v / sum(v) OVER (PARTITION BY em::date) FROM t WHERE em {WINDOW}",
            f"SELECT c.em, v.v FROM c LEFT JOIN v ON v.dia = c.em AND v.dia {WINDOW} WHERE c.em {WINDOW}",
            then(f"SELECT * FROM t WHERE em {WINDOW}", "SELECT DISTINCT em, loja FROM input ORDER BY 1"),
            join("SELECT * FROM itens", f"SELECT k, emissao em FROM pedidos WHERE emissao {WINDOW}", brought="EM"),
            join(f"SELECT * FROM p WHERE em {WINDOW}", f"SELECT i.* FROM i JOIN p USING (k) WHERE p.em {WINDOW}"),
            join(f"SELECT * FROM p WHERE em {WINDOW}", f"SELECT * FROM pagamentos WHERE pago >= {S}"),
            scripted([source(ISSUED)], "df['EM'] = df['EMISSAO'].dt.date", "SELECT em, sum(v) FROM input GROUP BY 1"),
            scripted([source(ISSUED)], "df = df.rename(columns={'EMISSAO': 'EM'})"),
            scripted(join("FROM itens", ISSUED, brought="EMISSAO"), "df = df[df.EMISSAO >= StartDate].assign(EM=1)"),
        ],
        "(window-unused)": ["SELECT * FROM t -- {StartDate}"],
        "window-bounds": [
            f"SELECT date {S} em, sum(v) FROM t WHERE dia >= {S} AND dia < {E}",
            f"SELECT to_date(d, 'YYYYMMDD') em FROM t WHERE d {WINDOW}",
            f"SELECT (hora - interval '3 hours')::date em FROM t WHERE hora {WINDOW}",
            f"WITH p AS (SELECT {S}::date a, {E}::date b) SELECT t.* FROM t, p WHERE em >= a AND em < b",
            then("SELECT * FROM t", f"SELECT * FROM source WHERE EM >= {S} AND EM < {E}"),
            [node("lake", "ExtractLakehouse", TableID=1, Filter=lake)],
        ],
        "window-column-mismatch": [
            f"SELECT p.em FROM p JOIN i ON i.p = p.id WHERE i.em {WINDOW}",
            f"SELECT a AS em FROM t WHERE a {WINDOW} UNION ALL SELECT b FROM u WHERE c {WINDOW}",
            f"SELECT coalesce(pago, venc) em FROM t WHERE venc {WINDOW}",
        ],
        "partial-aggregate": [
            f"SELECT cliente, max(em) em, sum(v) FROM t WHERE em {WINDOW} GROUP BY cliente",
            f"SELECT cliente, min(em) em FROM t WHERE em {WINDOW} GROUP BY cliente",
            f"SELECT em, sum(v) OVER (ORDER BY em) FROM t WHERE em {WINDOW}",
            f"SELECT em, v - lag(v) OVER w FROM t WHERE em {WINDOW} WINDOW w AS (PARTITION BY k ORDER BY em)",
            f"SELECT TOP 100 * FROM t WHERE em {WINDOW}",
            then(f"SELECT * FROM t WHERE em {WINDOW}", "SELECT *, v / sum(v) OVER (PARTITION BY loja) FROM input"),
        ],
        "partial-join": [
            join(f"SELECT * FROM p WHERE em {WINDOW}", f"SELECT * FROM clientes WHERE cadastro {WINDOW}"),
            f"FROM p WHERE em {WINDOW} AND NOT EXISTS (FROM g WHERE g.p = p.id AND g.pago {WINDOW})",
            f"SELECT p.em, g.v FROM p LEFT JOIN g ON g.p = p.id AND g.pago {WINDOW} WHERE p.em {WINDOW}",
        ],
        "format-minutes": ["SELECT '{StartDate:yyyy-mm}'", "SELECT '{StartDate:YYYY-MM-DD}'"],
        "dollar-variable": ["SELECT '${StartDate}'"],
        "unknown-variable": [f"SELECT {S}, '{{Enddate}}'", f"SELECT {S}, '{{op:ADD}}'"],
    }
    assert misjudged(cases, "Temporal") == []


def test_an_incremental_flow():
    cases = {
        "": [
            f"SELECT * FROM t WHERE t.ativo = 1 AND em >= {C} OR em IS NULL",
            f"SELECT alterado AS em FROM t WHERE {C}::timestamp - interval '1 hour' < alterado",
            "SELECT id em FROM t WHERE id >= {LastDataPoint} + 1 AND id <= {LastDataPoint} + 1000",
            f"SELECT greatest(p.a, i.b) em FROM p JOIN i USING (k) WHERE p.a > {C} OR i.b > {C}",
            f"SELECT coalesce(a, b) em FROM t WHERE coalesce(a, b) > {C}",
            f"SELECT nvl(a, b) em FROM t WHERE a > {C} OR a IS NULL",
            f"SELECT dia + hora em FROM t WHERE dia >= cast({C} AS date)",
            f"SELECT now() em, t.* FROM t WHERE alterado > {C}",
            f"SELECT * FROM t WHERE em > {C} OR criado > {C}",
            f"SELECT * FROM t WHERE em > {C} AND dia >= {C}::date",
            f"SELECT id, em FROM t WHERE em > {C} UNION SELECT t.id, t.em FROM t JOIN i USING (id) WHERE i.em > {C}",
            f"SELECT k, sum(v), max(em) em FROM t GROUP BY k HAVING max(em) > {C}",
            f"SELECT k, sum(v), max(em) em FROM t WHERE k IN (SELECT k FROM t WHERE em > {C}) GROUP BY k",
            f"{SUMS} WHERE EXISTS (SELECT 1 FROM t x WHERE x.k = t.k AND x.em > {C}) GROUP BY k",
            f"WITH n AS (SELECT DISTINCT k FROM t WHERE em > {C}) {SUMS} JOIN n USING (k) GROUP BY k",
            f"SELECT dia, sum(v), max(em) em FROM t WHERE dia >= (SELECT min(dia) FROM t WHERE em > {C}) GROUP BY dia",
            f"WITH n AS (SELECT id FROM p WHERE em > {C} UNION SELECT p FROM i WHERE em > {C}) "
            "SELECT p.id, p.em, sum(i.v) FROM p JOIN i ON i.p = p.id JOIN n ON n.id = p.id GROUP BY p.id",
            f"SELECT * FROM t WHERE date(em) >= {C}",
            f"SELECT em::date em FROM t WHERE em >= {C}::date + 1 AND em < current_date",
            f"SELECT em AT TIME ZONE 'UTC' AT TIME ZONE 'America/Belem' em FROM t WHERE em > {C}",
            f"SELECT k, max(em) em FROM t WHERE em > {C} GROUP BY k",
            f"SELECT em, sum(v) FROM t WHERE em > {C} GROUP BY em",
            f"SELECT dia::date em, sum(v) FROM t WHERE dia >= {C}::date GROUP BY 1",
            f"SELECT max(em) em, sum(v) FROM t WHERE em >= date_trunc('month', {C}::date) GROUP BY year(em), month(em)",
            f"SELECT p.id, max(p.em) em, sum(i.v), count(*) FROM p JOIN i ON i.p = p.id WHERE p.em > {C} GROUP BY p.id",
            f"SELECT pedido_id, max(em) em, sum(v) FROM pedidos JOIN itens USING (pedido_id) WHERE em > {C} GROUP BY 1",
            f"SELECT p.*, s.v FROM p LEFT JOIN (SELECT k, sum(v) v FROM i GROUP BY k) s USING (k) WHERE p.em > {C}",
            f"SELECT p.*, x.v FROM p OUTER APPLY (SELECT TOP 1 v FROM i WHERE i.p = p.id) x WHERE p.em > {C}",
            f"SELECT DISTINCT ON (k) * FROM t WHERE em > {C} ORDER BY k, em DESC",
            then(CHANGED, "SELECT * FROM input QUALIFY row_number() OVER (PARTITION BY id ORDER BY em DESC) = 1"),
            join(CHANGED, "SELECT * FROM clientes"),
            join("SELECT * FROM itens", CHANGED, "INNER", "EM"),
            join(CHANGED, f"SELECT * FROM itens WHERE k IN (SELECT k FROM t WHERE em > {C})"),
            [
                source(f"SELECT * FROM t WHERE a > {C}"),
                node("code", "PythonProcessor", "source", Script="df = df.rename(columns={'A': 'EM'})"),
            ],
        ],
        "(cursor-unused)": ["SELECT * FROM t"],
        "cursor-column-mismatch": [
            f"SELECT * FROM t WHERE criado >= {C}",
            f"SELECT p.em FROM p JOIN i USING (k) WHERE i.em > {C}",
            f"SELECT greatest(a, b) em FROM t WHERE a > {C}",
            f"SELECT coalesce(a, b) em FROM t WHERE a > {C}",
            f"SELECT * FROM t WHERE em > {C} AND criado > {C}",
            f"SELECT * FROM t WHERE em < {C}",
            f"SELECT * FROM t WHERE {C} >= em",
            f"SELECT * FROM t WHERE em = {C}",
            f"SELECT * FROM t WHERE trunc(em) >= {C}",
            f"SELECT * FROM t WHERE em >= {C}::date + 1",
            [
                node("vars", "PythonConfigurator", Script="variables = {'UF': 'SP', 'DESDE': LastDataPoint}"),
                source("SELECT * FROM t WHERE uf = '{UF}' AND criado > '{DESDE}'"),
            ],
            "SELECT * FROM t WHERE em > '{LastDataPoint:yyyy-MM-dd hh:mm:ss}'",
            "SELECT * FROM t WHERE to_char(em, 'DD/MM/YYYY') >= '{LastDataPoint:dd/MM/yyyy}'",
            f"SELECT em + interval '3 hours' em FROM t WHERE em > {C}",
            f"SELECT em AT TIME ZONE 'America/Belem' AT TIME ZONE 'UTC' em FROM t WHERE em > {C}",
            then(f"SELECT * FROM t WHERE criado > {C}", "SELECT id, alterado AS em FROM input"),
        ],
        "partial-aggregate": [
            then(CHANGED, "SELECT 1 ID, sum(V) V, max(EM) EM FROM input HAVING count(*) > 0"),
            f"SELECT id, count(*), max(em) em FROM t WHERE em > {C} GROUP BY id",
            f"SELECT k, min(em) primeiro, max(em) em FROM t WHERE em > {C} GROUP BY k",
            f"SELECT em::date dia, sum(v), max(em) em FROM t WHERE em > {C} GROUP BY 1",
            f"SELECT c.id, sum(p.v), max(p.em) em FROM c JOIN p ON p.c = c.id WHERE p.em > {C} GROUP BY c.id",
            f"SELECT c.id, count(*), max(p.em) em FROM c JOIN p ON p.c = c.id WHERE p.em > {C} GROUP BY c.id",
            f"SELECT p.loja, sum(i.v), max(p.em) em FROM p JOIN i ON i.p = p.id WHERE p.em > {C} GROUP BY p.loja",
            f"SELECT loja, sum(v), max(em) em FROM t WHERE id IN (SELECT id FROM t WHERE em > {C}) GROUP BY loja",
            f"SELECT DISTINCT ON (k) * FROM t WHERE em > {C} ORDER BY k, em",
            f"SELECT *, row_number() OVER (PARTITION BY k ORDER BY em) n FROM t WHERE em > {C}",
            f"{CHANGED} LIMIT 100",
            f"SELECT loja_id, sum(v), max(em) em FROM t WHERE id IN (SELECT id FROM t WHERE em > {C}) GROUP BY 1",
            f"SELECT month(d), sum(v), max(em) em FROM t WHERE d IN (SELECT d FROM t WHERE em > {C}) GROUP BY 1",
            f"SELECT DISTINCT ON (k) *, alterado em FROM t WHERE alterado > {C} ORDER BY k, data DESC",
            scripted([source(CHANGED)], "df = df.groupby('K', as_index=False).agg(V=('V', 'sum'), EM=('EM', 'max'))"),
        ],
        "partial-join": [
            join(CHANGED, f"SELECT * FROM clientes WHERE em > {C}"),
            join(CHANGED, f"SELECT * FROM clientes WHERE em > {C}", "INNER"),
            join("SELECT * FROM itens", CHANGED, "LEFT", "EM"),
            [
                source(CHANGED, "a"),
                source(f"SELECT * FROM clientes WHERE em > {C}", "b"),
                node("both", "SQLProcessor", "a", "b", SQL="SELECT a.*, b.nome FROM a LEFT JOIN b USING (k)"),
            ],
        ],
    }
    assert misjudged(cases, "Incremental", key=["ID"]) == []


def test_a_key_query_against_the_flows():
    active = f"SELECT * FROM t WHERE t.ativo = 1 AND em >= {C}"
    joined = f"SELECT t.* FROM t JOIN u ON u.id = t.u LEFT JOIN w ON w.id = t.id AND w.ativo = 1 WHERE em > {C}"
    union = f"{CHANGED} UNION ALL SELECT * FROM u WHERE em > {C}"
    cases = {
        "": [
            (CHANGED, "SELECT id FROM erp.t WITH (NOLOCK) WHERE 1 = 1 AND id IS NOT NULL ORDER BY id NULLS FIRST"),
            (CHANGED, "SELECT t.id FROM t LEFT JOIN u ON u.id = t.u AND u.ativo = 1"),
            (f"{CHANGED} OR em IS NULL", "SELECT DISTINCT id FROM t"),
            (active, "select id from t where (1=ATIVO)"),
            (
                f"{CHANGED} AND NOT apagado AND uf != 'SP'",
                "SELECT id FROM t WHERE uf NOT IN ('SP') AND apagado = false",
            ),
            (f"{CHANGED} AND {{FILTRO}}", "SELECT id FROM t WHERE filial IN (2, 1)"),
            (joined, "SELECT t.id FROM t, u WHERE t.u = u.id"),
            (joined, "SELECT id FROM t"),
            (scripted([source(CHANGED)], "df = df.rename(columns={'COD': 'ID'})"), "SELECT cod id FROM t"),
            (joined, "SELECT id FROM t WHERE u IN (SELECT id FROM u)"),
            (joined, "SELECT id FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.id = t.u)"),
            (f"{CHANGED} AND u IN (SELECT id FROM u WHERE a)", "SELECT t.id FROM t JOIN u ON u.id = t.u WHERE u.a"),
            (f"{CHANGED} AND d_e_l_e_t_ = ' '", "SELECT id FROM t WHERE d_e_l_e_t_ = ''"),
            (f"{CHANGED} AND nvl(c, 'N') = 'N'", "SELECT id FROM t WHERE c IS NULL OR c = 'N'"),
            (f"{CHANGED} AND c <> 'C' AND c <> 'X'", "SELECT id FROM t WHERE c NOT IN ('C', 'X')"),
            (f"{CHANGED} AND f = ANY(ARRAY[1, 2])", "SELECT id FROM t WHERE f IN (1, 2)"),
            (f"{CHANGED} AND d >= '2020-01-01'", "SELECT id FROM t WHERE extract(year FROM d) >= 2020"),
            (union, "SELECT id FROM u UNION SELECT id FROM t"),
            (f"SELECT * FROM vw_pedido WHERE em > {C}", "SELECT id FROM pedidos"),
            (then(CHANGED, "SELECT * FROM input WHERE V > 0"), "SELECT id FROM t WHERE v > 0"),
        ],
        "(sweep-wider)": [
            (active, "SELECT id FROM t"),
            (active, "SELECT id FROM t WHERE ativo IN (1, 2)"),
            (active, "SELECT id FROM t WHERE ativo IS DISTINCT FROM 0"),
            (f"{CHANGED} AND v > 10", "SELECT id FROM t WHERE v >= 5"),
            (f"{CHANGED} AND d_e_l_e_t_ = ' '", "SELECT id FROM t WHERE d_e_l_e_t_ <> '*'"),
        ],
        "deleted-rows": [(f"{CHANGED} AND d_e_l_e_t_ = ' '", "SELECT id FROM t")],
        "sweep-filtered": [
            (active, "SELECT id FROM t WHERE ativo = 1 AND dia > now() - 30"),
            (f"{CHANGED} AND v > 10", "SELECT id FROM t WHERE v > 20"),
            (f"{CHANGED} AND (v > 10 OR a)", "SELECT id FROM t WHERE v > 10"),
            (CHANGED, f"SELECT id FROM t WHERE em > {C}"),
            (CHANGED, "SELECT id FROM t WHERE em IS NOT NULL"),
            (CHANGED, "SELECT id FROM (SELECT * FROM t WHERE v > 10) x"),
            (CHANGED, "SELECT id FROM t GROUP BY id HAVING sum(v) > 0"),
            (CHANGED, "SELECT id FROM t EXCEPT SELECT id FROM u"),
            (CHANGED, "SELECT id FROM t JOIN u USING (id)"),
            (CHANGED, "SELECT id FROM t_ativos"),
            (joined, "SELECT id FROM t WHERE ativo = 1"),
            (joined, "SELECT t.id FROM t JOIN w ON w.id = t.id"),
            (union, "SELECT id FROM t"),
            (joined, "SELECT id FROM t WHERE u IN (SELECT id FROM u WHERE a)"),
            (joined, "SELECT id FROM u"),
            (CHANGED, "SELECT cliente id FROM t"),
            (CHANGED, "SELECT id FROM t TABLESAMPLE system (10)"),
            (f"{CHANGED} AND nvl(c, 'N') = 'N'", "SELECT id FROM t WHERE c = 'N'"),
            *((CHANGED, f"SELECT id FROM t {limit}") for limit in ("LIMIT 10", "FETCH FIRST 10 ROWS ONLY", "ROWS 9")),
            *((CHANGED, f"SELECT {limit} id FROM t") for limit in ("TOP 10", "FIRST 10", "TOP (10)")),
        ],
    }
    own = [{"key": "FILTRO", "value": "filial in (1, 2)"}]
    wrong = [
        misjudged(
            {code: [flow]},
            "Incremental",
            key=["ID"],
            key_sweep={"sql": keys, "credentialId": 1},
            development_variables=own,
        )
        and (flow, keys)
        for code, pairs in cases.items()
        for flow, keys in pairs
    ]
    assert list(filter(None, wrong)) == []


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("SELECT * FROM t WHERE to_char(em, 'YYYYMM') = '{StartDate:yyyyMM}'", "window-bounds"),
        (f"SELECT min(em) em, sum(v) FROM t WHERE em {WINDOW} GROUP BY year(em), month(em)", "partial-aggregate"),
    ],
)
def test_a_flow_for_whole_months_is_stopped_only_in_other_windows(sql, code):
    resources = resources_with(sql, "Temporal", "EM")
    assert run_findings(resources, FLOW, Window(first=date(2026, 2, 1), last=date(2026, 2, 28))) == []
    assert [each.code for each in run_findings(resources, FLOW, DAYS)] == [code]
    schedule = {"nome": "s", "triggers": [], "flows": [{"flow_etl_id": 1, "context": "Temporal:Days:3"}]}
    assert code in [each.code for each in lint(ResourceSet(resources.bodies | {Ref("schedule", 1): schedule}), [FLOW])]


@pytest.mark.parametrize(("zone", "codes"), [("America/Sao_Paulo", []), ("UTC", ["window-bounds"])])
def test_a_window_is_cut_in_the_tenants_zone(zone, codes):
    resources = resources_with(f"SELECT * FROM t WHERE (em AT TIME ZONE '{zone}')::date {WINDOW}", "Temporal", "EM")
    assert [each.code for each in run_findings(resources, FLOW, DAYS, ZoneInfo("America/Belem"))] == codes


def test_a_message_gives_the_bound_and_a_row_that_it_loses():
    resources = resources_with(f"SELECT * FROM t\nWHERE em >= {S} AND em < {E}", "Temporal", "EM")
    [finding] = run_findings(resources, FLOW, DAYS)
    assert finding.message.startswith(
        f"em < {E} leaves out rows of the window: a run for {DAYS} would lose one dated 2026-10-04 12:00"
    )
    assert finding.within == (1, 30)


@pytest.mark.parametrize(
    ("column", "mode", "codes"),
    [
        ("DATA_VENCIMENTO", None, ["window-column-moves"]),
        ("DATA_VENCIMENTO", "upsert", []),
        ("DATA_INTERVENCAO", None, []),
        ("EXCHANGE_DATE", None, []),
    ],
)
def test_a_window_column_that_moves(column, mode, codes):
    findings = found(f"SELECT * FROM t WHERE {column} {WINDOW}", "Temporal", column, key=["ID"], write_mode=mode)
    assert [each.code for each in findings] == codes


def test_reconcile_has_no_effect_on_a_total_flow():
    assert [each.code for each in found("SELECT 1", "Total", reconcile="1d")] == ["option-unused"]


def test_a_query_that_is_cut_anywhere_is_still_read():
    sql = f"""WITH p(a) AS (SELECT {S}::date + interval '1' day) SELECT DISTINCT ON (k) TOP 3 t.* EXCLUDE (x), em,
        CASE WHEN a THEN max(b) FILTER (WHERE c) OVER (PARTITION BY d ORDER BY e DESC) END x, convert(char(8), y, 112)
        FROM t LEFT JOIN (u JOIN v USING (k)) ON NOT z, p WHERE em NOT {WINDOW} AND k IN (SELECT 1 LIMIT 1) {{X}}
        GROUP BY 1 UNION ALL SELECT extract(year FROM em AT TIME ZONE 'UTC') ORDER BY 1"""
    words = sql.replace("(", " ( ").replace(")", " ) ").split()
    for at in range(len(words)):
        for cut in (words[:at], words[:at] + words[at + 1 :]):
            assert {each.severity for each in found(" ".join(["SELECT", *cut][at > 0 :]), "Temporal")} <= {"warning"}


def test_a_warning_points_into_the_sql_and_says_that_it_is_a_doubt(offline):
    offline.table()
    path = offline.flow("HERE")
    offline.edit("flow", "HERE", "|\n        SELECT 1 AS id,\n          '{StartDate:yyyy-mm}' AS month")
    [issue] = offline.issues()
    assert path.read_text().splitlines()[issue["line"] - 1][issue["column"] - 1 :].startswith("{StartDate")
    assert (issue["severity"], issue["doubt"]) == ("warning", True)
