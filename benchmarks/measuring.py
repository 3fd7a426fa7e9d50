"""Times whole processes. This one stays small, since a child's peak memory starts from its parent's."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    output: str = ""
    cpu_seconds: float = 0


def measure(command: Sequence[object], **environment: str) -> Measure:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        # A contender that syncs its own files would otherwise wait for what others left unwritten.
        os.sync()
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=os.environ | environment)
        _pid, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} ended with {process.returncode}:\n{output.read()}{errors.read()}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Measure(seconds, megabytes, output.read(), usage.ru_utime + usage.ru_stime)


def summary(measures: list[Measure]) -> Measure:
    """The median times, and the highest peak."""
    return Measure(
        statistics.median(each.seconds for each in measures),
        max(each.megabytes for each in measures),
        cpu_seconds=statistics.median(each.cpu_seconds for each in measures),
    )


def fingerprint(kind: str, location: object) -> str:
    return measure([sys.executable, Path(__file__).with_name("fingerprint.py"), kind, location]).output.strip()


def require_equal(name: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{name} is wrong: it gave {found}, and {expected} was expected.")
