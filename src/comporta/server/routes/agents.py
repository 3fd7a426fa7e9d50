"""A tenant's agents: their health and their tokens."""

from fastapi import APIRouter, Request

from comporta.api.agents import AgentHealth, AgentToken
from comporta.api.wire import Done
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.server.guard import Admin, SignedIn, Viewer
from comporta.server.parameters import TENANT, PathId

router = APIRouter(tags=["agents"])


@router.get(TENANT + "/agents")
def list_agent_states(tenant: Viewer) -> list[AgentHealth]:
    return tenant.agents.health()


@router.post(TENANT + "/agents/{agent_id}/token")
def issue_agent_token(tenant: Admin, caller: SignedIn, agent_id: PathId, request: Request) -> AgentToken:
    """Shown only here. The agent's earlier token stops working."""
    request.state.subjects = [Ref("agent", agent_id)]
    if caller.api_token and caller.expires:
        raise NotAllowedError(
            _("an agent's token would outlast the API token that asks for it."), _("Log in with: comporta auth login")
        )
    return tenant.agents.issue_token(agent_id)


@router.delete(TENANT + "/agents/{agent_id}/token")
def revoke_agent_token(tenant: Admin, agent_id: PathId, request: Request) -> Done:
    request.state.subjects = [Ref("agent", agent_id)]
    tenant.agents.revoke_token(agent_id)
    return Done()
