import pytest

from tests.support.project import node

WINDOW = "BETWEEN '{StartDate}' AND '{EndDate}'"
SINCE = "SELECT * FROM t WHERE t.ativo = 1 AND ts >= '{LastDataPoint}'"


def codes(project):
    return {issue["code"] for issue in project.issues()} - {"incomplete"}


@pytest.mark.parametrize("kind", ["ExtractDuckDB", "ExtractUnknownDialect"])
@pytest.mark.parametrize(
    ("sql", "code"),
    [
        (f"SELECT * FROM t WHERE t.dia {WINDOW}", None),
        (f"SELECT cast(p.emissao AS date) dia FROM p WHERE p.emissao::date {WINDOW}", None),
        (f"WITH x AS (SELECT emissao AS e FROM t WHERE emissao {WINDOW}) SELECT e AS dia FROM x", None),
        (f"SELECT a AS dia FROM t WHERE a {WINDOW} UNION ALL SELECT b FROM u WHERE b {WINDOW}", None),
        (f"SELECT * FROM t WHERE venda <= '{{EndDate}}' AND dia {WINDOW}", None),
        (f"SELECT '{{1,2}}', '{{ENV_X}}', '{{StartDate:dd/MM HH:mm}}', ((( !! FROM t WHERE dia {WINDOW}", None),
        ("SELECT * FROM t -- {StartDate}", "window-unused"),
        (f"SELECT * FROM t WHERE pago {WINDOW}", "window-column-mismatch"),
        ("SELECT * FROM t WHERE pago >= '{StartDate}' AND pago < date '{EndDate}' + 1", "window-column-mismatch"),
        (f"SELECT * FROM t WHERE dia {WINDOW} OR (pago {WINDOW})", "window-column-mismatch"),
        ("SELECT '{StartDate:yyyy-mm}'", "format-minutes"),
        ("SELECT '{StartDate:YYYY-MM-DD}'", "format-minutes"),
        ("SELECT '${StartDate}'", "dollar-variable"),
        ("SELECT '{StartDate}', '{Enddate}'", "unknown-variable"),
    ],
)
def test_a_temporal_flow(offline, kind, sql, code):
    offline.table()
    offline.flow([node("source", kind, Credential="erp", SQL=sql)], "Temporal", "DIA")
    assert codes(offline) == {code} - {None}


@pytest.mark.parametrize(("mode", "found"), [(None, {"window-column-moves"}), ("upsert", set())])
def test_a_window_column_that_moves(offline, mode, found):
    offline.table("ID")
    offline.flow(f"SELECT * FROM t WHERE data_vencimento {WINDOW}", "Temporal", "DATA_VENCIMENTO", write_mode=mode)
    assert codes(offline) == found


@pytest.mark.parametrize(
    ("sql", "settings", "code"),
    [
        (SINCE, {}, None),
        ("SELECT * FROM t", {}, "cursor-unused"),
        (SINCE.replace(">=", ">"), {}, "no-lookback"),
        (SINCE.replace(">=", ">"), {"lookback": "5m"}, None),
        (SINCE.replace(">=", ">") + "::timestamp - interval '1 hour'", {}, None),
        (SINCE, {"keys": "SELECT id FROM t ORDER BY id NULLS FIRST"}, None),
        (SINCE, {"keys": "select id from t where (1=ATIVO)"}, None),
        (SINCE, {"keys": "SELECT id FROM t WHERE ativo = 1 AND dia > now() - 30"}, "sweep-filtered"),
        (SINCE, {"keys": "SELECT id FROM t LIMIT 10"}, "sweep-filtered"),
        (SINCE, {"keys": "SELECT TOP 10 id FROM t"}, "sweep-filtered"),
        (SINCE, {"keys": "SELECT FIRST 10 id FROM t"}, "sweep-filtered"),
        (SINCE, {"keys": "SELECT id FROM t FETCH FIRST 10 ROWS ONLY"}, "sweep-filtered"),
    ],
)
def test_an_incremental_flow(offline, sql, settings, code):
    offline.table("ID")
    sweep = {"sql": settings["keys"], "credentialId": 1} if "keys" in settings else None
    offline.flow(sql, "Incremental", "TS", lookback=settings.get("lookback"), key_sweep=sweep)
    assert codes(offline) == {code} - {None}


@pytest.mark.parametrize("column", ["DATA_INTERVENCAO", "EXCHANGE_DATE"])
def test_a_name_that_only_sounds_alike(offline, column):
    offline.table()
    offline.flow(f"SELECT * FROM t WHERE {column} {WINDOW}", "Temporal", column)
    assert codes(offline) == set()


def test_an_outer_joins_condition_is_no_filter_of_the_flows(offline):
    offline.table("ID")
    sweep = {"sql": "SELECT id FROM t WHERE ativo = 1", "credentialId": 1}
    sql = "SELECT t.* FROM t LEFT JOIN u ON u.id = t.id AND u.ativo = 1 WHERE ts >= {LastDataPoint}"
    offline.flow(sql, "Incremental", "TS", key_sweep=sweep)
    assert codes(offline) == {"sweep-filtered"}


def test_a_warning_points_into_the_sql_and_leaves_the_run_green(offline):
    offline.table()
    path = offline.flow("HERE")
    offline.edit("flow", "HERE", "|\n        SELECT 1 AS id,\n          '{StartDate:yyyy-mm}' AS month")
    [issue] = offline.issues()
    assert path.read_text().splitlines()[issue["line"] - 1][issue["column"] - 1 :].startswith("{StartDate")
    assert offline.run(None, "--push")["status"] == "succeeded"
