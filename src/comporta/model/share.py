"""Which rows of a table a run answers for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    flow: int
    agent: int
    whole: bool = False
    """No other flow or agent loads the table."""
    other_agents: frozenset[int] = frozenset()
    """The flow also runs on these; the rows that it wrote there are theirs."""
    flows: frozenset[int] = frozenset()
    """All the tenant's flows. The rows of any other were left by one that was removed."""

    def holds(self, flow: int | None, agent: int | None) -> bool:
        return self.whole or (flow == self.flow and agent not in self.other_agents)

    def wrote(self, flow: int | None, agent: int | None) -> bool:
        return (flow, agent) == (self.flow, self.agent)
