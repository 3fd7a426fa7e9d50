"""Schedules at work: their firings, past and to come."""

from comporta.tenant.schedules.standing import states

__all__ = ["states"]
