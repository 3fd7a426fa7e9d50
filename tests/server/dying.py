"""As a program: a command that kills itself at the step in the file `die-at`: `before STEP` or `after STEP`."""

import os
import pkgutil
import signal
from pathlib import Path

COMMIT = "deltalake:DeltaTable.create_write_transaction"
GATE = "comporta.tenant.runs.run:pass_gates"
MOST_RESUMED = 1
"""Fewer than the real one, since each takes a new server."""


def _watch(step):
    module, _colon, path = step.partition(":")
    holder, _dot, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{holder}")
    function = getattr(owner, name)

    def die(when):
        if (orders := Path("die-at")).exists() and orders.read_text() == f"{when} {step}":
            orders.unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    def call(*arguments, **options):
        die("before")
        result = function(*arguments, **options)
        die("after")
        return result

    setattr(owner, name, call)


if __name__ == "__main__":
    from comporta.cli.main import comporta
    from comporta.tenant.runs import recovery

    recovery.MOST_RESUMED = MOST_RESUMED
    for each in (COMMIT, GATE):
        _watch(each)
    comporta()
