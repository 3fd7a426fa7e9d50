"""Works out a job's reach: the data files of its agent's home, and the folders that the agent was started with."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from comporta.model.refs import FOLDERS
from comporta.sandbox.reach import Reach, resolved
from comporta.sandbox.system import system_paths

SITE, ID_FILE, KEY_FILE = ".lumo", "site.id", "secret.key"
BACKUPS_FILE = "backups.txt"
"""A site lists there the folders of its backups, which may lie too deep for the search."""
_MACHINE = ("/dev", "/etc", "/proc", "/run", "/sys")
_MOST_SEARCHED = 1000
"""Folders under each root, the nearest first. Every job pays for the search."""


def reach_of(home: Path, readable: Sequence[Path], writable: Sequence[Path], private: Sequence[Path]) -> Reach:
    """Works out what a job may read and write. The `private` folders stay closed whatever is named."""
    home, named, changed = resolved(home), [*map(resolved, readable)], [*map(resolved, writable)]
    secret = [*map(resolved, [*private, home / SITE, home / SITE / "warehouse"]), *_backups(home / SITE)]
    # They hold others' drafts, and passwords that were not pushed yet.
    resources = [home / name for name in FOLDERS.values()] if (home / SITE).exists() else []
    kept = [folder / name for folder in resources for name in _names(folder) if _is_data_file(folder / name)]
    hidden = [home / name for name in _names(home) if name.startswith(".") or name.endswith(".env")]
    # An admin may open one of these by naming it.
    shut = [path for path in hidden + resources if path not in named + changed] + list(map(Path, _MACHINE))
    for root in (home, *named, *changed):
        secret += _sites_in(root, {*secret, *shut})
    system = system_paths([home, *secret])
    return Reach(home, (home, *named, *kept), tuple(changed), (*secret, *shut), tuple(system))


def is_resource_name(name: str) -> bool:
    """Whether a file in a resources' folder is a resource, hidden, or an editor's copy such as `erp.yaml~`."""
    return bool(re.search(r"\.ya?ml|^\.", name, re.IGNORECASE))


def enclosing_site(path: Path) -> Path | None:
    real = resolved(path)
    return next(filter(_is_site, (real, *real.parents)), None)


def holds_a_socket(path: Path) -> bool:
    return path.is_socket() or any((path / name).is_socket() for name in _names(path))


def _is_site(folder: Path) -> bool:
    """Whether the folder is a site, or the backup of one."""
    return any(os.path.lexists(folder / name) for name in (ID_FILE, KEY_FILE))


def _backups(site: Path) -> list[Path]:
    with suppress(OSError):
        return list(filter(_is_site, map(Path, (site / BACKUPS_FILE).read_text(encoding="utf-8").splitlines())))
    return []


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
    """Whether it is a plain file among resources, such as a certificate beside its credential."""
    return not is_resource_name(path.name) and path.is_file() and not path.is_symlink()


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208 (a path for each of thousands of files is slow)
    return []
