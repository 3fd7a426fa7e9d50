"""What agents have said of themselves."""

from collections.abc import Iterable
from typing import NamedTuple

from comporta.api.agents import AgentHealth, RunningJob
from comporta.api.assignments import Report
from comporta.catalog.agents.jobs import Jobs
from comporta.catalog.agents.processes import BUILT_IN, AgentTokens, Process, Processes
from comporta.model.messages import mention
from comporta.model.resources import Agent
from comporta.model.values import Body
from comporta.tenant.state import TenantState


class Standing(NamedTuple):
    """What is known of an agent's id, whether or not a resource has it."""

    id: int
    agent: Agent | None
    built_in: bool
    has_token: bool
    online: bool
    processes: list[Process]

    @property
    def reports(self) -> list[Report]:
        """What its processes that are online last said of themselves."""
        return [each.report for each in self.processes if each.online]

    @property
    def name(self) -> str:
        return mention("agent", self.id, self.agent.nome if self.agent else None)


def standings(tenant: TenantState, ids: Iterable[int]) -> list[Standing]:
    catalog, resources = tenant.catalog, tenant.resources()
    issued = AgentTokens(catalog.database).issued(catalog.tenant)
    heard = Processes(catalog.database).of_tenant(catalog.tenant)

    def standing(id: int) -> Standing:
        agent, built_in = resources.find(Agent, id), catalog.about.built_in_agent and id not in issued
        has_token = agent is not None and issued.get(id, False)
        processes = heard.get(BUILT_IN.agent if built_in else id, [])
        runs_here = built_in and tenant.serving is not None and tenant.serving.built_in_agent
        online = runs_here or ((built_in or has_token) and any(each.online for each in processes))
        return Standing(id, agent, built_in, has_token, online, processes)

    return [standing(id) for id in ids]


def health(tenant: TenantState) -> list[AgentHealth]:
    catalog, agents = tenant.catalog, tenant.resources().all(Agent)
    jobs = [job for job in Jobs(catalog.site, catalog.tenant).listed() if catalog.leases.is_alive(job.holder)]
    return [
        AgentHealth(
            id=each.id,
            nome=agents[each.id].nome,
            ativo=agents[each.id].ativo,
            built_in=each.built_in,
            has_token=each.has_token,
            online=each.online,
            last_seen_when=max((process.last_seen_when for process in each.processes), default=None),
            processes=len(each.reports),
            running=[
                RunningJob(
                    kind=job.terms.kind, job_id=job.run_id, flow_id=job.terms.flow_id, started_when=job.taken_when
                )
                for job in jobs
                if job.agent_id == each.id and job.taken_when
            ],
            waiting=sum(job.agent_id == each.id and not job.taken_when for job in jobs),
            **each.processes[-1].report.model_dump(include={"version", "os", "host", "kinds"})
            if each.processes
            else {},
        )
        for each in standings(tenant, agents)
    ]


def reported(tenant: TenantState, agent: int) -> Body:
    """The keys that an agent's resource gains: `online`, `version` and `os`."""
    [found] = standings(tenant, [agent])
    last = found.processes[-1].report if found.processes else None
    return {"online": found.online, "version": last and last.version, "os": last and last.os}
