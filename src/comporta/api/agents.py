"""A tenant's agents: their tokens and their health."""

from typing import Protocol


class Agents(Protocol):
    pass
