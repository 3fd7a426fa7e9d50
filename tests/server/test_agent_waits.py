"""Jobs that no agent takes. A server's use cases are called in this process, with their patience cut short."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from comporta.api.assignments import Report
from comporta.api.tenant import NodeRequest, RunRequest, Watch
from comporta.catalog.agents import BUILT_IN, AgentKey, Processes
from comporta.catalog.job_leases import JobLeases
from comporta.catalog.jobs import Grants, Jobs, Needs, Terms
from comporta.catalog.site import Site
from comporta.catalog.tables.core import tenants
from comporta.model.errors import RefusedError
from comporta.tenant.agents import dispatch
from comporta.tenant.agents.handing import hand_out
from comporta.tenant.embedded import EmbeddedTenant
from comporta.tenant.estate import Serving
from comporta.tenant.estates import Estates
from comporta.tenant.starting import Origin, run_here
from tests.support.project import TENANT, Project, invoke
from tests.support.source import wait_until

REPORT = Report(process="0" * 32, version="1.28.0", os="", host="h", kinds=["ExtractDuckDB", "InsertDatawarehouse"])


@pytest.fixture
def estates(tmp_path):
    (project := Project(tmp_path / "work")).ready("SELECT 1 AS id")
    with closing(Site(project.root / ".lumo")) as site:
        yield Estates(site, project.root, Serving(built_in_agent=False))


def scheduled(estates, watch):
    return run_here(estates.get(TENANT), RunRequest(flow_id=1), watch, Origin(1, "once"))


def test_a_scheduled_run_waits_for_its_agent_but_not_for_ever(estates, monkeypatch):
    monkeypatch.setattr(dispatch, "OFFLINE_SECONDS", 0)
    with pytest.raises(RefusedError, match="no built-in agent"):
        EmbeddedTenant(estates.get(TENANT)).run(RunRequest(flow_id=1), Watch())
    record = scheduled(estates, Watch())
    assert (record.status, record.message.startswith("after an hour's wait")) == ("failed", True)
    assert not Jobs(estates.site, TENANT).listed()


def test_a_preview_that_finds_no_room_says_so(estates, monkeypatch):
    monkeypatch.setattr(dispatch, "LOOK_SECONDS", 0)
    tenant = EmbeddedTenant(estates.get(TENANT))
    tenant.agents.issue_token(1)
    Processes(estates.site.database).note(AgentKey(TENANT, 1), REPORT)
    with pytest.raises(RefusedError, match="is busy"):
        tenant.run_node(NodeRequest(flow_id=1, node="source"), Watch())


def test_the_built_in_agent_serves_only_tenants_that_have_it(estates):
    def allow(built_in):
        with estates.site.database.write() as connection:
            connection.execute(tenants.update().values(built_in_agent=built_in))

    allow(False)
    Processes(estates.site.database).note(BUILT_IN, REPORT)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(scheduled, estates, watch := Watch())
        try:
            wait_until(Jobs(estates.site, TENANT).listed)
            assert hand_out(estates, BUILT_IN, REPORT, looks=False) is None
            allow(True)
            assert hand_out(estates, BUILT_IN, REPORT, looks=False).job["flowId"] == 1
        finally:
            JobLeases(estates.site, BUILT_IN).leave(REPORT.process)
            watch.cancellation.cancel()
    assert run.result().status == "cancelled"


def test_the_job_of_work_that_is_gone_is_never_handed_out(estates):
    estate, jobs = estates.get(TENANT), Jobs(estates.site, TENANT)
    Processes(estates.site.database).note(BUILT_IN, REPORT)
    terms = Terms(kind="query", flow_id=None, language="en", needs=Needs(), grants=Grants())
    with estate.work() as (holder, _bench):
        jobs.offer(1, holder.name, None, terms, "{}")
    assert hand_out(estates, BUILT_IN, REPORT, looks=True) is None
    dispatch.clear_dead_jobs(estate)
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
