"""Secret variables are masked in whatever is shown, and stop a run when they enter SQL."""

import json
import threading
from contextlib import closing

import pytest

from comporta.api.runs import RunRequest, Watch
from comporta.catalog.site import Site
from comporta.tenant.runs.queue import submit, take_up
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT, Project, node, warned

SECRET, GIVEN = "Zq7xW9kPv2-Lm4", "Hb3nT8-given-c5"
SECRETS = {"TOKEN": SECRET, "PIN": 48151623, "ONE": 1, "WORD": "postgres"}
ACCEPT = {"accept_warnings": ["secret-in-sql"]}


@pytest.fixture
def secret(tmp_path):
    project = Project(tmp_path / "workspace")
    project.save("variables", items=[{"key": key, "value": value, "is_secret": True} for key, value in SECRETS.items()])
    return project


def preview(project, nodes, *flags, **body):
    project.ready(nodes, **body)
    return project("flow", "preview-node", "flow:1", "--node", "source", *flags)


def stored(project):
    return b"".join(file.read_bytes() for file in project.root.glob(".lumo/catalog.sqlite*")).decode(errors="ignore")


def test_a_preview_masks_cells_numbers_and_column_names(secret):
    sql = """SELECT 'a {TOKEN} b' AS a, {PIN} AS b, 148151623 AS c, 1 AS "{TOKEN}", 2 AS "{PIN}" """
    shown = preview(secret, sql)
    assert shown["rows"] == [{"A": "a *** b", "B": "***", "C": 148151623, "***": 1, "****": 2}]
    assert list(warned(shown)) == ["secret-in-sql"]
    assert "***" in secret.text("flow", "preview-node", "flow:1", "--node", "source")
    assert secret("credential", "query", "credential:1", "--sql", f"SELECT '{SECRET}' AS a")["rows"] == [{"A": "***"}]


def test_a_common_value_is_masked_only_where_the_flow_can_have_put_it(secret):
    rows = preview(secret, "SELECT 1 AS id, 'postgres' AS a, 48151623 AS b")["rows"]
    assert rows == [{"ID": 1, "A": "postgres", "B": 48151623}]
    rows = preview(secret, "SELECT range AS id, {ONE} AS a, '{WORD}' AS b, 'postgresql 1' AS c FROM range(1, 3)")[
        "rows"
    ]
    assert rows == [{"ID": id, "A": "***", "B": "***", "C": "postgresql 1"} for id in (1, 2)]


def test_so_is_a_value_from_the_caller_the_flow_or_a_configurator(secret):
    own = {"development_variables": [{"key": "TOKEN", "value": GIVEN}]}
    assert preview(secret, "SELECT '{TOKEN}' AS a", **own)["rows"] == [{"A": "***"}]
    assert preview(secret, "SELECT '{TOKEN}' AS a", "--var", f"TOKEN={GIVEN}")["rows"] == [{"A": "***"}]
    rows = preview(secret, "SELECT '{URL}' AS a", "--var", "URL=mysql://etl:abc@db/erp")["rows"]
    assert rows == [{"A": "mysql://etl:***@db/erp"}]
    script = "variables.update(COPY='x' + TOKEN, SIZE=len(TOKEN))"
    nodes = [node("set", "PythonConfigurator", Script=script), secret.query("SELECT '{COPY}' AS a, {SIZE} AS b")]
    shown = preview(secret, nodes)
    assert shown["rows"] == [{"A": "x***", "B": len(SECRET)}]
    assert [each["message"].split()[1] for each in shown["warnings"]] == ["COPY"]


def test_samples_checks_and_logs_are_masked_and_loaded_rows_are_not(secret):
    secret.ready("SELECT 1 AS id, '{TOKEN}' AS a", key=["ID"], **ACCEPT)
    secret.run()
    assert secret.rows("A") == [(SECRET,)]
    given = ("--var", f"TOKEN={GIVEN}")
    for record in (secret.run(None, "--dry-run", *given), secret("flow", "verify", "flow:1", *given, code=1)):
        [sample] = record["samples"]
        assert sample["rows"] == sample["before"] == [{"ID": 1, "A": "***"}]
    for severity, code in (("warning", 0), ("error", 9)):
        secret.table("ID", checks=[{"sql": "A = ''", "severity": severity}])
        secret("push")
        record = secret.run(None, "--var", f"TOKEN={GIVEN}{severity}", code=code)
        assert "A = '***'" in json.dumps(record)
    assert "'***' AS a" in secret.text("flow", "logs", "flow:1", "--job", record["jobId"])
    assert GIVEN not in stored(secret)


def test_a_queued_run_keeps_its_variables_sealed(secret):
    secret.ready("SELECT '{TOKEN}' AS a", **ACCEPT)
    with closing(Site(secret.root / ".lumo")) as site:
        tenant = TenantStates(site, secret.root).get(TENANT)
        run = submit(tenant, RunRequest(flow_id=1, variables={"TOKEN": GIVEN}))
        assert GIVEN not in stored(secret)
        take_up(tenant, run.job_id, Watch(), threading.Event())
    assert secret.rows("A") == [(GIVEN,)]


def test_a_secret_in_sql_is_a_doubt(secret):
    secret.ready("SELECT 1 AS id -- {TOKEN}", key=["ID"])
    secret.run()
    reads = secret.query("SELECT 1 AS id")
    for nodes in (
        [secret.query("SELECT length('{TOKEN}') AS id")],
        [reads, node("sql", "SQLProcessor", "source", SQL="SELECT {ONE} AS id")],
        [node("lake", "ExtractDatalake", TableID=1, SQL="SELECT {PIN} AS id")],
    ):
        secret.ready(nodes, key=["ID"])
        assert "secret-in-sql" in [issue["code"] for issue in secret.issues()]
        assert "doubt secret-in-sql" in secret.run(code=9)["message"]
    secret.ready("SELECT length('{OTHER}') AS id", key=["ID"])
    assert "doubt secret-in-sql" in secret.run(None, "--var", f"OTHER={SECRET}", code=9)["message"]
    assert secret.ids() == [1]


def test_in_a_key_query_it_stops_the_sweep_and_not_the_load(secret):
    sweep = {"sql": "SELECT {PIN} AS id", "credentialId": 1}
    secret.ready("SELECT 1 AS id WHERE 1 > {LastDataPoint}", "Incremental", "ID", key=["ID"], key_sweep=sweep)
    assert "secret-in-sql" in [issue["code"] for issue in secret.issues()]
    secret.run()
    assert "doubt secret-in-sql" in secret.run("KeySweep")["message"]
    assert secret.ids() == [1]


def test_a_secret_as_the_credential_is_no_doubt(secret):
    secret.save("variables", items=[{"key": "DB", "value": "erp", "is_secret": True}])
    secret.ready([node("source", "ExtractDuckDB", Credential="{DB}", SQL="SELECT 'erp' AS a")])
    assert secret.run()["warnings"] == []
    assert secret("flow", "preview-node", "flow:1", "--node", "source")["rows"] == [{"A": "erp"}]


def test_an_unknown_name_of_the_environment_says_how_to_allow_it(secret):
    secret.ready("SELECT '{ENV_NOT_SET}' AS a")
    assert "--allow-env NOT_SET" in secret.run(code=9)["message"]
