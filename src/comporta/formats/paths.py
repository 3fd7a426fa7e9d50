"""Finds the files that a `Path` option names, and sees that they hold still."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from comporta.formats.access import direct
from comporta.formats.patterns import chosen, each_once, is_plain, walk
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.refs import FOLDERS
from comporta.sandbox.folders import is_resource_name
from comporta.sandbox.reach import Reach, out_of_reach, resolved

_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    name: str
    """From the last folder that has no wildcard."""


def matching_files(pattern: str, home: Path, reach: Reach | None) -> list[File]:
    """In the order of their names. A file that has this very name is no pattern."""
    given = _expanded(pattern, reach)
    whole = _if_allowed(home / given, reach)
    if whole and os.path.isfile(whole):  # noqa: PTH113 (pathlib's fails on a name that is too long)
        return [File(whole, given.name)]

    def is_fixed(part: str) -> bool:
        return is_plain(part) or _is_folder(home, given, part, reach)

    fixed = list(takewhile(is_fixed, given.parts[:-1]))
    base, rest = home.joinpath(*fixed), "/".join(given.parts[len(fixed) :])
    if reach:
        is_open = whole and reach.allows(base)
        if not (is_open or (not is_plain(rest) and _is_among_resources(base, reach))):
            raise out_of_reach(home / given)
        base = direct(base)
    found = walk(rest.split("/"), partial(_listed, base, reach))
    if names := each_once(resolved(base).as_posix(), dict(_real_paths(base, found))):
        return [File(base / name, name) for name in names]
    raise SourceError(
        _("no file matches {path}.", path=home / given),
        _("Correct Path: a file, or a pattern such as data/*.csv. A relative path starts at the workspace."),
    )


def _real_paths(base: Path, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each name with where it leads. A folder is resolved once, since it may hold a great many files."""
    real = cache(lambda name: resolved(base / name).as_posix())
    for name in names:
        folder, _slash, last = name.rpartition("/")
        yield name, real(name) if os.path.islink(f"{base}/{name}") else f"{real(folder)}/{last}"  # noqa: PTH114


def _expanded(pattern: str, reach: Reach | None) -> Path:
    if reach and reach.on_server and sys.platform != "win32" and pattern.startswith("~/"):
        import pwd

        # The job's HOME is an empty folder of its own.
        with suppress(KeyError):
            pattern = pwd.getpwuid(os.getuid()).pw_dir + pattern[1:]
    return Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib's fails on ~$a.xlsx)


def _if_allowed(path: Path, reach: Reach | None) -> Path | None:
    if reach is None:
        return path
    return direct(path) if reach.allows(path) else None


def _is_folder(home: Path, given: Path, part: str, reach: Reach | None) -> bool:
    """A folder may have brackets in its name."""
    folder = _if_allowed(home.joinpath(*given.parts[: given.parts.index(part) + 1]), reach)
    return "*" not in part and "?" not in part and folder is not None and folder.is_dir()


def _listed(base: Path, reach: Reach | None, under: str, part: str, folders: bool) -> Iterator[str]:
    """A pattern's `Listing`, which lets it into no folder that the job may not read."""
    folder = base / under
    try:
        names = [part] if part == ".." else [each.name for each in folder.iterdir()]
    except OSError as error:
        if error.errno in _NO_FOLDER:
            return
        is_closed = isinstance(error, PermissionError)
        raise SourceError(
            _("the folder {path} cannot be listed: {reason}.", path=folder, reason=error.strerror),
            _("Allow this user to read it, or narrow Path so that it is left out.")
            if is_closed
            else _("Check its disk or its share, then run again."),
        ) from None
    for name in chosen(names, part):
        if not _may_be(path := folder / name, folders):
            continue
        if folders and part == "*" and resolved(folder).is_relative_to(resolved(path)):
            # A link back up, whose files would come again and again.
            continue
        if reach is None or reach.allows(path) or (folders and _is_among_resources(path, reach)):
            yield name
        elif _may_be_data(path, reach):
            raise out_of_reach(path)


def _may_be(path: Path, folder: bool) -> bool:
    """Whether it is a folder, or else a file. One that its disk fails to tell of is tried, so that the run stops."""
    try:
        return stat.S_ISDIR(path.stat().st_mode) == folder
    except OSError as error:
        return not (folder and error.errno in (*_NO_FOLDER, errno.EACCES))


def _is_among_resources(path: Path, reach: Reach) -> bool:
    """Their folders are closed, but data files may lie in them."""
    return any(resolved(path).is_relative_to(reach.home / name) for name in FOLDERS.values())


def _may_be_data(closed: Path, reach: Reach) -> bool:
    """Unlike a site, a setting or a resource, which a pattern passes over."""
    if closed.is_symlink() or closed.name == "..":
        return True
    return _is_among_resources(closed, reach) and not is_resource_name(closed.name)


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
