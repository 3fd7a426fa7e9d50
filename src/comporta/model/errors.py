"""Errors that a user can act on. Each class has the exit code of the command that it ends."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from comporta.model.i18n import _
from comporta.model.messages import advise, rewritten

_HELD = {5, 32, 33, 145, 1224}
"""Access denied, a sharing or a lock violation, a folder that is not yet empty, and a file that is mapped."""
# As Python, Arrow, DuckDB, Delta Lake and SQLite word it, on Unix and on Windows.
_DISK_FULL = re.compile(r"No space left on device|Dis[kc] quota exceeded|not enough space on the disk|or disk is full")
_LONGEST_TEXT = 20_000


class ComportaError(Exception):
    """The base of all of Comporta's errors. `cause` says what went wrong and where; `advice`, what to do next."""

    exit_code = 9

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice

    def __str__(self) -> str:
        return self.cause + "\n" + self.advice if self.advice else self.cause

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles whole, whatever a subclass's `__init__` takes."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class UsageError(ComportaError):
    exit_code = 2


class NotFoundError(ComportaError):
    exit_code = 5


class NotAllowedError(ComportaError):
    exit_code = 6


class SignedOutError(NotAllowedError):
    """The server does not know who asks."""


class ThrottledError(NotAllowedError):
    """Too many tries."""


class UnreachableError(ComportaError):
    exit_code = 7


class InvalidError(ComportaError):
    exit_code = 8


class RefusedError(ComportaError):
    """The request is well formed, and going ahead would do harm."""


class TimedOutError(RefusedError):
    """A query passed its time limit."""


class TooLargeError(RefusedError):
    """A query passed its limit of memory."""


class ConflictError(RefusedError):
    """Someone else changed it first."""


class UnconfirmedError(RefusedError):
    """The same request goes through if it accepts these codes."""

    def __init__(self, cause: str, advice: str, codes: Iterable[str]) -> None:
        super().__init__(cause, advice)
        self.codes = list(codes)


class SourceError(ComportaError):
    """A database could not be reached, or rejected a query."""


class TransientError(SourceError):
    """It may pass, as a cut connection or a deadlock does, so the work may be started again this many times."""

    def __init__(self, cause: str, advice: str, retries: int) -> None:
        super().__init__(cause, advice)
        self.retries = retries


class DataError(ComportaError):
    """The rows or their columns cannot be handled exactly."""


class CancelledError(ComportaError):
    def __init__(self) -> None:
        super().__init__(_("cancelled."))


class DiskFullError(ComportaError):
    def __init__(self, folder: Path | str | None) -> None:
        cause = _("a disk is full, or its quota is used up.")
        if folder is not None:
            cause = _("the disk that holds {folder} is full, or its quota is used up.", folder=Path(folder).absolute())
        super().__init__(cause, _("Make free space there, then try again."))


class DependentsError(ComportaError):
    exit_code = 13


class UnexpectedError(ComportaError):
    """A fault in Comporta itself."""


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence, with a leading space, that offers the nearest known name. If none is near, `otherwise`."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return " " + _("Did you mean {name}?", name=by_folded[near[0]]) if near else otherwise and " " + otherwise


def shortened(text: str) -> str:
    """A cause, a warning or a log line, which may quote a value of any size, at a size fit to be sent and kept."""
    return text if len(text) <= _LONGEST_TEXT else rewritten(text, text[:_LONGEST_TEXT]) + "…"


def is_disk_full(error: BaseException | None) -> bool:
    """Whether it or an earlier error tells of a full disk. A failed writer often fails again as it closes."""
    if error is None or isinstance(error, ComportaError):
        return isinstance(error, DiskFullError)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return bool(_DISK_FULL.search(str(error))) or is_disk_full(error.__cause__ or error.__context__)


def is_held(error: BaseException) -> bool:
    """Whether Windows may have refused because another program, such as an antivirus, has the file open."""
    return getattr(error, "winerror", None) in _HELD


def explain(error: BaseException) -> ComportaError:
    """Word any exception for a user."""
    if isinstance(error, ComportaError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return CancelledError()
    if is_disk_full(error):
        written = getattr(error, "filename2", None) or getattr(error, "filename", None)
        return DiskFullError(Path(written).parent if isinstance(written, str | Path) else None)
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
        if "AWS Error" in cause:
            advice = _("Check that the store is up, and the AWS_* settings: its address, the region and the keys.")
            return ComportaError(cause, advice)
        if is_held(error):
            advice = _(
                "Another program may have the file open. Close it there, or have the antivirus skip that folder, "
                "then try again."
            )
            return ComportaError(cause, advice)
        return ComportaError(cause, _("Check the disk's free space and the folder's permissions, then try again."))
    return UnexpectedError(
        _("unexpected {kind}: {error}", kind=type(error).__name__, error=error),
        advise(
            _("Run it again with COMPORTA_DEBUG=1 to see where, and report it."),
            _("This is a fault in Comporta. Please report it."),
        ),
    )


def newer_format(path: object, found: int, known: int) -> RefusedError:
    cause = _("{path} was written by a newer Comporta: it has format {found}, and this one knows up to {known}.")
    return RefusedError(cause.format(path=path, found=found, known=known), _("Upgrade Comporta."))
