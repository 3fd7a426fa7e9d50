"""A program that imports Comporta once, then forks a process for each command that `forks.py` sends it."""

import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import time
from importlib import import_module
from multiprocessing import forkserver, util
from pathlib import Path
from unittest.mock import patch

_PACKAGES = ("cli", "server", "library", "workspace", "tenant", "catalog", "warehouse", "lint", "engine", "columnar")
_LIBRARIES = (
    "typer",
    "sqlalchemy.dialects.sqlite",
    "sqlalchemy.dialects.postgresql.psycopg",
    "anyio._backends._asyncio",
    "uvicorn.lifespan.on",
)


def load():
    """Only imports and definitions: the threads of a connection or a query would not survive a fork."""
    from comporta.columnar.startup import spare_pandas
    from comporta.model.i18n import choose_language

    choose_language()
    spare_pandas()
    for name in _PACKAGES:
        package = import_module(f"comporta.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if ".migrations" not in module.name:
                import_module(module.name)
    for name in (*_LIBRARIES, "comporta.agent.preloaded"):
        import_module(name)


def _hash_cheaply():
    """A real hash takes a sixth of a second at each login. Servers that start as fresh interpreters still pay it."""
    from argon2 import PasswordHasher

    from comporta.tenant.access import passwords

    passwords._hasher = PasswordHasher(time_cost=1, memory_cost=64, parallelism=1)


def _next_command(requests):
    """Returns only in a new process, with the command that it is to run."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests.sendall(b".")
    while files := socket.recv_fds(requests, 1, 3)[1]:
        if os.fork() == 0:
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _watched(*files)
        for file in files:
            os.close(file)
    os._exit(0)


def _watched(caller, output, errors):
    """Forks again. The parent tells the caller the child's id, and then its exit code."""
    with socket.socket(fileno=caller) as link, link.makefile() as lines:
        command = json.loads(lines.readline())
        if pid := os.fork():
            try:
                os.close(output)
                os.close(errors)
                link.sendall(b"%d\n" % pid)
                link.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            finally:
                os._exit(0)
    for file, number in ((output, 1), (errors, 2)):
        os.dup2(file, number)
        os.close(file)
    return command


def _fork_for_jobs(_program, arguments, files):
    """Forks the process that an agent's jobs are forked from. As a new interpreter it would take a second."""
    from comporta.model.environment import for_jobs

    if pid := os.fork():
        return pid
    try:
        kept = for_jobs(os.environ, on_server=True)
        os.environ.clear()
        os.environ.update(kept)
        for file in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, *files}:  # noqa: PTH208
            os.closerange(file, file + 1)
        exec(arguments[-1], {})
    finally:
        os._exit(0)


def _run(program, arguments, folder, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    if arguments[0] == "serve" or arguments[:2] == ["agent", "start"]:
        # Now, while there is one thread. The tracker of resources is left to start with the first job.
        with patch.object(util, "spawnv_passfds", _fork_for_jobs), patch.object(forkserver, "resource_tracker"):
            forkserver.ensure_running()
    # As `python -m` would leave them.
    sys.path.insert(0, str(Path.cwd()))
    sys.argv[1:] = arguments
    if program[0] == "-m":
        runpy.run_module(program[1], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(program[0], run_name="__main__")


if __name__ == "__main__":
    del sys.path[0]
    gc.disable()
    load()
    _hash_cheaply()
    gc.freeze()
    gc.enable()
    _run(**_next_command(socket.socket(fileno=int(sys.argv[1]))))
