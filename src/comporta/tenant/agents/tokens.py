"""Issuing and revoking agents' tokens."""

from comporta.api.agents import AgentToken
from comporta.catalog.agents.jobs import OFFERS
from comporta.catalog.agents.processes import AgentKey, AgentTokens
from comporta.model.errors import NotAllowedError, NotFoundError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resources import Agent
from comporta.tenant.state import TenantState


def issue_token(tenant: TenantState, agent_id: int) -> AgentToken:
    if tenant.actor and tenant.actor.token_expires:
        raise NotAllowedError(
            _("an agent's token would outlast the API token that asks for it."),
            advise(_("Log in with: comporta auth login"), _("Log in again.")),
        )
    replaced = _has_token(tenant, agent_id)
    token = AgentTokens(tenant.catalog.database).issue(AgentKey(tenant.catalog.tenant, agent_id))
    tenant.catalog.site.notifier.notify(OFFERS)
    return AgentToken(token=token, replaced=replaced)


def revoke_token(tenant: TenantState, agent_id: int) -> None:
    if not _has_token(tenant, agent_id):
        raise NotFoundError(_("agent:{id} has no token.", id=agent_id), _("Nothing was changed."))
    AgentTokens(tenant.catalog.database).revoke(AgentKey(tenant.catalog.tenant, agent_id))
    tenant.catalog.site.notifier.notify(OFFERS)


def _has_token(tenant: TenantState, agent_id: int) -> bool:
    tenant.resources().get(Agent, agent_id)
    return AgentTokens(tenant.catalog.database).issued(tenant.catalog.tenant).get(agent_id, False)
