"""The Access of a remote tenant."""

from dataclasses import dataclass

from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteAccess:
    link: Link
    base: str
    """The tenant's path."""
