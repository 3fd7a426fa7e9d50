"""Runs a program under the warden, for no longer than its timeout or the run."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from comporta.api.cancellation import POLL_SECONDS
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.nodes.kind import NodeContext
from comporta.nodes.scripts.printed import Printed

_WARDEN = Path(__file__).with_name("warden.py")
_LOG_SECONDS = 0.5
_GRACE_SECONDS = 10


def run_program(
    command: Sequence[str],
    context: NodeContext,
    timeout: float,
    request: str = "",
    settings: Mapping[str, str] | None = None,
    log: Callable[[str], None] | None = None,
) -> int:
    """Gives its exit status. `request` is one line for its input, which keeps secrets off the disk and out of `ps`."""
    context.bench.cancellation.check()
    printed = Printed(log or context.log)
    warden = subprocess.Popen(
        [sys.executable, "-I", "-S", str(_WARDEN), *command],
        cwd=context.home,
        env=context.environment | dict(settings or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Out of reach of the signals that this process's group gets.
        start_new_session=True,
    )
    assert warden.stderr
    with warden.stderr:
        with _attended(warden, request, printed) as reader:
            started = logged = time.monotonic()
            while warden.poll() is None:
                context.bench.cancellation.check()
                if timeout and time.monotonic() - started > timeout:
                    raise DataError(
                        _("the script was stopped at its timeout of {seconds} s.", seconds=f"{timeout:g}"),
                        _("Raise the node's Timeout (0 is no limit), or look for a loop or a call that never ends."),
                    )
                if time.monotonic() - logged > _LOG_SECONDS:
                    printed.flush()
                    logged = time.monotonic()
                # The output ends when the warden does, and that can be waited for without polling.
                reader.join(POLL_SECONDS) if reader.is_alive() else time.sleep(0.001)
        said = warden.stderr.read().decode(errors="replace").strip()
    context.bench.cancellation.check()
    try:
        return warden.returncode if warden.returncode < 0 else int(said)
    except ValueError:
        raise DataError(
            _("the script's process could not be started: {reason}.", reason=said),
            _("Check that this user may run that program."),
        ) from None


@contextmanager
def _attended(warden: subprocess.Popen[bytes], request: str, printed: Printed) -> Iterator[threading.Thread]:
    assert warden.stdin
    reader = threading.Thread(target=printed.drain, args=[warden.stdout], daemon=True)
    reader.start()
    try:
        with suppress(OSError):
            warden.stdin.write(request.encode() + b"\n")
            warden.stdin.flush()
        yield reader
    finally:
        with suppress(OSError):
            warden.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            warden.wait(_GRACE_SECONDS)
        reader.join(1)
        printed.finish()


def ended_early(status: int) -> DataError:
    """For a script's process that ended without a result, or badly after it."""
    names = {-each.value: each.name for each in signal.Signals}
    if names.get(status) == "SIGKILL":
        return DataError(
            _("the script's process was killed (SIGKILL), as the system does when memory runs out."),
            _("A script holds all its rows in memory. Give it fewer rows or columns, or use SQLProcessor."),
        )
    if 0 <= status <= 255:
        return DataError(
            _("the script exited, with code {code}, before its end.", code=status),
            _("Let it run to its end: an exit fails the run, whatever its code."),
        )
    return DataError(
        _("the script's process crashed ({signal}).", signal=names.get(status, hex(status))),
        _("See what it printed in the run's log. Look for an endless recursion or a faulty native library."),
    )
