"""The files that a job on an agent may use."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences


@dataclass(frozen=True)
class Reach:
    """All paths are resolved. Of those that contain a file, the nearest decides; in a tie, the closed one."""

    home: Path
    readable: tuple[Path, ...]
    writable: tuple[Path, ...] = ()
    closed: tuple[Path, ...] = ()
    system: tuple[Path, ...] = ()
    """The programs and libraries, which scripts and drivers read too."""
    on_server: bool = False
    """The job is the built-in agent's, so the machine's own logins are the server's and not for it."""

    def allows(self, path: Path, write: bool = False) -> bool:
        real = resolved(path)
        for folder in (real, *real.parents):
            if str(folder).casefold() in self._closed_names:
                return False
            if folder in self.writable or (not write and folder in self.readable):
                return True
        return False

    @cached_property
    def _closed_names(self) -> set[str]:
        """On Windows and macOS, another letter case names the same folder."""
        return {str(each).casefold() for each in self.closed}

    @property
    def listed(self) -> list[Path]:
        """The folders whose names can be seen, though not all in them can be read."""
        return [path for path in self.readable + self.writable if self.allows(path)]

    def require(self, path: Path, write: bool = False) -> None:
        """Refuses a path that is out of reach, in the same words whether or not the file exists."""
        if not self.allows(path, write):
            raise out_of_reach(path, write)

    @cached_property
    def whole_readable(self) -> list[Path]:
        """The files and folders that are allowed with all that is in them, for a guard that has no exceptions."""
        return self._whole(self.readable + self.writable)

    @cached_property
    def whole_writable(self) -> list[Path]:
        return self._whole(self.writable)

    def _whole(self, opened: tuple[Path, ...]) -> list[Path]:
        return [each for path in opened if self.allows(path) for each in without(path, self.closed)]


def resolved(path: Path | str) -> Path:
    """The real path. Unlike `Path.resolve`, it does not fail on a loop of links."""
    return Path(os.path.realpath(path))


def out_of_reach(path: Path | str, write: bool = False) -> RefusedError:
    if write:
        return RefusedError(
            _("a job on this agent may not write to {path}.", path=path),
            _("Have the server or the agent started with --allow-write and that folder."),
        )
    return RefusedError(
        _("a job on this agent may not read {path}.", path=path),
        sentences(
            advise(
                _("Put the file among the workspace's data files, or in a remote agent's home."),
                _("Upload the file, or put it in a remote agent's home."),
                "files",
            ),
            _("Or have the server or the agent started with --allow-read and its folder."),
        ),
    )


def without(path: Path, closed: Collection[Path]) -> Iterator[Path]:
    """The path itself or, if something closed is in it, the rest of what it holds."""
    depth = len(path.parts)
    inside = [each for each in closed if each.parts[:depth] == path.parts]
    if not inside:
        yield path
    elif path not in inside:
        on_the_way = {each.parts[depth] for each in inside}
        with suppress(OSError), os.scandir(path) as entries:
            # A link is judged by where it leads.
            for name in [each.name for each in entries if not each.is_symlink()]:
                yield from without(path / name, inside) if name in on_the_way else [path / name]
