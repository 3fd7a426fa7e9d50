"""Holds each path that a node or a credential names against what its job may use."""

from pathlib import Path

from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.sandbox.reach import Reach, out_of_reach, resolved


def reachable(path: Path, reach: Reach | None, write: bool = False) -> Path:
    """The path to open. One that is refused is so whether or not its file exists."""
    if reach is None:
        return path
    reach.require(path, write)
    return direct(path)


def certificates(path: Path, reach: Reach | None) -> Path:
    """As `reachable`, for a CA's file, which may also be one of the system's."""
    return direct(path) if reach and _is_of_system(path, reach) else reachable(path, reach)


def installed(path: Path, reach: Reach | None) -> Path:
    """As `reachable`, for code that the job's process would load, since that process holds the passwords."""
    if reach is None:
        return path
    if resolved(path).is_relative_to(reach.home) or reach.allows(path, write=True):
        raise RefusedError(
            _("a job on this agent may not load a driver or its settings from {path}.", path=path),
            _("Install it outside the data files and the folders that jobs write to, and name it with --allow-read."),
        )
    if not (reach.allows(path) or _is_of_system(path, reach)):
        raise out_of_reach(path)
    return resolved(path)


def direct(path: Path) -> Path:
    """Without `..`, which would tell whether a closed folder on the way exists."""
    if ".." not in path.parts:
        return path
    after = len(path.parts) - path.parts[::-1].index("..")
    return resolved(Path(*path.parts[:after])).joinpath(*path.parts[after:])


def _is_of_system(path: Path, reach: Reach) -> bool:
    return any(map(resolved(path).is_relative_to, reach.system))
