"""The Agents of a remote tenant."""

from dataclasses import dataclass

from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteAgents:
    link: Link
    base: str
    """The tenant's path."""
