"""The scheduler's two steps."""

from comporta.tenant.schedules.clocks import fire_due
from comporta.tenant.schedules.steps import advance_ready

__all__ = ["advance_ready", "fire_due"]
