"""The entries of a table's log, and the files in which each keeps the rows that left and the rows that entered."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from comporta.warehouse.history import NOTE
from comporta.warehouse.snapshot import Snapshot, entry_path
from comporta.warehouse.vector_log import name_of

FOLDER = "_changes"
"""In a table's folder. Delta Lake's readers and its vacuum ignore a name that starts so."""
CHANGES = "changes"
"""The key, in a commit's note, of its `left` and `entered` files."""


class Kept(NamedTuple):
    """A file, all of whose rows left or entered."""

    name: str
    """Its path in the table's folder, with a vector's name if only the rows live under that are meant."""
    size: int
    rows: int | None = None


@dataclass(frozen=True)
class Entry:
    version: int
    actions: list[dict[str, Any]]

    def all(self, kind: str) -> list[dict[str, Any]]:
        return [action[kind] for action in self.actions if kind in action]

    @cached_property
    def info(self) -> dict[str, Any]:
        return next(iter(self.all("commitInfo")), {})

    @property
    def changes(self) -> dict[str, Any]:
        """Empty for a commit that named none, whose change is then the files that it removed and added."""
        return dict(self.info.get(NOTE, {}).get(CHANGES, {}))

    @property
    def left(self) -> list[Kept]:
        return [Kept(*each) for each in self.changes["left"]] if self.changes else self.files("remove")

    @property
    def entered(self) -> list[Kept]:
        return [Kept(*each) for each in self.changes["entered"]] if self.changes else self.files("add")

    @property
    def replaces_all(self) -> bool:
        """Whether every row left and entered, as when a column changes its type."""
        asked = self.info.get("operationParameters", {})
        # A compaction overwrites the schema to relabel its wall times.
        is_compaction = self.info.get(NOTE, {}).get("action") == "compaction"
        return asked.get("mode") == "Overwrite" and not (asked.get("predicate") or is_compaction)

    def files(self, kind: str) -> list[Kept]:
        return [Kept(name_of(action), action.get("size") or 0) for action in self.all(kind)]


def read_entries(table: Snapshot, versions: Iterable[int]) -> list[Entry]:
    """Those of these versions that the log still has."""

    def read(version: int) -> Entry | None:
        try:
            with table.storage.filesystem.open_input_stream(entry_path(table.storage, table.table, version)) as file:
                return Entry(version, [json.loads(line) for line in file.read().splitlines() if line.strip()])
        except FileNotFoundError:
            return None

    return [entry for entry in table.storage.each(read, versions) if entry]
