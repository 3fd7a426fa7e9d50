"""Drafts, clones, publishing and earlier versions."""

from typing import Protocol


class Desks(Protocol):
    pass
