"""What a table's log says of its commits."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from deltalake import DeltaTable

from comporta.api.records import Commit
from comporta.warehouse.snapshot import Snapshot, open_delta
from comporta.warehouse.storage import Storage

NOTE = "comporta"
"""The key of Comporta's part of a commit's metadata."""


def _entries(storage: Storage, delta: DeltaTable | None) -> Iterator[dict[str, Any]]:
    with storage.reaching():
        yield from delta.history() if delta else ()


def commits(snapshot: Snapshot) -> Iterator[Commit]:
    """The table's commits, newest first, read lazily. The action of another program's is its Delta operation."""
    for entry in _entries(snapshot.storage, snapshot.delta):
        at = datetime.fromtimestamp(entry.get("timestamp", 0) / 1000, UTC)
        note = entry.get(NOTE) or {"action": entry.get("operation", "")}
        yield Commit.model_validate({**note, "version": entry["version"], "at": at})


def committed_version(storage: Storage, table: int, token: str, after: int | None) -> int | None:
    """The version later than `after` that carries this token."""
    for entry in _entries(storage, open_delta(storage, table)):
        if after is not None and entry["version"] <= after:
            break
        if entry.get(NOTE, {}).get("token") == token:
            return int(entry["version"])
    return None
