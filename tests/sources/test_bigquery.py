"""BigQuery: the real client on a loopback stub, and on TEST_BIGQUERY, a JSON config with a scratch `Dataset`."""

import json
import os
import warnings
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from comporta.api.runs import Watch
from comporta.testing import TABLE, SourceSuite, Specimen
from tests.sources.fakes.bigquery import BigQuery, config, failure
from tests.sources.fakes.server import closed_port, real_server, refusal

WIDE = "12345678901234567890123456789.123456789"
FINE = "0.12345678901234567890123"
SLOW = "SELECT slow() AS id"
SPECIMEN = Specimen(
    "bigquery",
    {},
    print,
    types={
        **dict.fromkeys(("text", "char"), "STRING"),
        "integer": "INT64",
        "decimal": "NUMERIC",
        "timestamp": "DATETIME",
        "instant": "TIMESTAMP",
    },
    text_literal=lambda text: json.dumps(text, ensure_ascii=False),
    values=[
        ("NUMERIC", f"CAST('{WIDE}' AS DECIMAL(38, 9))", "decimal(38,9)", Decimal(WIDE)),
        ("INT64", "9007199254740993", "long", 9007199254740993),
        ("FLOAT64", "0.1", "double", 0.1),
        ("BOOL", "TRUE", "boolean", True),
        ("BYTES", "b'ab'", "binary", b"ab"),
        ("DATE", "'0001-01-01'", "date", date.min),
        ("TIME", "'10:00:01'", "string", "10:00:01"),
        ("DATETIME", "'9999-12-31 23:59:59.999999'", "timestamp_ntz", datetime.max),
        ("TIMESTAMP", "'2026-03-02 10:00:00-03:00'", "timestamp", datetime(2026, 3, 2, 13, tzinfo=UTC)),
    ],
    writes=["EXECUTE IMMEDIATE 'SELECT 1'", f"EXPORT DATA OPTIONS (uri = 'x') AS SELECT * FROM {TABLE}"],
    has_keys=False,
)


@pytest.fixture
def server(monkeypatch):
    # Nothing in the environment may send the client anywhere but to the stub.
    for name in [name for name in os.environ if name.upper().startswith("GOOGLE_") or "PROXY" in name.upper()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "*")
    with warnings.catch_warnings(action="ignore"):
        monkeypatch.setattr("google.auth.default", lambda *_given, **_named: pytest.fail("looked for credentials"))
    server = BigQuery()
    server.slow_query = SLOW
    return server


@pytest.fixture
def specimen(server):
    with server.listening() as port:
        wrong = [({"ProjectId": "outro"}, "Not found")]
        yield replace(SPECIMEN, config=config(port), slow_query=SLOW, wrong=wrong, **server.terms())


@pytest.fixture
def loaded(trial, specimen):
    specimen.create(id="integer")
    specimen.insert([1], [2])
    trial.flow(f"SELECT * FROM {TABLE}", timeout=90)
    return trial


class TestStub(SourceSuite):
    pass


class TestServer(SourceSuite):
    @pytest.fixture
    def specimen(self):
        config, _password = real_server("TEST_BIGQUERY")
        bigquery = pytest.importorskip("google.cloud.bigquery")
        terms = bigquery.QueryJobConfig(default_dataset=f"{config['ProjectId']}.{config['Dataset']}")
        with bigquery.Client.from_service_account_info(config["JsonKey"], project=config["ProjectId"]) as client:
            values = [("NUMERIC", f"NUMERIC '{WIDE}'", *SPECIMEN.values[0][2:]), *SPECIMEN.values[1:]]
            yield replace(
                SPECIMEN, config=config, values=values, execute=lambda sql: client.query_and_wait(sql, job_config=terms)
            )


def test_wide_numbers_json_and_nested_values_keep_every_digit(trial, specimen):
    specimen.create(id="integer", n="BIGNUMERIC", j="JSON", a="ARRAY<INT64>", s="ARRAY<STRUCT<v NUMERIC>>")
    specimen.insert((1, f"'{FINE}'", f"'[{FINE}]'", "[9007199254740993]", "[STRUCT(0.10 AS v)]"), (2, *[None] * 4))
    trial.flow(f"SELECT * FROM `{TABLE}` # all; of it")
    trial.load()
    expected = [(Decimal(FINE), f"[{FINE}]", "[9007199254740993]", '[{"v":0.10}]'), (None, None, "[]", "[]")]
    assert trial.rows("N", "J", "A", "S") == expected
    specimen.insert((3, f"'{'9' * 39}'", *[None] * 3))
    assert f"the column n holds {'9' * 39}" in trial.run().message


def test_a_job_has_the_credentials_terms(loaded, specimen, server):
    loaded.credential(JsonKey=json.dumps(specimen.config["JsonKey"]), MaximumBytesBilled=1000, Dataset="erp")
    message = loaded.run().message
    assert "raise MaximumBytesBilled" in message
    [terms] = [job["configuration"] for job in server.jobs.values()]
    assert (int(terms["jobTimeoutMs"]), terms["query"]["useLegacySql"]) == (90_000, False)
    assert terms["query"]["defaultDataset"] == {"projectId": "loja-123", "datasetId": "erp"}


def test_a_lost_reply_does_not_bill_the_query_twice(loaded, server):
    lost = []

    def lose_one(path, reply):
        if path.endswith("/jobs") and server.jobs and not lost:
            lost.append(reply)
            return failure(503, "backendError", "Try again.")
        return reply

    server.meddle = lose_one
    assert (loaded.load().rows_in, len(lost), len(server.jobs)) == (2, 1, 1)


def test_a_result_that_ends_early_changes_nothing(loaded, server):
    loaded.load()
    server.meddle = lambda path, reply: (200, {"rows": reply[1]["rows"][:1]}) if path.endswith("/data") else reply
    assert "another number of rows" in loaded.run().message
    assert loaded.ids() == [1, 2]


def test_listing_runs_no_job_and_passes_over_what_is_forbidden(loaded, server):
    more = {
        "numRows": "2",
        "rangePartitioning": {"field": "id"},
        "tableConstraints": {"primaryKey": {"columns": ["id"]}},
    }
    server.meddle = lambda path, reply: (200, reply[1] | more) if path.endswith(TABLE) else reply
    [table] = loaded.tenant.inspect_credential(1, True, Watch()).tables
    assert (table.schema_name, table.rows, table.primary_key, table.indexes[0].columns) == ("erp", 2, ["id"], ["id"])
    assert not server.jobs


@pytest.mark.parametrize("change", [None, "", "{cut", "[]", {"type": "external_account"}, {"private_key": "cortada"}])
def test_without_a_usable_key_nobody_is_asked(specimen, server, change, request):
    key = specimen.config["JsonKey"]
    specimen.config["JsonKey"] = key | change if isinstance(change, dict) else change
    transient, message = refusal(request.getfixturevalue("trial"))
    assert (transient, "has no JsonKey" in message, server.heard) == (False, True, [])


def test_a_revoked_key_is_final(trial, server):
    revoked = 400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
    server.meddle = lambda _path, _reply: revoked
    transient, message = refusal(trial)
    assert (transient, "Invalid JWT Signature." in message) == (False, True)


@pytest.mark.parametrize("closed", ["ApiEndpoint", "JsonKey"])
def test_a_closed_port_may_pass(trial, closed):
    with closed_port() as holder:
        trial.credential(**{closed: config(holder.getsockname()[1])[closed]})
        assert refusal(trial)[0]
