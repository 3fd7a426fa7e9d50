"""The Schedules of a remote tenant."""

from dataclasses import dataclass

from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteSchedules:
    link: Link
    base: str
    """The tenant's path."""
