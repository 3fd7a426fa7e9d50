"""Who an agent is, and which lease it holds."""

import secrets
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from comporta.api.assignments import HEX_ID
from comporta.catalog.agents.job_leases import JOB_KEY, JobLeases, LeaseGoneError, holder_of, lease_of
from comporta.catalog.agents.processes import BUILT_IN, AgentKey
from comporta.server.guard import Bearer, Served, bearer_of
from comporta.tenant.agents.assignments import identify_agent
from comporta.tenant.agents.supplies import Leased

HexId = Annotated[str, Path(pattern=HEX_ID)]


async def calling_agent(request: Request) -> AgentKey:
    token, own = bearer_of(request) or "", request.app.state.built_in_token
    if own and secrets.compare_digest(token.encode(), own.encode()):
        return BUILT_IN
    if token.startswith(f"{JOB_KEY}_") and request.path_params.get("lease") == lease_of(token):
        if found := await run_in_threadpool(holder_of, request.app.state.tenants.site, token):
            return found
        raise LeaseGoneError
    return await run_in_threadpool(identify_agent, request.app.state.tenants, token)


class AgentRoute(APIRoute):
    """A route that checks an agent's token first: FastAPI would read a large body before any dependency ran."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.agent = await calling_agent(request)
            return await handle(request)

        return guarded


async def _leases(request: Request, tenants: Served, _documented: Bearer) -> JobLeases:
    return JobLeases(tenants.site, request.state.agent)


AgentLeases = Annotated[JobLeases, Depends(_leases)]


def _leased(lease: HexId, leases: AgentLeases, tenants: Served) -> Leased:
    job = leases.held(lease)
    return Leased(tenants.get(job.tenant_id), leases, lease, job)


Lease = Annotated[Leased, Depends(_leased)]
