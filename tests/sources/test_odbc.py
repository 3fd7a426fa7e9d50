"""ExtractODBC on the real SQLite and PostgreSQL drivers."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comporta.api.runs import Watch
from comporta.sources.odbc import products
from comporta.sources.odbc.dates import with_escaped_dates
from comporta.sources.odbc.strings import fields_of, written
from comporta.testing import TABLE, SourceSuite, Specimen
from scripts.postgres_server import free_port
from tests.sources.odbc_drivers import needs, reaching, sleeping
from tests.sources.trials import failure, listed, loaded, trying

WIDE = "1234567890123456789012345678.0123456789"
MOMENT = datetime(2026, 3, 4, 10, 0, 0, 123456)
IN_BOTH = [
    ("BIGINT", "9007199254740993", "long", 9007199254740993),
    ("DECIMAL(12, 2)", "1234.10", "decimal(12,2)", Decimal("1234.10")),
    ("DOUBLE PRECISION", "0.30000000000000004", "double", 0.1 + 0.2),
    ("BOOLEAN", "TRUE", "boolean", True),
    ("DATE", "'0001-01-01'", "date", date.min),
    ("TIMESTAMP", f"'{MOMENT}'", "timestamp_ntz", MOMENT),
    ("TIMESTAMP", f"'{datetime.max}'", "timestamp_ntz", datetime.max),
    ("TIME", "'10:20:30.5'", "string", "10:20:30.5"),
    ("TEXT", f"'{'ç😀' * 9000}'", "string", "ç😀" * 9000),
    ("TEXT", "''", "string", ""),
]
IN_SQLITE = [
    ("VARCHAR(2)", "'a' || char(0) || 'ção'", "string", "a\0ção"),
    ("SMALLINT", "70000", "long", 70000),
    ("BLOB", "x'00FF'", "binary", b"\0\xff"),
]
IN_POSTGRESQL = [
    ("NUMERIC(38, 10)", WIDE, "decimal(38,10)", Decimal(WIDE)),
    ("NUMERIC", "0.123456789012", "decimal(38,12)", Decimal("0.123456789012")),
    ("MONEY", "'92233720368547758.07'", "decimal(38,2)", Decimal("92233720368547758.07")),
    ("OID", "4000000000", "long", 4000000000),
    ("TIMESTAMPTZ", f"'{MOMENT}+00'", "timestamp", MOMENT.replace(tzinfo=UTC)),
    ("INTEGER[]", "ARRAY[1, NULL]", "string", "[1,null]"),
    ("JSONB", "'{}'", "string", "{}"),
    ("BYTEA", r"'\x00ff'", "binary", b"\0\xff"),
    ("CHAR(3)", "'ç'", "string", "ç  "),
]


@pytest.fixture
def sqlite(tmp_path):
    needs("SQLite3")
    with closing(sqlite3.connect(path := tmp_path / "erp.db", isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield Specimen(
            "odbc",
            {"odbcconnection": f"Driver=SQLite3;Database={path}"},
            connection.execute,
            values=IN_BOTH + IN_SQLITE,
            slow_query="WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS id FROM n",
            wrong=[
                ({"odbcconnection": f"Driver=SQLite3;Database={path}.missing"}, "connect failed"),
                ({"odbcconnection": "Driver=Klingon"}, "SQLite3"),
            ],
        )


@pytest.fixture
def postgresql(erp):
    erp(f"ALTER DATABASE {erp.name} SET DateStyle = 'SQL, DMY'")
    return Specimen(
        "odbc",
        {"odbcconnection": reaching(erp)},
        erp,
        types={"instant": "timestamptz"},
        values=IN_BOTH + IN_POSTGRESQL,
        writes=[f"WITH gone AS (DELETE FROM {TABLE} RETURNING id) SELECT * FROM gone"],
        wrong=[
            ({"odbcconnection": reaching(erp, "nobody"), "password": "s3gredo"}, "password authentication failed"),
            ({"odbcconnection": reaching(erp).replace(erp.name, "nowhere")}, "does not exist"),
        ],
        **sleeping(erp),
    )


class TestSQLite(SourceSuite):
    @pytest.fixture
    def specimen(self, sqlite):
        return sqlite


class TestPostgreSQL(SourceSuite):
    @pytest.fixture
    def specimen(self, postgresql):
        return postgresql


@pytest.fixture
def lite(tmp_path, sqlite):
    with trying(tmp_path, sqlite) as trial:
        yield trial


@pytest.fixture
def trial(tmp_path, postgresql):
    with trying(tmp_path, postgresql) as trial:
        yield trial


@pytest.mark.parametrize(
    ("type", "good", "bad"),
    [
        ("INTEGER", "1", "'abc'"),
        ("INTEGER", "1", "2.5"),
        ("REAL", "1.5", "''"),
        ("DECIMAL(12, 2)", "1.5", "1.234"),
        ("BOOLEAN", "1", "2"),
        ("DATE", "'2026-03-04'", "'2026-03-04 10:00'"),
        ("TIMESTAMP", "'2026-03-04'", "'2026-03-04 10:00:00.1234567'"),
        ("TIMESTAMP", "'2026-03-04'", "1772618400"),
    ],
)
def test_a_loose_value_in_sqlite_fails_by_name(lite, sqlite, type, good, bad):
    sqlite.create(id="integer", v=type)
    sqlite.insert((1, good), (2, bad))
    message = failure(lite, f"SELECT * FROM {TABLE}")
    assert "column v holds" in message
    assert bad.strip("'") in message


def test_an_expression_in_sqlite_is_typed_by_all_its_values(lite, sqlite):
    sqlite.create(id="integer", a="", b="", d="date")
    sqlite.insert((1, None, 1, "'0000-00-00'"), (2, 1, "'x'", None), (3, 2.5, None, None))
    rows, warnings = loaded(lite, f"SELECT *, id + 1 AS n FROM {TABLE}", "A", "B", "D", "N")
    assert rows == [(None, "1", None, 2), (1.0, "x", None, 3), (2.5, None, None, 4)]
    assert list(warnings) == ["values-nulled"]


def test_an_error_midway_in_sqlite_is_not_the_end_of_the_rows(lite, sqlite):
    sqlite.create(id="integer")
    sqlite.insert([1], [2], [-(2**63)])
    assert "overflow" in failure(lite, f"SELECT id FROM {TABLE} WHERE abs(id) > 0")


def test_dates_that_do_not_exist_are_null_and_those_out_of_range_fail(trial):
    sql = "SELECT 1 AS id, 'infinity'::date AS d, '-infinity'::timestamp AS t"
    rows, warnings = loaded(trial, sql, "D", "T")
    assert (rows, list(warnings)) == ([(None, None)], ["values-nulled"])
    for value, type in (("0044-03-15 BC", "date"), ("10000-01-01", "date"), ("NaN", "numeric(5, 2)")):
        assert f"holds {value}" in failure(trial, f"SELECT '{value}'::{type} AS id")


def test_the_order_of_day_and_month_stays_the_databases(trial):
    sql = "SELECT 1 AS id, '03/04/26'::date AS theirs, '2026-03-04'::date AS iso"
    assert loaded(trial, sql, "THEIRS", "ISO")[0] == [(date(2026, 4, 3), date(2026, 3, 4))]


def test_iso_dates_go_as_escapes_to_a_session_that_would_misread_them(trial, monkeypatch):
    monkeypatch.setattr(products, "PRODUCTS", {"PostgreSQL": products.Product(misreads_iso=lambda _odbc: True)})
    sql = "SELECT 1 AS id, '2026-03-04' AS d, '2026-03-04 10:00' AS t"
    assert loaded(trial, sql, "D", "T")[0] == [(date(2026, 3, 4), datetime(2026, 3, 4, 10))]
    for kept in (
        "d > TO_DATE('2026-03-04', 'YYYY-MM-DD') OR d > DATE '2026-03-04' OR d > {d '2026-03-04'} OR d > '03/04/2026'",
        "CONVERT(varchar(10), d, 120) BETWEEN '2026-03-04' AND '2026-03-05' -- '2026-03-04'",
        "d > REPLACE('2026-03-04', '-', '') OR d > CAST('2026-03-04' AS char(7)) OR d > LEFT('2026-03-04', 4)",
    ):
        assert with_escaped_dates(kept) == kept
    for joined in ("'2026-03-04' + ' 23:59:59'", "concat('2026-03-04', ' 23:59:59')"):
        assert with_escaped_dates(f"d <= {joined}") == "d <= {ts '2026-03-04 23:59:59'}"
    assert with_escaped_dates("TO_DATE('2026-03-04')") == "TO_DATE('2026-03-04', 'YYYY-MM-DD HH24:MI:SS')"


def test_postgresql_streams_and_only_reads(trial, erp):
    sql = "SELECT 1 / (100000 - i) AS id FROM generate_series(1, 100000) i"
    assert len(trial.tenant.query_credential(1, sql, 3, Watch()).rows) == 3
    assert "division by zero" in failure(trial, sql)
    erp("CREATE SEQUENCE s")
    assert "read-only" in failure(trial, "SELECT nextval('s') AS id")


def test_a_driver_of_which_nothing_is_known(trial, erp, monkeypatch):
    monkeypatch.setattr(products, "PRODUCTS", {})
    erp("CREATE TABLE t (id bigint, n numeric, ts timestamp)")
    erp(f"INSERT INTO t VALUES (1, 1.5, NULL), (9007199254740993, {WIDE}, '{MOMENT}')")
    rows = [(1, Decimal("1.5"), None), (9007199254740993, Decimal(WIDE), MOMENT)]
    assert loaded(trial, "SELECT * FROM t", "ID", "N", "TS") == (rows, {})
    erp("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1'")
    trial.flow("SELECT wipe() AS id")
    trial.run()
    assert erp("SELECT count(*) FROM t") == [(2,)]


@pytest.mark.parametrize("name", ["sqlite", "postgresql"])
def test_the_listing_has_only_whole_indexes(request, tmp_path, name):
    specimen = request.getfixturevalue(name)
    for sql in (
        "CREATE TABLE a_b (id INTEGER PRIMARY KEY, v INTEGER)",
        "CREATE TABLE axb (other INTEGER)",
        "CREATE VIEW seen AS SELECT v FROM a_b",
        "CREATE UNIQUE INDEX part ON a_b (v) WHERE id > 1",
        "CREATE UNIQUE INDEX computed ON a_b ((id + 1), v)",
        "INSERT INTO a_b VALUES (1, 1), (2, 2)",
        "ANALYZE a_b",
    ):
        specimen.execute(sql)
    with trying(tmp_path, specimen) as trial:
        tables = listed(trial)
    assert {name: table.view for name, table in tables.items()} == {"a_b": False, "axb": False, "seen": True}
    table = tables["a_b"]
    assert ([each.name for each in table.columns], table.primary_key, table.rows) == (["id", "v"], ["id"], 2)
    assert [index.columns for index in table.indexes] == [["id"]]


def test_secrets_reach_the_driver_as_they_are_and_no_message(trial, erp):
    user, password = f"u{erp.name[-20:]}", "a;b}c{ +%41=ç"
    erp(f"CREATE USER {user} PASSWORD '{password}'")
    login = {"odbcconnection": reaching(erp, user)}
    for secret in (
        {"password": password},
        {"secureFields": {"PWD": password}},
        {"secureFields": "PWD={a;b}}c{ +%41=ç}"},
    ):
        trial.credential(**login, **{"password": "", "secureFields": ""} | secret)
        assert loaded(trial, "SELECT 1 AS id, current_user AS v", "V")[0] == [(user,)]
    trial.credential(**login, password=password, secureFields={"pwd": "x1"})
    assert "gives PWD twice" in failure(trial, "SELECT 1")
    trial.credential(
        odbcconnection=reaching(erp).replace(f"Database={erp.name};", ""), password="", secureFields="Database=zq7"
    )
    assert '"***" does not exist' in failure(trial, "SELECT 1")


def test_a_refused_connection_is_tried_again(trial, erp):
    trial.credential(odbcconnection=reaching(erp).replace(f"Port={erp.port}", f"Port={free_port()}"))
    assert failure(trial, "SELECT 1").startswith("after 2 tries")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"odbcconnection": "DSN=erp; pwd = s3gredo"}, "Move it to secureFields"),
        ({"odbcconnection": "DSN=erp;PWD={s3gredo"}, "Key=value"),
        ({"odbcconnection": "DSN=erp", "secureFields": "s3gredo"}, "Key=value"),
        ({"odbcconnection": "DSN=erp", "secureFields": {"PWD": 123}}, "in quotes"),
    ],
)
def test_lint_flags_a_misplaced_secret_without_telling_it(offline, config, words):
    offline.save("credential", 1, key="erp", type="odbc", config=config)
    output = offline.text("lint", code=8) + offline.errors
    assert words in " ".join(output.split())
    assert "s3gredo" not in output


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("a;={} \n'"), st.text("a;={} "))
def test_a_value_stays_one_field(first, second):
    assert fields_of(written({"A": first, "B": second})) == {"A": first, "B": second}


def test_a_statement_cannot_hide_in_the_quotes_of_one_database(lite, sqlite, tmp_path, postgresql):
    delete = f"DELETE FROM {TABLE}; COMMIT"
    hidden = {
        f"SELECT 1 AS [a'b]; {delete}; SELECT 1 AS [c'd]": (lite, sqlite),
        f"SELECT $$'$$) q; COMMIT; BEGIN READ WRITE; {delete}; SELECT * FROM (SELECT $$'$$": (None, postgresql),
    }
    with trying(tmp_path / "other", postgresql) as other:
        for sql, (trial, specimen) in hidden.items():
            specimen.create(id="integer")
            specimen.insert([1])
            (trial or other).flow(sql)
            assert "not one query" in (trial or other).run().message


def test_a_quote_in_a_value_is_refused_where_its_place_is_in_doubt(trial):
    trial.flow("SELECT 1 AS id, $$d'agua$$ AS a, '{N}' AS n")
    assert ":raw" in trial.run(N="D'Avila").message
    trial.load(N="Avila")
    assert trial.rows("A", "N") == [("d'agua", "Avila")]


def test_sqlite_has_no_text_in_double_quotes_and_lists_generated_columns(lite, sqlite):
    sqlite.create(id="integer", dobro="INT GENERATED ALWAYS AS (id * 2) STORED")
    lite.flow(f'SELECT "id", "cidade" FROM {TABLE}')
    assert "no such column: cidade" in lite.run().message
    [table] = lite.tenant.inspect_credential(1, True, Watch()).tables
    assert [column.name for column in table.columns] == ["id", "dobro"]
