"""What a table's log says of Comporta's commits."""

from comporta.warehouse.snapshot import open_delta
from comporta.warehouse.storage import Storage

NOTE = "comporta"
"""The key of Comporta's part of a commit's metadata."""


def committed_version(storage: Storage, table: int, token: str, after: int | None) -> int | None:
    """The version later than `after` that carries this token."""
    delta = open_delta(storage, table)
    for entry in delta.history() if delta else ():
        if after is not None and entry["version"] <= after:
            break
        if entry.get(NOTE, {}).get("token") == token:
            return int(entry["version"])
    return None
