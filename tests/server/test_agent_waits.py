"""Jobs that no agent takes. A server's use cases are called in this process, with their patience cut short."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from comporta.api.assignments import Report
from comporta.api.runs import NodeRequest, RunRequest, Watch
from comporta.catalog.agents.job_leases import JobLeases
from comporta.catalog.agents.jobs import Grants, Jobs, Needs, Terms
from comporta.catalog.agents.processes import BUILT_IN, AgentKey, Processes
from comporta.catalog.schema.core import tenants as tenant_rows
from comporta.catalog.site import Site
from comporta.model.errors import RefusedError
from comporta.tenant.agents import dispatch, fitness
from comporta.tenant.agents.assignments import hand_out
from comporta.tenant.embedded import EmbeddedTenant
from comporta.tenant.runs.queue import QueueWorker, submit
from comporta.tenant.runs.run import Origin, run_here
from comporta.tenant.state import Serving
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT, Project, invoke
from tests.support.source import wait_until

REPORT = Report(process="0" * 32, version="1.29.0", os="", host="h", kinds=["ExtractDuckDB", "InsertDatawarehouse"])


@pytest.fixture
def tenants(tmp_path):
    (project := Project(tmp_path / "work")).ready("SELECT 1 AS id")
    with closing(Site(project.root / ".lumo")) as site:
        yield TenantStates(site, project.root, Serving(built_in_agent=False))


def scheduled(tenants, watch):
    return run_here(
        tenants.get(TENANT), RunRequest(flow_id=1), watch, Origin(1, "once", datetime.now(UTC) + timedelta(minutes=1))
    )


def test_a_scheduled_run_waits_for_its_agent_but_not_for_ever(tenants, monkeypatch):
    monkeypatch.setattr(fitness, "PATIENCE", timedelta(seconds=0.5))
    with pytest.raises(RefusedError, match="no built-in agent"):
        EmbeddedTenant(tenants.get(TENANT)).run(RunRequest(flow_id=1), Watch())
    with pytest.raises(RefusedError, match="after an hour's wait"):
        submit(tenants.get(TENANT), RunRequest(flow_id=1), Origin(1, "later", datetime.now(UTC) - timedelta(hours=1)))
    record = scheduled(tenants, Watch())
    assert (record.status, record.message.startswith("after an hour's wait")) == ("failed", True)
    assert not Jobs(tenants.site, TENANT).listed()


def test_a_preview_that_finds_no_room_says_so(tenants, monkeypatch):
    monkeypatch.setattr(dispatch, "LOOK_SECONDS", 0)
    tenant = EmbeddedTenant(tenants.get(TENANT))
    tenant.agents.issue_token(1)
    Processes(tenants.site.database).note(AgentKey(TENANT, 1), REPORT)
    with pytest.raises(RefusedError, match="is busy"):
        tenant.run_node(NodeRequest(flow_id=1, node="source"), Watch())


def test_the_built_in_agent_serves_only_tenants_that_have_it(tenants):
    def allow(built_in):
        with tenants.site.database.write() as connection:
            connection.execute(tenant_rows.update().values(built_in_agent=built_in))

    allow(False)
    Processes(tenants.site.database).note(BUILT_IN, REPORT)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(scheduled, tenants, watch := Watch())
        try:
            wait_until(Jobs(tenants.site, TENANT).listed)
            assert hand_out(tenants, BUILT_IN, REPORT, looks=False) is None
            allow(True)
            assert hand_out(tenants, BUILT_IN, REPORT, looks=False).job["flowId"] == 1
        finally:
            JobLeases(tenants.site, BUILT_IN).leave(REPORT.process)
            watch.cancellation.cancel()
    assert run.result().status == "cancelled"


def test_the_job_of_work_that_is_gone_is_never_handed_out(tenants):
    tenant, jobs = tenants.get(TENANT), Jobs(tenants.site, TENANT)
    Processes(tenants.site.database).note(BUILT_IN, REPORT)
    terms = Terms(kind="query", flow_id=None, language="en", needs=Needs(), grants=Grants())
    with tenant.work() as (holder, _runtime):
        jobs.offer(1, holder.name, None, terms, "{}")
    assert hand_out(tenants, BUILT_IN, REPORT, looks=True) is None
    dispatch.clear_dead_jobs(tenant)
    assert not jobs.listed()


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ([], 2, "Give --server"),
        (["--server", "http://127.0.0.1:1"], 2, "COMPORTA_AGENT_TOKEN"),
        (["--server", "http://127.0.0.1:1", "--token", "cpu_a-users"], 6, "a token of its own"),
        (["--server", "127.0.0.1", "--token", "cpa_x"], 2, "not a plain URL"),
        (["--server", "http://127.0.0.1:1", "--token", "cpa_x", "--home", "nowhere"], 2, "not a folder"),
    ],
)
def test_an_agent_that_cannot_start_says_why(tmp_path, monkeypatch, flags, code, said):
    monkeypatch.chdir(tmp_path)
    found, _output, errors = invoke("agent", "start", *flags)
    assert (found, said in errors, list(tmp_path.iterdir())) == (code, True, [])


def test_an_offline_agent_holds_up_no_other_and_its_flows_do_not_run_elsewhere(offline):
    offline.ready("SELECT 1 AS id")
    offline.save("agent", 2)
    offline.save("schedule", 1, tokenId=2, flows=[{"flow_etl_id": 1}])
    offline("push")
    offline("agent", "token", "agent:2")
    with closing(Site(offline.root / ".lumo")) as site:
        tenant, worker = TenantStates(site, offline.root, Serving(built_in_agent=True)).get(TENANT), QueueWorker()
        away, here = (submit(tenant, RunRequest(flow_id=1, agent_id=id), Origin(1, f"on {id}")).job_id for id in (2, 1))
        try:
            for _step in range(2):
                worker.step(tenant)
            wait_until(lambda: tenant.catalog.history.find(here).status == "running")
            assert tenant.catalog.history.find(away).status == "queued"
            assert ["never called" in line.text for line in tenant.catalog.history.lines(away)] == [True]
        finally:
            worker.stop()
        assert offline.run(None, "--agent", 2)["success"]
        Processes(site.database).note(AgentKey(TENANT, 2), REPORT)
    offline.run(None, "--agent", 2, code=9)
    assert "--server" in offline.errors
    assert offline.run(None, "--agent", 2, "--dry-run")["success"]
