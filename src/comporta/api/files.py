"""Descriptions of data files and their columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from comporta.model.values import Exact, Value

FLOW_ID, AGENT_ID, RUN_ID, LOADED_AT = STAMPS = ("_flow_id", "_agent_id", "_run_id", "_loaded_at")


class Column(Value):
    name: str
    type: str
    """As Delta Lake names it: `long`, `decimal(12,2)`, `timestamp_ntz`."""


class Bounds(NamedTuple):
    """What is known of a column in one file. Every value lies from `low` to `high`; None is "not known"."""

    nulls: int | None = None
    low: Exact = None
    high: Exact = None


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int
    rows: int
    stats: Mapping[str, Bounds]

    def bounds(self, column: str) -> Bounds:
        return self.stats.get(column) or Bounds()


@dataclass(frozen=True)
class Folder:
    filesystem: Any
    """A `pyarrow.fs.FileSystem`."""
    path: str
    written: Callable[[DataFile], None] = lambda _file: None
    """Told of each file when it is whole, on the thread that wrote it."""
