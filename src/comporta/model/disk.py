"""Tells a full disk from other failures, whichever library met it, and names the folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from comporta.model.errors import ComportaError, DiskFullError, is_disk_full

_PROBE_BYTES = 64 << 10


@contextmanager
def writing_to(*folders: Path | str) -> Iterator[None]:
    """Turns a full disk into a `DiskFullError` that names the folder with no room."""
    try:
        yield
    except ComportaError:
        raise
    except Exception as error:
        if not is_disk_full(error):
            raise
        raise DiskFullError(next(filter(has_no_room, folders), folders[0])) from error


def has_no_room(folder: Path | str) -> bool:
    """Whether a trial write fails for lack of room. SQLite reports a spent quota only as an I/O error."""
    from tempfile import TemporaryFile

    try:
        with TemporaryFile(dir=folder, buffering=0) as file:
            return file.write(os.urandom(_PROBE_BYTES)) < _PROBE_BYTES
    except OSError as error:
        return is_disk_full(error)
