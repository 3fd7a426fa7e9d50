"""The steps of a run from staging to its record."""

import multiprocessing
import os
import pkgutil
import signal
import sys
from itertools import count

from tests.support.project import invoke

STEPS = [
    "comporta.columnar.parquet:_write_file",
    "comporta.tenant.runs.run:pass_gates",
    "comporta.catalog.runs.records:Runs.update",
    "comporta.warehouse.storage:Storage.sync",
    "deltalake:DeltaTable.create_write_transaction",
    "comporta.warehouse.storage:Storage.put_new",
    "deltalake.table:TableAlterer.add_columns",
    "comporta.warehouse.storage:Storage.clear_staging",
    "comporta.catalog.runs.records:Runs.close",
]


def watch_steps(at_step, patch=setattr, more=()):
    """`at_step` is called before and after each."""

    def watched(function):
        def call(*arguments, **options):
            at_step()
            result = function(*arguments, **options)
            at_step()
            return result

        return call

    for step in (*STEPS, *more):
        module, _colon, path = step.partition(":")
        holder, _dot, name = path.rpartition(".")
        owner = pkgutil.resolve_name(f"{module}:{holder}")
        patch(owner, name, watched(getattr(owner, name)))


def killed_at(last, *command, more=()):
    """Runs a command in a process that dies at that step, and gives its exit code. `more` are further steps.

    It is forked from one that has the libraries loaded, since loading them would be most of the time.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.safeguards.loaded_libraries"])
    process = context.Process(target=_die_at, args=(last, list(map(str, command)), dict(os.environ), more))
    process.start()
    process.join(240)
    return process.exitcode


def _die_at(last, command, environment, more):
    os.environ.clear()
    os.environ.update(environment)
    steps = count()
    watch_steps(lambda: next(steps) == last and os.kill(os.getpid(), signal.SIGKILL), more=more)
    sys.exit(invoke(*command)[0])
