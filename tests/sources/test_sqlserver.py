"""SQL Server: its driver on a stand-in, and on the scratch database in TEST_SQLSERVER, a JSON config and password."""

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import mssql_python
import pyarrow as pa
import pytest

from comporta.api.runs import Watch
from comporta.sources.sqlserver.source import SOURCE
from comporta.testing import TABLE, SourceSuite, Specimen
from tests.sources.fakes.server import PASSWORD, closed_port, committing, forget_names, logged, real_server, refusal
from tests.sources.fakes.sqlserver import SqlServer
from tests.sources.fakes.tds.types import Refusal
from tests.sources.trials import doubted

WIDE = "1234567890123456789012345678.0123456789"
GUID = "58185E0D-3A91-44D8-BC46-7107217E0A6D"
SLOW = "SELECT max(checksum(a.name, b.name, c.name)) AS id FROM sys.all_columns a, sys.all_columns b, sys.all_columns c"
SPECIMEN = Specimen(
    "sqlserver",
    {},
    print,
    PASSWORD,
    types={"timestamp": "DATETIME2(7)", "instant": "DATETIMEOFFSET(6)"},
    values=[
        ("DECIMAL(38, 10)", f"'{WIDE}'", "decimal(38,10)", Decimal(WIDE)),
        ("MONEY", "'922337203685477.5807'", "decimal(19,4)", Decimal("922337203685477.5807")),
        ("BIGINT", "9007199254740993", "long", 9007199254740993),
        ("TINYINT", "255", "short", 255),
        ("SMALLINT", "-32768", "short", -32768),
        ("INT", "-2147483648", "integer", -(2**31)),
        ("REAL", "1.5", "float", 1.5),
        ("FLOAT", "0.30000000000000004e0", "double", 0.1 + 0.2),
        ("NUMERIC(5, 0)", "-99999", "decimal(5,0)", Decimal(-99999)),
        ("SMALLMONEY", "'-214748.3648'", "decimal(10,4)", Decimal("-214748.3648")),
        ("BIT", "1", "boolean", True),
        ("CHAR(4)", "'é'", "string", "é   "),
        ("VARCHAR(3)", "'€ÇÃ'", "string", "€ÇÃ"),
        ("VARCHAR(MAX)", f"'{'ç' * 7000}'", "string", "ç" * 7000),
        ("VARCHAR(4)", "N'Ã\x81\x9d?'", "string", "Ã\x81\x9d?"),
        ("VARCHAR(2) COLLATE Cyrillic_General_CI_AS", "N'жЃ'", "string", "жЃ"),
        ("TEXT", "'ação'", "string", "ação"),
        ("NCHAR(2)", "N'ж'", "string", "ж "),
        ("NVARCHAR(2)", "N'🙂'", "string", "🙂"),
        ("NTEXT", "N'ж'", "string", "ж"),
        ("XML", "N'<a>ç</a>'", "string", "<a>ç</a>"),
        ("BINARY(2)", "0xFF", "binary", b"\xff\0"),
        ("VARBINARY(2)", "0x00FF", "binary", b"\0\xff"),
        ("VARBINARY(MAX)", "0x0100", "binary", b"\1\0"),
        ("IMAGE", "0x00", "binary", b"\0"),
        ("DATETIME", "'1753-01-01T23:59:59.997'", "timestamp_ntz", datetime(1753, 1, 1, 23, 59, 59, 997000)),
        ("SMALLDATETIME", "'2079-06-06T23:59:00'", "timestamp_ntz", datetime(2079, 6, 6, 23, 59)),
        ("UNIQUEIDENTIFIER", f"'{GUID}'", "string", GUID.lower()),
        ("NVARCHAR(MAX)", "N'AÇÃO'", "string", "AÇÃO"),
        ("DATE", "'0001-01-01'", "date", date.min),
        ("TIME", "'10:00:01.5'", "string", "10:00:01.500000000"),
        ("DATETIME2(7)", "'2026-03-02 23:59:59.9999999'", "timestamp_ntz", datetime(2026, 3, 2, 23, 59, 59, 999999)),
        ("DATETIMEOFFSET(6)", "'2026-03-02 10:00:00-03:00'", "timestamp", datetime(2026, 3, 2, 13, tzinfo=UTC)),
    ],
    slow_query=SLOW,
    writes=[f"SELECT 1 AS id TRUNCATE TABLE {TABLE} COMMIT", f"SELECT 1 AS id ROLLBACK DELETE {TABLE}"],
    wrong=[({"username": "nobody", "password": "0utra-senha"}, "nobody")],
)


@pytest.fixture
def server():
    with SqlServer() as server:
        server.slow_query = SLOW
        yield server


class TestStandIn(SourceSuite):
    pass


class TestServer(SourceSuite):
    @pytest.fixture
    def specimen(self):
        config, password = real_server("TEST_SQLSERVER")
        login = {"Database": config["database"], "UID": config["username"], "PWD": password}
        login |= {"Server": f"{config['hostname']},{config.get('port', 1433)}", "TrustServerCertificate": "yes"}
        execute = committing(lambda: mssql_python.connect(autocommit=True, **login))
        slow = """SELECT session_id FROM sys.dm_exec_requests CROSS APPLY sys.dm_exec_sql_text(sql_handle)
            WHERE text LIKE 'SELECT max(checksum%'"""
        terms = {"running": lambda: len(execute(slow)), "cut": lambda: [execute(f"KILL {n}") for (n,) in execute(slow)]}
        return replace(SPECIMEN, config=config, password=password, execute=execute, **terms)


def test_a_portuguese_login_reads_a_window_of_datetimes_as_written(trial, specimen):
    specimen.create(id="integer", ts="DATETIME")
    specimen.insert((1, "'2026-02-03 10:00:00'"), (2, "'2026-03-02 23:59:59.997'"), (3, "'2026-03-03'"))
    sql = f"SELECT * FROM {TABLE} WHERE ts BETWEEN '{{StartDate}}' AND '{{EndDate}}'"
    trial.flow(sql, load_type="Temporal", load_type_column="TS")
    assert (trial.load("Temporal:Range:2026-03-02..2026-03-02").rows_in, trial.ids()) == (1, [2])


@pytest.mark.parametrize(
    ("type", "first", "later"),
    [
        ("DATETIME", "01.993", "01.997"),
        ("DATETIME2(7)", "01.9999993", "01.9999997"),
        ("DATETIME2(7)", "01.0000001", "01.0000002"),
    ],
)
def test_the_last_digit_loses_no_row_and_appends_none_twice(trial, specimen, type, first, later):
    specimen.create(id="integer", ts=type)
    specimen.insert((1, f"'2026-03-02 10:00:{first}'"))
    trial.flow(f"SELECT * FROM {TABLE} WHERE ts > '{{LastDataPoint}}'", load_type="Incremental", load_type_column="TS")
    assert ("ts has 7 digits of a second" in logged(trial)) == (type != "DATETIME")
    specimen.insert((2, f"'2026-03-02 10:00:{later}'"))
    assert [trial.load().inserted for _again in range(2)] == [1, 0]
    assert [(id, ts.second) for id, ts in trial.rows("ID", "TS")] == [(1, 1), (2, 1)]


def test_a_window_on_a_datetimeoffset_stops(trial, specimen):
    specimen.create(id="integer", ts="instant")
    trial.flow(f"SELECT * FROM {TABLE} WHERE ts >= '{{StartDate}}'", load_type="Temporal", load_type_column="TS")
    assert "window-zone" in doubted(trial, "Temporal:Days:1")


@pytest.mark.parametrize("rows", [0, 1, 64, 100])
def test_an_error_after_some_rows_fails_the_run(trial, specimen, server, rows):
    specimen.create(id="integer")
    specimen.insert([1])
    trial.flow(f";WITH q AS (SELECT id FROM {TABLE}) SELECT id FROM q;")
    trial.load()
    given = {"rows": pa.table({"id": pa.array(range(rows), pa.int32())}), "then": Refusal(8134, "Divisão por zero.")}
    server.tamper = lambda sql, result, _session: sql.startswith("WITH") and replace(result, **given)
    assert "answered: Divisão por zero." in trial.run().message
    assert (trial.ids(), server.heard[-1]) == ([1], "rollback")


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT 1 AS id KILL 52", "not one query"),
        ("SELECT 1 AS id DISABLE TRIGGER ALL ON DATABASE", "not one query"),
        (f"SELECT id, count(*) FROM {TABLE} GROUP BY id", "column 2 has no name"),
        ("SELECT CONVERT(date, '02/03/26', 3) AS d, CONVERT(date, '01/03/26') AS e", "'01/03/26' would be read"),
        ("SELECT '01/01/2026' AS a, '12/31/2026' AS b, CAST('01/03/2026' AS date) AS c", "'01/03/2026' would be read"),
        (f"SELECT v FROM {TABLE}", "Cast it to text"),
    ],
)
def test_a_query_that_cannot_be_read_is_refused_with_advice(trial, specimen, sql, words):
    specimen.create(id="integer", v="SQL_VARIANT")
    trial.flow(sql)
    assert words in trial.run().message


def test_a_rowversion_is_not_listed_as_a_time(trial, specimen):
    specimen.create(id="integer", v="ROWVERSION")
    specimen.insert([1], [2])
    found = trial.tenant.inspect_credential(1, True, Watch())
    [table] = found.tables
    assert (found.server, table.rows, table.columns[1].type) == ("Microsoft SQL Server 2022", 2, "rowversion")


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"hostname": "(local)"}, "tcp:localhost,1433"),
        ({"hostname": "erp\\SQLEXPRESS"}, "tcp:erp\\SQLEXPRESS"),
        ({"hostname": "erp\\ERP", "port": 1500}, "tcp:erp\\ERP,1500"),
        ({"hostname": "tcp:erp,1501"}, "tcp:erp,1501"),
    ],
)
def test_the_address(given, sent):
    assert SOURCE.config(database="erp", username="etl", **given).address()[1] == sent


@pytest.mark.parametrize(
    ("number", "severity", "words", "passes"),
    [
        (4060, 11, 'Não é possível abrir o banco de dados "erp".', False),
        (18456, 14, "Falha de logon do usuário 'etl'.", False),
        (40613, 17, "O banco de dados 'erp' não está disponível no momento.", True),
        (6005, 14, "SHUTDOWN em andamento.", True),
    ],
)
def test_a_refused_login_is_judged_in_any_language(trial, server, number, severity, words, passes):
    server.refusal = Refusal(number, words, severity)
    transient, message = refusal(trial)
    assert (transient, f": {words}" in message) == (passes, True), message


@pytest.mark.parametrize("encrypt", ["optional", "mandatory"])
def test_the_login_arrives_as_written(trial, server, encrypt):
    trial.credential(encrypt=encrypt, database="a;Encrypt=no}")
    assert not refusal(trial)[0]
    sent = {"username": "etl", "password": PASSWORD, "database": "a;Encrypt=no}", "tls": encrypt == "mandatory"}
    assert (server.logins, mssql_python.PoolingManager.is_enabled()) == ([sent], False)


def test_a_self_signed_certificate_is_refused_with_advice(trial, server):
    trial.credential(trustServerCertificate=False)
    transient, message = refusal(trial)
    assert (transient, "trustServerCertificate" in message, server.logins) == (False, True, [])


def test_a_closed_port_may_pass(trial, monkeypatch):
    monkeypatch.setattr("comporta.sources.sqlserver.session.CONNECT_SECONDS", 1)
    with closed_port() as holder:
        trial.credential(port=holder.getsockname()[1])
        assert refusal(trial)[0]


def test_an_unknown_host_is_final(trial, monkeypatch):
    forget_names(monkeypatch)
    transient, message = refusal(trial)
    assert (transient, "not known" in message) == (False, True)
