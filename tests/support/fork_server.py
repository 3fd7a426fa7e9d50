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
from pathlib import Path

_PACKAGES = ("server", "library", "workspace", "tenant", "catalog", "warehouse", "lint", "engine", "columnar")
_LIBRARIES = (
    "typer",
    "sqlalchemy.dialects.sqlite",
    "sqlalchemy.dialects.postgresql.psycopg",
    "anyio._backends._asyncio",
)


def _load():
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


def _run(arguments, folder, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    # As `python -m` would leave them.
    sys.path.insert(0, str(Path.cwd()))
    sys.argv[1:] = arguments
    runpy.run_module("comporta", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    del sys.path[0]
    gc.disable()
    _load()
    gc.freeze()
    gc.enable()
    _run(**_next_command(socket.socket(fileno=int(sys.argv[1]))))
