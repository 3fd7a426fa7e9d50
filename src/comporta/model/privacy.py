"""Keeps a site's folder, but for its warehouse, from the machine's other users."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_SHARED = "warehouse"
_OTHERS, _OTHERS_BUT_PASSAGE = 0o077, 0o066


def keep_private(folder: Path, folders: Iterable[str] = (), files: Iterable[str] = ()) -> None:
    """Closes each thing in it, and so all below. Others may still pass through to the warehouse, if they could.

    The `folders` and `files` that are missing are made first, so that they are never open.
    Nothing fails: some file systems have no modes, and the folder may be another user's.
    """
    if sys.platform == "win32":
        return
    with suppress(OSError):
        owner = folder.stat()
        _withhold(folder, owner, _OTHERS_BUT_PASSAGE)
        for name in folders:
            with suppress(OSError):
                (folder / name).mkdir(0o700)
        for name in files:
            with suppress(OSError):
                (folder / name).touch(0o600, exist_ok=False)
        for path in folder.iterdir():
            with suppress(OSError):
                if path.name != _SHARED and not stat.S_ISLNK((found := path.lstat()).st_mode):
                    _withhold(path, found, _OTHERS)
                    # What a command under sudo makes would else be closed to the folder's owner.
                    if found.st_uid == os.geteuid() == 0 != owner.st_uid:
                        os.lchown(path, owner.st_uid, -1)


def _withhold(path: Path, found: os.stat_result, rights: int) -> None:
    if found.st_mode & rights:
        with suppress(OSError):
            path.chmod(stat.S_IMODE(found.st_mode) & ~rights)
