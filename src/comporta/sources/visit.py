"""What a source is given for one connection: its password and timeout, and the errors that it may raise."""

from __future__ import annotations

import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from comporta.api.cancellation import POLL_SECONDS
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.access import reachable
from comporta.model.connection_failures import explained
from comporta.model.contexts import Window
from comporta.model.errors import RefusedError, SourceError, TransientError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.sources.transactions import OpenTransactions

if TYPE_CHECKING:
    from comporta.columnar.outputs import NulledDates
    from comporta.columnar.rounding import Rounding

_STOP_AGAIN_SECONDS = 1


@dataclass(frozen=True)
class Visit:
    """What a source knows of one connection, and how it reports on it.

    Only the members that the manual lists for plug-ins are public; the constructor is not.
    """

    credential: str
    password: str | None
    """The credential's. It is masked in every log, warning and error."""
    timeout: float | None
    """The seconds that the query may take; None or 0 is no limit."""
    home: Path
    """The folder where relative paths start."""
    runtime: Runtime
    warn: Callable[[str, str], None] = lambda code, message: None
    """A doubt's code stops the run, and any other gives it the status `warning`, unless the flow accepts it."""
    log: Callable[[str], None] = lambda line: None
    """Adds a line to the run's log."""
    retries: int = 0
    window: Window | None = None
    """The days by which the query cuts its rows, if it does."""
    snapshot: str | None = None
    """What the source's `lead` gave. The connection is to see the rows that the leader sees."""
    nulled: NulledDates | None = None
    """Counts the dates that do not exist, where several connections' are told as one."""
    sizing: Callable[[Stream, list[int], Runtime], Stream] | None = None
    """Stands in for `sized_decimals`, where several connections' decimals need one size."""
    steady: bool = False
    """Several queries will come, one after another, and all are to see one snapshot. Only for a `steady` source."""
    on_transactions: Callable[[OpenTransactions], None] | None = None
    """Called once while connecting, by a source that can tell them for the snapshot that its queries will read."""
    on_live_read: Callable[[], None] = lambda: None
    """Called for a query that reads no snapshot, and so may miss or double a row that is changed meanwhile."""
    versioned: bool = False
    """The connection's `mark` will be asked for, and is to be of the snapshot that its queries read."""
    rounding: Rounding | None = None
    """The extractor's `Scale`."""

    @property
    def zone(self) -> ZoneInfo:
        """The tenant's time zone, in which the session is to read a date that it compares with a zoned column."""
        return self.runtime.zone

    @property
    def may_borrow_logins(self) -> bool:
        """Whether a driver may log in as the machine's user, with what the credential does not hold."""
        return not (self.runtime.reach and self.runtime.reach.on_server)

    def path(self, name: str, write: bool = False) -> Path:
        """A file or folder that the credential names, if the job may use it."""
        return reachable(self.home / name, self.runtime.reach, write)

    def sized(self, stream: Stream, unsized: list[int], scaleless: list[int]) -> Stream:
        """Gives the texts at the places `unsized` as decimals, after rounding those at `scaleless`."""
        from comporta.columnar.decimals import sized_decimals

        if self.rounding and scaleless:
            stream = self.rounding.applied(stream, scaleless, self.log)
        return (self.sizing or sized_decimals)(stream, unsized, self.runtime) if unsized else stream

    @contextmanager
    def interrupting(self, stop: Callable[[], object]) -> Iterator[None]:
        """While inside, a cancel or the timeout calls `stop`, from another thread and every second until it works.

        The run then ends as cancelled or timed out, whatever the driver raises.
        """
        cancellation, left, stopped = self.runtime.cancellation, threading.Event(), threading.Event()
        deadline = time.monotonic() + (self.timeout or math.inf)

        def watch() -> None:
            while not left.wait(_STOP_AGAIN_SECONDS if stopped.is_set() else POLL_SECONDS):
                if cancellation.requested or time.monotonic() >= deadline:
                    stopped.set()
                    # The work may have just closed what this would stop.
                    with suppress(Exception):
                        stop()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        except Exception:
            if not stopped.is_set():
                raise
        finally:
            left.set()
        # Also when nothing was raised: a driver may answer a stop by ending its rows early.
        if stopped.is_set():
            cancellation.check()
            raise self.timed_out()

    def cannot_connect(self, reason: str, *, transient: bool = False, advice: str | None = None) -> SourceError:
        """The error to raise, given the driver's words. A `transient` one may pass, so the run starts again."""
        why = explained(reason, at_login=True)
        cause = _("cannot connect with the credential {key}: {reason}", key=self.credential, reason=why)
        if transient:
            usual = _("Check that the server is up, and the credential's host, port, database, login and password.")
            return TransientError(cause, advice or usual, self.retries)
        if self.password is None and re.search("password|senha|login failed", reason, re.IGNORECASE):
            advice = advice or sentences(
                _("The credential has no password."),
                advise(
                    _("Write it as password in its file, and push."),
                    _("Type it in the credential, and save."),
                    "credentials",
                ),
            )
        return SourceError(
            cause,
            advice or advise(_("Correct the credential, and push it."), _("Correct the credential."), "credentials"),
        )

    def rejected(self, reason: str, advice: str | None = None) -> SourceError:
        """The error to raise when the database refuses a query. It is not tried again."""
        cause = _("the source {key} answered: {reason}", key=self.credential, reason=reason)
        return SourceError(cause, advice or _("Correct the SQL, or the rows it reads."))

    def broke_off(self, reason: str, *, transient: bool = True) -> SourceError:
        """The error to raise for a cut connection or a deadlock. The run starts again."""
        cause = _("the source {key} broke off: {reason}", key=self.credential, reason=reason)
        advice = _("Check the server and the network, then run again.")
        return TransientError(cause, advice, self.retries) if transient else SourceError(cause, advice)

    def refused_field(self, field: str, advice: str) -> RefusedError:
        facts = {"field": field, "key": self.credential}
        return RefusedError(
            _("a job on this agent may not use the field {field} of the credential {key}.", **facts), advice
        )

    def timed_out(self) -> SourceError:
        return SourceError(
            _("the query ran past its Timeout of {seconds:g} s.", seconds=self.timeout),
            _("Raise Timeout, or ask for fewer rows."),
        )
