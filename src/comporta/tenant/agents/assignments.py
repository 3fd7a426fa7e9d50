"""Who an agent is, and which job it is handed."""

import json

from comporta.api.assignments import Assignment, RayStaging, Report
from comporta.catalog.agents.job_leases import JobLeases, OfferedJob, lease_of
from comporta.catalog.agents.processes import BUILT_IN, AgentKey, AgentTokens, lease_length
from comporta.model.errors import SignedOutError
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resources import Agent
from comporta.tenant.agents.dispatch import LOOK_SECONDS
from comporta.tenant.agents.fitness import unfitness
from comporta.tenant.agents.uploads import uploads_of
from comporta.tenant.secrets.password_env import offered_passwords, password_variables
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates


def identify_agent(tenants: TenantStates, token: str) -> AgentKey:
    key = AgentTokens(tenants.site.database).owner(token)
    if key is None or Ref("agent", key.agent) not in tenants.get(key.tenant).resources().bodies:
        raise SignedOutError(
            _("the server knows no agent by this token; it may have been revoked or replaced."),
            _("Have an admin issue one with: comporta agent token"),
        )
    return key


def hand_out(tenants: TenantStates, key: AgentKey, report: Report, looks: bool) -> Assignment | None:
    """The oldest that this process can run: of the jobs that only look, or of the runs'.

    One that no process can run is refused, with the reason, by the work that waits for it.
    """
    leases, built_in = JobLeases(tenants.site, key), key == BUILT_IN
    for job in leases.waiting():
        if looks != (job.run_id is None) or (not built_in and unfitness("", report, job.terms.needs)):
            continue
        # Another server of the site may have a kernel that can.
        if built_in and job.terms.needs_confinement and not (tenants.serving and tenants.serving.confines_scripts):
            continue
        tenant = tenants.get(job.tenant_id)
        resources = tenant.resources()
        agent = resources.find(Agent, job.agent_id)
        if (agent is None or agent.ativo) and (taken := leases.take(job, report.process)):
            hidden = password_variables(tenant, built_in) | (tenant.key_variables if built_in else set())
            return Assignment(
                lease=(lease := lease_of(taken[0])),
                key=taken[0],
                lease_seconds=lease_length().total_seconds(),
                title=_title(job),
                language=job.terms.language,
                job=json.loads(taken[1]),
                hidden_environment=sorted(hidden),
                passwords=sorted(offered_passwords(tenant, built_in)),
                has_secret_variables=VARIABLES in resources.bodies or bool(job.terms.grants.variables),
                patience=LOOK_SECONDS if looks else None,
                ray=_ray_staging(tenant, job, lease) if job.terms.on_ray and built_in else None,
            )
    return None


def _ray_staging(tenant: TenantState, job: OfferedJob, lease: str) -> RayStaging:
    name = uploads_of(tenant, job.holder, lease).path.removeprefix(f"{tenant.storage.root}/_staging/")
    return RayStaging(warehouse=tenant.storage.uri, name=name)


def _title(job: OfferedJob) -> str:
    flow, run = job.terms.flow_id, job.run_id
    return " ".join(filter(None, [job.terms.kind, f"flow:{flow}" if flow else "", f"#{run}" if run else ""]))
