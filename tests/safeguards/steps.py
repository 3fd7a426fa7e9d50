"""The steps of a run from staging to its record. As a program: run a command, and die at the given step."""

import os
import pkgutil
import signal
import sys
from itertools import count

STEPS = [
    "comporta.columnar.parquet:_write_file",
    "comporta.tenant.running:gated_report",
    "comporta.catalog.runs:Runs.update",
    "comporta.warehouse.storage:Storage.sync",
    "deltalake:DeltaTable.create_write_transaction",
    "deltalake.table:TableAlterer.add_columns",
    "comporta.warehouse.storage:Storage.clear_staging",
    "comporta.catalog.runs:Runs.close",
]


def watch_steps(at_step, patch=setattr):
    """`at_step` is called before and after each."""

    def watched(function):
        def call(*arguments, **options):
            at_step()
            result = function(*arguments, **options)
            at_step()
            return result

        return call

    for step in STEPS:
        module, _colon, path = step.partition(":")
        holder, _dot, name = path.rpartition(".")
        owner = pkgutil.resolve_name(f"{module}:{holder}")
        patch(owner, name, watched(getattr(owner, name)))


if __name__ == "__main__":
    from comporta.cli.main import comporta

    last, steps = int(sys.argv.pop(1)), count()
    watch_steps(lambda: next(steps) == last and os.kill(os.getpid(), signal.SIGKILL))
    comporta()
