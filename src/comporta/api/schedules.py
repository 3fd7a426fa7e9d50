"""Schedules at work: their firings, past and to come."""

from typing import Protocol


class Schedules(Protocol):
    pass
