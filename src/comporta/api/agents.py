"""A tenant's agents: their tokens and their health."""

# mypy: disable-error-code="empty-body"

from datetime import datetime

from pydantic import Field

from comporta.api.operations import Area, operation
from comporta.api.requests import PathId
from comporta.model.values import Value


class RunningJob(Value):
    kind: str
    """`load`, `sweep`, `preview`, `query` or `inspect`."""
    job_id: int | None = None
    """Of its run's record, if it has one."""
    flow_id: int | None = None
    started_when: datetime


class AgentHealth(Value):
    id: int
    nome: str
    ativo: bool
    built_in: bool
    """It has never had a token, so the server's own agent runs its jobs."""
    has_token: bool = False
    online: bool
    last_seen_when: datetime | None = None
    version: str | None = None
    """Of the protocol."""
    os: str | None = None
    host: str | None = None
    kinds: list[str] = []
    """The kinds of node that it can run."""
    processes: int = 0
    """How many are online under its token."""
    running: list[RunningJob] = []
    waiting: int = 0
    """Jobs that it has yet to take."""


class AgentToken(Value):
    token: str = Field(repr=False)
    replaced: bool
    """It had one, which no longer works."""


class Agents(Area):
    @operation("agents.list_agent_states", "GET /agents", "viewer", "agents.health:health")
    def health(self) -> list[AgentHealth]: ...

    @operation("agents.issue_agent_token", "POST /agents/{agent_id}/token", "admin", "agents.tokens:issue_token")
    def issue_token(self, agent_id: PathId) -> AgentToken:
        """Shown only here. The agent's earlier token stops working."""

    @operation("agents.revoke_agent_token", "DELETE /agents/{agent_id}/token", "admin", "agents.tokens:revoke_token")
    def revoke_token(self, agent_id: PathId) -> None: ...
