"""Starts child processes: on Linux by forking one that has the engine loaded, which takes a few milliseconds."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Protocol

_STARTING = threading.Lock()
_SAFE_PATH = "PYTHONSAFEPATH"


class Pipe(Protocol):
    def send(self, message: Any, /) -> None: ...

    def recv(self) -> Any: ...

    def poll(self, timeout: float, /) -> bool: ...

    def close(self) -> None: ...


class Child(NamedTuple):
    process: BaseProcess
    pipe: Pipe


@contextmanager
def child_process(target: Callable[..., None], *arguments: Any) -> Iterator[Child]:
    """`target` takes its end of the pipe first. The process does not outlive this."""
    # The system libraries of macOS do not survive a fork.
    context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload(["comporta.agent.preloaded"])
    ours, theirs = context.Pipe()
    with ours:
        with theirs, _STARTING:
            before = os.environ.get(_SAFE_PATH)
            process = context.Process(target=_main, args=[theirs, before, target, arguments])
            # Or a file in the working folder could be imported in place of a library.
            os.environ[_SAFE_PATH] = "1"
            try:
                process.start()
            finally:
                _restore(before)
        try:
            yield Child(process, ours)
        finally:
            process.kill()
            process.join()


def _restore(safe_path: str | None) -> None:
    os.environ.pop(_SAFE_PATH, None)
    os.environ.update({} if safe_path is None else {_SAFE_PATH: safe_path})


def _main(pipe: Pipe, safe_path: str | None, target: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    _restore(safe_path)
    # A Ctrl-C is for the agent, which then stops its jobs in good order.
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    target(pipe, *arguments)
