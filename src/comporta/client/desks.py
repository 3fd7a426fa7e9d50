"""The Desks of a remote tenant."""

from dataclasses import dataclass

from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteDesks:
    link: Link
    base: str
    """The tenant's path."""
