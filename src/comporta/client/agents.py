"""The Agents of a remote tenant."""

from dataclasses import dataclass

from comporta.api.agents import AgentHealth, AgentToken
from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteAgents:
    link: Link
    base: str
    """The tenant's path."""

    def health(self) -> list[AgentHealth]:
        return self.link.get(f"{self.base}/agents", list[AgentHealth])

    def issue_token(self, agent_id: int) -> AgentToken:
        return self.link.post(f"{self.base}/agents/{agent_id}/token", AgentToken)

    def revoke_token(self, agent_id: int) -> None:
        self.link.tell("DELETE", f"{self.base}/agents/{agent_id}/token")
