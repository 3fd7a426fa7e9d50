"""The Schedules of an embedded tenant."""

from dataclasses import dataclass

from comporta.tenant.estate import Estate


@dataclass(frozen=True)
class EmbeddedSchedules:
    estate: Estate
