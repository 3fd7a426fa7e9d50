"""What the engine does with the variables that a Configurator sets."""

from datetime import date

import pytest

from tests.support.project import counts, node, warned
from tests.support.source import Database

DAYS = (
    "CREATE TABLE t AS SELECT i::int id, timestamp '2026-08-01 10:00' + to_days(i::int - 1) ts FROM range(1, 11) r(i)"
)
WINDOWED = "SELECT * FROM t WHERE ts BETWEEN '{StartDate}' AND '{EndDate}'"
CHANGES = "SELECT * FROM t WHERE ts > '{LastDataPoint}'"
IN_UTC = "'{StartDate:yyyy-MM-ddTHH:mm:ssZ}' AND '{EndDate:yyyy-MM-ddTHH:mm:ss.ffffffZ}'"
STEP_BACK = "import datetime\nvariables['LastDataPoint'] = LastDataPoint - datetime.timedelta(days=2)"


def configurator(script, *inputs, id="cfg"):
    return node(id, "PythonConfigurator", *inputs, Script=script)


def after(query, *inputs):
    return {**query, "inputs": list(inputs)}


def test_those_without_rows_run_first_in_file_order_and_reach_every_node(offline):
    offline.ready(
        [
            configurator("variables = {'A': A + ' third'}", "b", id="a"),
            configurator("variables = {'A': A + ' second'}", id="b"),
            offline.query("SELECT '{A}' a"),
            configurator("variables = {'A': A + ' fourth'}", id="c"),
            node("sql", "SQLProcessor", "a", "source", SQL="FROM input"),
        ]
    )
    assert offline.issues() == []
    offline.run(None, "--var", "A=first")
    assert offline.rows("A") == [("first second third fourth",)]


def test_one_with_an_input_reaches_only_the_nodes_after_it(offline):
    offline.ready(
        [
            offline.query("SELECT unnest(['Sul', 'Pau d''Arco']) loja, '{Lojas}' antes", "lojas"),
            configurator("variables = {'Lojas': list(df['LOJA'])}", "lojas"),
            after(offline.query("FROM unnest(['Sul', 'Norte', 'Pau d''Arco']) t(n) WHERE n IN ({Lojas})"), "cfg"),
            node("sql", "SQLProcessor", "source", "cfg", SQL="SELECT n, antes FROM source JOIN cfg ON n = loja"),
        ]
    )
    assert [issue["code"] for issue in offline.issues()] == list(warned(offline.run(code=9))) == ["unknown-variable"]
    offline.run(None, "--accept", "unknown-variable")
    assert offline.rows("N", "ANTES") == [("Pau d'Arco", "{Lojas}"), ("Sul", "{Lojas}")]


def test_the_sink_uses_the_window_that_was_set_in_whole_days(offline):
    offline.duck(DAYS)
    script = "import datetime\nvariables['StartDate'] = StartDate - datetime.timedelta(hours=36)"
    offline.ready([configurator(script), offline.query(WINDOWED)], "Temporal", "TS")
    offline.run("Total")
    offline.duck("DELETE FROM t WHERE id IN (2, 3)")
    record = offline.run("Temporal:Range:2026-08-05..2026-08-06")
    assert (counts(record), record["status"]) == ((3, 0, 4), "succeeded")
    assert offline.ids() == [1, 2, *range(4, 11)]


def test_a_total_run_that_was_cut_short_stops_for_what_it_removes(offline):
    offline.duck(DAYS)
    offline.ready(WINDOWED, "Temporal", "TS")
    offline.run("Total")
    offline.ready([configurator("variables['StartDate'] = '2026-08-04'"), offline.query(WINDOWED)], "Temporal", "TS")
    assert (
        "2026-08-04..2100-01-01; stored rows outside it: 3," in warned(offline.run("Total", code=9))["window-narrowed"]
    )


@pytest.mark.parametrize("type", ["timestamp", "timestamptz", "date"])
def test_a_cursor_that_is_stepped_back_is_still_empty_at_first(offline, type):
    offline.duck(f"{DAYS}; INSERT INTO t VALUES (0, '1899-12-30'); ALTER TABLE t ALTER ts TYPE {type}")
    offline.ready([configurator(STEP_BACK), offline.query(CHANGES)], "Incremental", "TS", key=["ID"])
    assert offline.run()["rowsIn"] == 11
    record = offline.run()
    assert (record["rowsIn"], record["status"]) == (3, "succeeded")


@pytest.mark.parametrize("made", ["", ".date()", ".strftime('%Y%m%d')"])
def test_a_cursor_under_another_name_is_empty_at_first_too(offline, made):
    offline.duck(f"{DAYS}; INSERT INTO t VALUES (0, '1899-12-30')")
    script = f"import datetime\nvariables['Corte'] = (LastDataPoint - datetime.timedelta(days=1)){made}"
    sql = "FROM t WHERE " + ("strftime(ts, '%Y%m%d')" if "%" in made else "ts") + " >= '{Corte}'"
    offline.ready([configurator(script), offline.query(sql)], "Incremental", "TS", key=["ID"])
    assert [(record["rowsIn"], warned(record)) for record in (offline.run(), offline.run())] == [(11, {}), (2, {})]


def test_a_script_that_builds_or_filters_on_the_stand_in_stops_the_run(offline):
    offline.duck(f"{DAYS}; INSERT INTO t VALUES (0, '1899-12-30')")
    builds = [configurator("variables['Q'] = f\"FROM t WHERE ts > '{LastDataPoint}'\""), offline.query("{Q}")]
    filters = [
        offline.query("FROM t"),
        node("py", "PythonProcessor", "source", Script="df = df[df.TS > LastDataPoint]"),
    ]
    for nodes in (builds, filters):
        offline.ready(nodes, "Incremental", "TS", key=["ID"])
        assert list(warned(offline.run("Total", code=9))) == ["cursor-stand-in"]


def test_a_numeric_cursor_is_stepped_back_once_lookback_tells_its_type(offline):
    offline.duck(DAYS)
    nodes = [configurator("variables['Desde'] = LastDataPoint - 2"), offline.query("FROM t WHERE id > {Desde}")]
    offline.ready(nodes, "Incremental", "ID", key=["ID"])
    assert "With a count as lookback" in offline.run(code=9)["message"]
    offline.ready(nodes, "Incremental", "ID", key=["ID"], lookback=1)
    assert [(record["rowsIn"], warned(record)) for record in (offline.run(), offline.run())] == [(10, {}), (3, {})]


def test_bounds_that_lose_the_windows_last_hours_stop_the_run(offline):
    offline.duck(DAYS)
    copied = offline.query("FROM t WHERE ts >= '{StartDate}' AND ts < '{Fim}'")
    for nodes, code in [
        ([configurator("variables['Fim'] = EndDate.date()"), copied], "window-end"),
        ("SELECT ts::timestamptz ts FROM t WHERE epoch(ts::timestamptz) <= {EndDate:unix}", "window-zone"),
        (f"FROM t WHERE ts BETWEEN {IN_UTC}", "window-zone"),
    ]:
        offline.ready(nodes, "Temporal", "TS")
        assert code in warned(offline.run("Temporal:Month:8-2026", code=9))


def test_a_last_day_that_a_configurator_copies_is_covered_whole(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 id, timestamp '2026-08-31 22:00' ts UNION SELECT 2, date '2026-09-01'")
    script = "variables['Filtro'] = f\"ts BETWEEN '{StartDate:%Y-%m-%d}' AND '{EndDate:%Y-%m-%d}'\""
    offline.ready([configurator(script), offline.query("FROM t WHERE {Filtro}")], "Temporal", "TS")
    for window in ("Month:8-2026", "Range:2026-08-31..2026-08-31"):
        assert (offline.run(f"Temporal:{window}")["rowsIn"], offline.ids()) == (1, [1])


def test_bounds_in_utc_cover_the_tenants_days(offline):
    hours = "timestamptz '2026-07-31 22:00-03', '2026-08-01 01:00-03', '2026-08-31 22:00-03', '2026-09-01 01:00-03'"
    offline.duck(f"CREATE TABLE t AS FROM unnest([{hours}]) WITH ORDINALITY t(ts, id)")
    script = configurator("variables = {'De': StartDate, 'Ate': EndDate}")
    own = IN_UTC.replace("StartDate", "De").replace("EndDate", "Ate")
    for nodes in (f"FROM t WHERE ts BETWEEN {IN_UTC}", [script, offline.query(f"FROM t WHERE ts BETWEEN {own}")]):
        offline.ready(nodes, "Temporal", "TS", reconcile="off", accept_warnings=["definition-changed"])
        assert (offline.run("Temporal:Month:8-2026")["rowsIn"], offline.ids()) == (2, [2, 3])


def test_a_cursor_that_is_moved_ahead_stops_all_but_a_total_run(offline):
    offline.duck(DAYS)
    nodes = [configurator("variables['LastDataPoint'] = '2026-09-01'"), offline.query(CHANGES)]
    offline.ready(nodes, "Incremental", "TS", key=["ID"])
    assert offline.run("Total")["rowsIn"] == 10
    assert "from 2026-08-10 10:00:00 to 2026-09-01" in warned(offline.run(code=9))["cursor-skipped"]


def test_values_that_a_script_computes_are_no_change_of_definition(offline):
    offline.duck(DAYS)
    script = "import pathlib, datetime as d\n"
    script += "variables = {'Now': max(d.datetime.now(), LastDataPoint), 'Ids': pathlib.Path('ids').read_text()}"
    sql = CHANGES + " AND ts < '{Now}' AND id IN ({Ids})"
    offline.ready([configurator(script), offline.query(sql)], "Incremental", "TS", key=["ID"])
    (offline.root / "ids").write_text("9, 20000005")
    offline.run()
    assert warned(offline.run()) == {}
    (offline.root / "ids").write_text("9, 20000001")
    assert warned(offline.run()) == {}


def test_the_key_query_sees_them_too(offline):
    offline.duck(DAYS)
    sweep = {"sql": "SELECT id FROM t WHERE id < {Most}", "credentialId": 1}
    nodes = [configurator("variables['Most'] = 4"), offline.query(CHANGES + " AND id < {Most}")]
    offline.ready(nodes, "Incremental", "TS", key=["ID"], key_sweep=sweep)
    offline.run()
    offline.duck("DELETE FROM t WHERE id = 2")
    offline.run("KeySweep")
    assert offline.ids() == [1, 3]


@pytest.mark.parametrize(
    ("script", "inputs", "words"),
    [
        ("variables['EndDate'] = StartDate", ["source"], "with an input cannot set EndDate"),
        ("variables['StartDate'] = '05/08/2026'", [], "StartDate was set to '05/08/2026'"),
        ("variables['EndDate'] = '1900-01-01'", [], "ends before it starts"),
        ("variables['Ids'] = []", [], "the list Ids is empty"),
    ],
)
def test_what_cannot_be_set_fails_the_run(offline, script, inputs, words):
    last = node("sql", "SQLProcessor", "cfg", *([] if inputs else ["source"]), SQL="FROM input WHERE 1 IN ({Ids})")
    offline.ready([offline.query("SELECT 1 id"), configurator(script, *inputs), last])
    assert words in offline.run(code=9)["message"]


def test_a_preview_shows_the_variables(offline):
    offline.ready([configurator("variables = {'Dia': EndDate.date(), 'Ids': [1, 2]}"), offline.query("SELECT 1")])
    rows = offline("flow", "preview-node", "flow:1", "--node", "cfg")["rows"]
    assert rows == [{"NAME": "Dia", "VALUE": str(date(2100, 1, 1))}, {"NAME": "Ids", "VALUE": "1, 2"}]


def url(database, password=""):
    config = database.config
    return f"postgres://postgres{password}@{config['hostname']}:{config['port']}/{config['database']}"


def from_variable(sql, **options):
    return node("source", "ExtractPostgreSQL", Credential="var-BANCOS", SQL=sql, **options)


def test_one_node_reads_several_databases(project, erp, postgres_port):
    with Database(postgres_port) as other:
        erp("CREATE TABLE t AS SELECT 1 id, 1.5::numeric(3, 1) v")
        other("CREATE TABLE t AS SELECT 7::bigint id, 2.25::numeric(4, 2) v")
        script = f"variables['BANCOS'] = ['erp', {url(other, ':s3/gr@edo')!r}]"
        reader = from_variable("SELECT * FROM t WHERE id > {LastDataPoint}", CredentialColumn="origem")
        project.ready([configurator(script), reader], "Incremental", "ID", key=["ORIGEM", "ID"])
        assert warned(project.run()) == {}
        shown = url(other).replace("postgres://postgres@", "postgresql://")
        assert [(id, str(v), name) for id, v, name in project.rows("ID", "V", "ORIGEM")] == [
            (1, "1.50", "erp"),
            (7, "2.25", shown),
        ]
        erp("INSERT INTO t VALUES (2, 0)")
        assert (warned(project.run()), project.ids()) == ({}, [1, 2, 7])
        other("ALTER TABLE t RENAME v TO valor")
        assert f"{shown}: its columns differ from those of erp: V, VALOR" in project.run(code=9)["message"]
        other("DROP TABLE t")
        assert shown in project.run(code=9)["message"]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("erpp", "Did you mean erp?"),
        ("erp, erp", "each once"),
        ("", "the number of credentials in BANCOS is 0"),
        ("Host=x;Password=s3gredo", "neither a credential's key nor a connection URL"),
        ("mysql://u:s3gredo@127.0.0.1/d", "is of type mysql"),
        ("postgresql://u:s3gredo@127.0.0.1/d?sslmod=require", "a setting that is not known: sslmod"),
        ("postgresql://nobody:s3gredo@127.0.0.1:{port}/d", "nobody"),
    ],
)
def test_a_credential_from_a_variable_fails_without_its_password(project, postgres_port, value, words):
    project.ready([from_variable("SELECT 1")])
    assert [issue["code"] for issue in project.issues()] == ["unknown-variable"]
    record = project.run(None, "--var", "BANCOS=" + value.format(port=postgres_port), code=9)
    assert words in record["message"]
    assert "s3gredo" not in str(project("flow", "logs", "flow:1", "--job", record["jobId"])) + project.errors


def test_a_credential_that_only_a_variable_names_must_be_pushed_too(project):
    project.ready([from_variable("SELECT 1 id")])
    project.edit("credential", "erp_", "other_")
    project.run(None, "--var", "BANCOS=erp", code=9)
    assert "differs from what was pushed: credentials/" in project.errors


def test_a_sweep_of_one_database_is_refused_for_a_flow_of_several(offline):
    offline.duck(DAYS)
    offline.save("credential", 2, key="outra", type="duckdb", config={"database": "erp.duckdb"})
    reader = node("source", "ExtractDuckDB", Credential="var-BANCOS", SQL=CHANGES)
    load = {"key": ["ID"], "lookback": "1d", "key_sweep": {"sql": "SELECT id FROM t", "credentialId": 1}}
    offline.ready([reader], "Incremental", "TS", **load)
    offline.run(None, "--var", "BANCOS=erp")
    offline.run("KeySweep", "--var", "BANCOS=erp")
    assert "several databases" in offline.run("KeySweep", "--var", "BANCOS=erp,outra", code=9)["message"]
    other = node("b", "ExtractDuckDB", Credential="outra", SQL=CHANGES)
    offline.ready([offline.query(CHANGES), other, node("all", "Union", "source", "b")], "Incremental", "TS", **load)
    assert [issue["code"] for issue in offline.issues()] == ["sweep-filtered"]
