"""Finds the files that a `Path` option names, and sees that they hold still."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from comporta.model.errors import SourceError
from comporta.model.i18n import _

_LOCK_FILES = ("~$", ".~lock.")


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """From the last folder that has no wildcard."""


def matching_files(pattern: str, home: Path) -> list[File]:
    """In the order of their names. A file that has this very name is no pattern."""
    given = Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib's fails on ~$a.xlsx)
    if os.path.isfile(home / given):  # noqa: PTH113 (pathlib's fails on a name that is too long)
        return [File(home / given, given.name)]
    fixed = list(takewhile(lambda part: glob.escape(part) == part or _is_folder(home, given, part), given.parts[:-1]))
    base = home.joinpath(*fixed)
    rest = "/".join(given.parts[len(fixed) :])
    if found := re.search(r"\.[A-Za-z0-9]+$", rest):
        # Exports made on Windows end in .CSV as often as in .csv.
        rest = rest[: found.start()] + re.sub(
            "[A-Za-z]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", found[0]
        )
    names = sorted(Path(name).as_posix() for name in glob.glob(rest, root_dir=base, recursive=True))  # noqa: PTH207
    files = [File(base / name, name) for name in names if not Path(name).name.startswith(_LOCK_FILES)]
    if files := [file for file in files if not file.path.is_dir()]:
        return files
    raise SourceError(
        _("no file matches {path}.", path=home / given),
        _("Correct Path: a file, or a pattern such as data/*.csv. A relative path starts at the workspace."),
    )


def _is_folder(home: Path, given: Path, part: str) -> bool:
    """A folder may have brackets in its name."""
    return "*" not in part and "?" not in part and home.joinpath(*given.parts[: given.parts.index(part) + 1]).is_dir()


@contextmanager
def holding_still(file: File) -> Iterator[Callable[[], None]]:
    """Fails if the file changes meanwhile, also in place of an error that this may have caused. Gives the check."""

    def state() -> tuple[int, ...]:
        found = file.path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns

    def check() -> None:
        if state() != before:
            raise SourceError(
                _("{file} changed while it was being read.", file=file.name),
                _("Run again once it is complete. Have it written under another name, then renamed."),
            )

    if not file.path.is_file():
        raise unreadable(file.name, _("not a regular file"))
    before = state()
    try:
        yield check
    except Exception:
        check()
        raise
    check()


def unreadable(name: str, reason: object) -> SourceError:
    return SourceError(
        _("{file} cannot be read: {reason}.", file=name, reason=str(reason).strip().rstrip(".")),
        _("It may be cut short, damaged or of another format. Save or copy it again."),
    )
