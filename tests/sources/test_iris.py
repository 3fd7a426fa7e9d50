"""IRIS: on a fake of its driver, and on the scratch namespace in TEST_IRIS, a JSON config with a password."""

from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import iris.dbapi
import pytest

from comporta.testing import TABLE, SourceSuite, Specimen
from tests.sources.fakes.iris import LINK_ERROR, Iris
from tests.sources.fakes.server import PASSWORD, closed_port, committing, forget_names, real_server, refusal

SLOW = "SELECT max(a.Name || b.Name) AS id FROM %Dictionary.CompiledMethod a, %Dictionary.CompiledMethod b"
MOMENT = datetime(2026, 3, 2, 10, 0, 1, 500000)
FAKE = Iris
SPECIMEN = Specimen(
    "iris",
    {"hostname": "127.0.0.1", "database": "ERP", "username": "etl"},
    print,
    PASSWORD,
    values=[
        ("NUMERIC(18, 4)", "12345678901234.5678", "decimal(18,4)", Decimal("12345678901234.5678")),
        ("BIGINT", "9007199254740993", "long", 9007199254740993),
        ("INTEGER", "2147483647", "long", 2147483647),
        ("DOUBLE", "0.5", "double", 0.5),
        ("BIT", "1", "boolean", True),
        ("LONGVARCHAR", "'AÇÃO'", "string", "AÇÃO"),
        ("DATE", "'1841-01-01'", "date", date(1841, 1, 1)),
        ("TIME", "'10:00:01'", "string", "10:00:01"),
        ("POSIXTIME", "'2026-03-02 10:00:01.5'", "timestamp_ntz", MOMENT),
    ],
    slow_query=SLOW,
    wrong=[({"password": "0utra-senha"}, "Access Denied"), ({"database": "NOWHERE"}, "Access Denied")],
)


class TestFake(SourceSuite):
    pass


class TestServer(SourceSuite):
    @pytest.fixture
    def specimen(self):
        config, password = real_server("TEST_IRIS")
        login = config["hostname"], config.get("port", 1972), config["database"], config["username"], password
        execute = committing(lambda: iris.dbapi.connect(*login, sharedmemory=False))
        return replace(SPECIMEN, config=config, password=password, execute=execute)


def test_it_reads_only_what_is_committed_and_takes_values_in_their_odbc_text(trial, specimen, server):
    specimen.create(id="integer", d="date", ts="timestamp", v="decimal", w="NUMERIC", b="BIT")
    specimen.insert((1, "'2026-03-02'", "'2026-03-02 10:00:01.5'", "0.10", "1.125", 0))
    server.stored = str
    trial.flow(f"SELECT * FROM {TABLE}")
    trial.load()
    assert trial.rows("D", "TS", "V", "W", "B") == [(MOMENT.date(), MOMENT, Decimal("0.1"), Decimal("1.125"), False)]
    assert server.heard[0] == "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY"


@pytest.mark.parametrize(
    ("type", "stored"),
    [
        ("date", 67631),
        ("timestamp", 1154693951606846976),
        ("integer", Decimal("1.5")),
        ("decimal", 0.1),
        ("decimal", Decimal("0.125")),
        ("NUMERIC", "n/d"),
        ("BIT", 2),
    ],
)
def test_a_value_that_is_not_of_its_type_is_named(trial, specimen, server, type, stored):
    specimen.create(v=type)
    specimen.insert([None])
    server.stored = lambda _null: stored
    trial.flow(f"SELECT * FROM {TABLE}")
    assert f"the column v holds {stored}," in trial.run().message


def test_a_server_out_of_licenses_may_pass(trial, server):
    server.refusal = LINK_ERROR + "Unable to allocate a license"
    assert refusal(trial)[0]


class TestRealDriver:
    @pytest.fixture
    def specimen(self):
        return SPECIMEN

    def test_only_a_closed_port_may_pass(self, trial, monkeypatch):
        monkeypatch.delenv("ISC_SSLconfigurations", raising=False)
        with closed_port() as holder:
            trial.credential(port=holder.getsockname()[1])
            assert refusal(trial)[0]
            trial.credential(port=holder.getsockname()[1], sslconfig="erp")
            transient, message = refusal(trial)
            assert (transient, "Check sslconfig" in message) == (False, True)
            forget_names(monkeypatch)
            transient, message = refusal(trial)
            assert (transient, "not known" in message) == (False, True)
