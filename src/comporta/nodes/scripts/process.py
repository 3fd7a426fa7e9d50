"""Runs a program under the warden, for no longer than its timeout or the run."""

import json
import os
import subprocess
import sys
import threading
import time
import zoneinfo
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from comporta.api.cancellation import POLL_SECONDS
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.nodes.kind import NodeContext
from comporta.nodes.scripts.confinement import script_bounds, script_environment
from comporta.nodes.scripts.failures import ended_early
from comporta.nodes.scripts.printed import Printed

_WARDEN = Path(__file__).with_name("warden.py")
_LOG_SECONDS = 0.5
_GRACE_SECONDS = 10


def outcome_of(
    command: Sequence[str],
    request: dict[str, Any],
    timeout: float,
    settings: Mapping[str, str],
    folder: Path,
    context: NodeContext,
) -> dict[str, Any]:
    """Run a script's host. Only one that got to its end leaves an outcome, so no exit passes for success."""
    path = folder / "outcome.json"
    settings = {**settings, **_local_time(context.zone.key)}
    status = run_program(command, folder, context, timeout, json.dumps(request | {"outcome": str(path)}), settings)
    if status or not path.exists():
        raise ended_early(status)
    outcome: dict[str, Any] = json.loads(path.read_bytes())
    path.unlink()
    return outcome


def import_paths(context: NodeContext) -> list[str]:
    """A child imports what this process would, but never a pandas.py of the workspace's."""
    return [str(path) for entry in sys.path if (path := Path(entry).resolve()) != context.home.resolve()]


def _local_time(zone: str) -> dict[str, str]:
    """A script's today is the tenant's, as the run's is. Windows has no such setting for one process."""
    if os.name == "nt":
        return {}
    on_system = any(Path(folder, zone).exists() for folder in zoneinfo.TZPATH)
    return {"TZ": zone if on_system else f":{files('tzdata') / 'zoneinfo' / zone}"}


def run_program(
    command: Sequence[str],
    folder: Path,
    context: NodeContext,
    timeout: float,
    request: str = "",
    settings: Mapping[str, str] | None = None,
    log: Callable[[str], None] | None = None,
) -> int:
    """Gives its exit status. `request` is one line for its input, which keeps secrets off the disk and out of `ps`."""
    context.check_cancelled()
    printed = Printed(log or context.log)
    # A program's files are beside it.
    bounds = script_bounds(folder, [Path(command[0]).resolve().parent], context)
    orders = json.dumps({"bounds": bounds, "imports": import_paths(context)})
    warden = subprocess.Popen(
        [sys.executable, "-I", "-S", str(_WARDEN), *command],
        cwd=context.home,
        env=script_environment(folder, context) | dict(settings or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Out of reach of the signals that this process's group gets.
        start_new_session=True,
    )
    assert warden.stderr
    with warden.stderr:
        with _attended(warden, f"{orders}\n{request}", printed) as reader:
            started = logged = time.monotonic()
            while warden.poll() is None:
                context.check_cancelled()
                if timeout and time.monotonic() - started > timeout:
                    raise DataError(
                        _("the script was stopped at its timeout of {seconds:g} s.", seconds=timeout),
                        _("Raise the node's Timeout (0 is no limit), or look for a loop or a call that never ends."),
                    )
                if time.monotonic() - logged > _LOG_SECONDS:
                    printed.flush()
                    logged = time.monotonic()
                # The output ends when the warden does, and that can be waited for without polling.
                reader.join(POLL_SECONDS) if reader.is_alive() else time.sleep(0.001)
        said = warden.stderr.read().decode(errors="replace").strip()
    context.check_cancelled()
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
