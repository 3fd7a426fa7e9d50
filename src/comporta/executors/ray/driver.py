"""The Ray driver: a process of its own, which starts the tasks that it is sent and tells what becomes of them.

It is not the run's process because Ray ends a driver whose node is lost, takes over its signals, prints to its output,
cannot be interrupted while it connects, and records its command line, where a --var may hold a secret.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

Tell = Callable[[str, int, Any], None]
"""An event's kind, its slice and its value."""
_STOP_SECONDS = 8.0


def task(wanted: str, work: bytes, item: bytes, language: str) -> Iterator[tuple[str, Any]]:
    """Being in `__main__`, this travels as code, and so runs even on a node that has no Comporta."""
    import socket
    from importlib.metadata import PackageNotFoundError, version

    import ray

    yield "started", f"{socket.gethostname()} ({ray.util.get_node_ip_address()})"  # type: ignore[no-untyped-call]
    try:
        found = version("comporta")
    except PackageNotFoundError:
        found = None
    if found != wanted:
        yield "unfit", found
        return
    from comporta.executors.ray.worker import working

    yield from working(work, item, language)


def main(address: str, folder: str) -> None:
    # The run decides what a Ctrl-C means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    events, turn = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def tell(kind: str, place: int, value: Any) -> None:
        with turn, suppress(OSError):
            pickle.dump((kind, place, value), events)
            events.flush()

    # Ray puts the driver's folder first on every worker's import path, so it must not be the workspace.
    os.chdir(folder)
    running: dict[int, Any] = {}
    threading.Thread(target=_join, args=[address, tell], daemon=True).start()
    # The pipe's end is the order to stop, and it comes even if the run is killed.
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            place, arguments = pickle.load(sys.stdin.buffer)
            running[place] = _start(place, arguments)
            threading.Thread(target=_follow, args=[place, running, tell], daemon=True).start()
    try:
        _stop(list(running.values()))
    finally:
        os._exit(0)


def _join(address: str, tell: Tell) -> None:
    """Joins the cluster, and keeps telling how many CPUs it has, which also shows that it answers."""
    try:
        import ray

        ray.init(address, log_to_driver=False)
        while True:
            tell("cpus", 0, int(ray.cluster_resources().get("CPU", 0)))
            time.sleep(0.5)
    except Exception as error:
        tell("refused", 0, (type(error).__name__, _first_line(error.__cause__ or error)))


def _start(place: int, arguments: tuple[Any, ...]) -> Any:
    import ray

    # The run tries a lost slice again itself, so that its log can say so.
    remote: Any = ray.remote(num_cpus=1, max_retries=0, scheduling_strategy="SPREAD")(task)
    return remote.options(name=f"comporta slice {place + 1}").remote(*arguments)


def _follow(place: int, running: dict[int, Any], tell: Tell) -> None:
    import ray

    try:
        for reference in running[place]:
            kind, value = ray.get(reference)
            if kind not in ("started", "rows"):
                break
            tell(kind, place, value)
        else:
            raise EOFError
    except Exception as error:
        kind, value = "lost", _first_line(getattr(error, "cause", None) or error)
    del running[place]
    tell(kind, place, value)


def _stop(tasks: list[Any]) -> None:
    """Cancels the tasks, and gives them time to end their queries. Ray kills their workers once the driver is gone."""
    if tasks:
        import ray

        endings = [each.completed() for each in tasks]
        for ending in endings:
            ray.cancel(ending)
        ray.wait(endings, num_returns=len(endings), timeout=_STOP_SECONDS)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__


if __name__ == "__main__":
    main(*sys.argv[1:])
