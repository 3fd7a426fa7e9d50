"""The Agents of an embedded tenant."""

from dataclasses import dataclass

from comporta.api.agents import AgentHealth, AgentToken
from comporta.catalog.agents.jobs import OFFERS
from comporta.catalog.agents.processes import AgentKey, AgentTokens
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.model.resources import Agent
from comporta.tenant.agents.health import health
from comporta.tenant.state import TenantState


@dataclass(frozen=True)
class EmbeddedAgents:
    tenant: TenantState

    def health(self) -> list[AgentHealth]:
        return health(self.tenant)

    def issue_token(self, agent_id: int) -> AgentToken:
        replaced = self._has_token(agent_id)
        token = self._tokens.issue(AgentKey(self.tenant.catalog.tenant, agent_id))
        self.tenant.catalog.site.notifier.notify(OFFERS)
        return AgentToken(token=token, replaced=replaced)

    def revoke_token(self, agent_id: int) -> None:
        if not self._has_token(agent_id):
            raise NotFoundError(_("agent:{id} has no token.", id=agent_id), _("Nothing was changed."))
        self._tokens.revoke(AgentKey(self.tenant.catalog.tenant, agent_id))
        self.tenant.catalog.site.notifier.notify(OFFERS)

    @property
    def _tokens(self) -> AgentTokens:
        return AgentTokens(self.tenant.catalog.database)

    def _has_token(self, agent_id: int) -> bool:
        self.tenant.resources().get(Agent, agent_id)
        return self._tokens.issued(self.tenant.catalog.tenant).get(agent_id, False)
