"""What one visit to a file server is given, and the errors that any such visit may end in."""

import shutil
from collections.abc import Callable, Iterable
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from comporta.api.cancellation import Cancellation
from comporta.model.connection_failures import explained
from comporta.model.disk import writing_to
from comporta.model.errors import DiskFullError, SourceError, TransientError
from comporta.model.i18n import _

T = TypeVar("T")
CONNECT_SECONDS, SILENT_SECONDS = 15, 120


@dataclass(frozen=True)
class Trip:
    cancellation: Cancellation
    password: str | None = field(default=None, repr=False)
    retries: int = 0

    def make(self, work: Callable[[], T]) -> T:
        """Does the work on a thread of its own, so that a cancel need not wait for a silent server."""
        context = copy_context()
        return self.cancellation.wait_for(lambda: context.run(work))

    def save(self, chunks: Iterable[bytes], path: Path) -> int:
        """Writes a file, and gives its size."""
        with writing_to(path.parent), path.open("wb") as file:
            for chunk in chunks:
                self.cancellation.check()
                file.write(chunk)
            return file.tell()

    def broke_off(self, place: str, reason: object) -> SourceError:
        reason = getattr(reason, "strerror", None) or reason
        return TransientError(
            _("{place} could not be fetched: {reason}.", place=place, reason=explained(str(reason).strip(" .:\n"))),
            _("Check the address, the server and the network, then run again."),
            self.retries,
        )

    def changed(self, name: str) -> SourceError:
        return TransientError(
            _("{file} changed while it was being read.", file=name),
            _("Run again once it is complete. Have it written under another name, then renamed."),
            self.retries,
        )


def require_room(folder: Path, size: int) -> None:
    if size > shutil.disk_usage(folder).free:
        raise DiskFullError(folder)


def local_name(name: str) -> str:
    """The end of a server's name for a file, as any disk takes it. A server must not choose where it is written."""
    return "_" + "".join(each if each.isalnum() or each in ".-" else "_" for each in name[-50:]).rstrip(".")


def other_server(asked: str, own: str) -> SourceError:
    return SourceError(
        _("Path leads to {asked}, and its credential is only for {own}.", asked=asked, own=own),
        _("Correct Path, or make a credential for that server."),
    )
