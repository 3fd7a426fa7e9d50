"""Works out a job's reach: the data files of its agent's home, and the folders that the agent was started with."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from comporta.model.refs import FOLDERS
from comporta.sandbox.reach import Reach, resolved

SITE = ".lumo"
_SITE_MARKS = ("site.id", "secret.key")
_MACHINE = ("/dev", "/etc", "/proc", "/run", "/sys")
_MOST_SEARCHED = 1000
"""Folders under each root, the nearest first. Every job pays for the search."""


def reach_of(home: Path, readable: Sequence[Path], writable: Sequence[Path], closed: Sequence[Path]) -> Reach:
    home, named, changed = resolved(home), [*map(resolved, readable)], [*map(resolved, writable)]
    shut = [*map(resolved, [*closed, home / SITE, home / SITE / "warehouse"]), *map(Path, _MACHINE)]
    shut += [path for path in _entries(home) if path.name.startswith(".") or path.suffix == ".env"]
    # They hold others' drafts, and passwords that were not pushed yet.
    resources = [home / name for name in FOLDERS.values()] if (home / SITE).exists() else []
    kept = [path for folder in resources for path in _entries(folder) if _is_data_file(path)]
    shut += resources
    for root in (home, *named, *changed):
        shut += _sites_in(root, set(shut))
    # An admin may open a hidden folder or a resource folder by naming it.
    opened = {path for path in named + changed if path.parent == home and path.name != SITE}
    shut = [path for path in shut if path not in opened or _is_site(path)]
    return Reach(home, (home, *named, *kept), tuple(changed), tuple(dict.fromkeys(shut)))


def enclosing_site(path: Path) -> Path | None:
    real = resolved(path)
    return next(filter(_is_site, (real, *real.parents)), None)


def holds_a_socket(path: Path) -> bool:
    return any(each.is_socket() for each in (path, *_entries(path)))


def _is_site(folder: Path) -> bool:
    """Or the backup of one."""
    return any(os.path.lexists(folder / name) for name in _SITE_MARKS)


def _sites_in(root: Path, skipped: set[Path]) -> Iterator[Path]:
    waiting = deque([root])
    for _count in range(_MOST_SEARCHED):
        if not waiting:
            return
        if _is_site(folder := waiting.popleft()):
            yield folder
            continue
        with suppress(OSError):
            # With two links it has no subfolder, and may have a great many files.
            if folder.stat().st_nlink != 2:
                with os.scandir(folder) as entries:
                    inner = [Path(each.path) for each in entries if each.is_dir(follow_symlinks=False)]
                waiting += [each for each in inner if each not in skipped]


def _is_data_file(path: Path) -> bool:
    """As a certificate beside its credential. An editor's copy of a resource, as `erp.yaml~`, is none."""
    return not re.search(r"\.ya?ml|^\.", path.name, re.I) and path.is_file() and not path.is_symlink()


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
