"""Hands slices to a cluster, so many at a time, and hands a lost one out again."""

import pickle
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from comporta.api.cancellation import Cancellation
from comporta.api.executors import SliceContext
from comporta.executors.ray.link import Event, Link
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _, language
from comporta.model.messages import advise

T = TypeVar("T")
R = TypeVar("R")
TRIES = 3
BUSY_SECONDS = 3600.0
"""How long to wait for a CPU that other work holds, while none of the run's slices has one."""
_QUIET_SECONDS = 10.0


class Ray(AbstractContextManager["Ray"]):
    """Joins the cluster when first asked for something, so a job without slices needs none."""

    remote = True

    def __init__(self, scratch: Path, cancellation: Cancellation, log: Callable[[str], None]) -> None:
        self._scratch, self._cancellation, self._log = scratch, cancellation, log
        self._link: Link | None = None
        self._turn = threading.Lock()
        """Two extractors may be opened on two threads, and the link has one listener."""

    def __exit__(self, *_error: object) -> None:
        self._leave()

    def most_at_once(self) -> int:
        with self._turn:
            return max(self._joined().cpus or 0, 1)

    def map(
        self, work: Callable[[T, SliceContext], R], items: Sequence[T], at_once: int, context: SliceContext
    ) -> list[R]:
        with self._turn:
            try:
                return _Slices(self._joined(), work, items, self._log).results(at_once, context) if items else []
            except BaseException:
                self._leave()
                raise

    def _leave(self) -> None:
        """Ends the driver and its tasks, so none is left to write or to hold a connection."""
        if link := self._link:
            self._link = None
            link.close()

    def _joined(self) -> Link:
        link = self._link = self._link or Link(self._scratch)
        while link.cpus is None:
            self._cancellation.check()
            link.listen()
        return link


class _Slices:
    def __init__(self, link: Link, work: object, items: Sequence[object], log: Callable[[str], None]) -> None:
        self._link, self._work, self._items, self._log = link, pickle.dumps(work), items, log
        self._version = version("comporta")
        self._waiting = deque(range(len(items)))
        self._nodes: dict[int, str | None] = {}
        """The node of each slice in flight. None until it has started."""
        self._rows, self._losses = [0] * len(items), Counter[int]()
        self._results: dict[int, Any] = {}
        self._worked = self._had_cpus = time.monotonic()
        self._said_waiting = False

    def results(self, at_once: int, context: SliceContext) -> list[Any]:
        while len(self._results) < len(self._items):
            context.cancellation.check()
            while self._waiting and len(self._nodes) < at_once:
                self._nodes[place := self._waiting.popleft()] = None
                self._link.start(place, self._version, self._work, pickle.dumps(self._items[place]), language())
            if event := self._link.listen():
                self._note(event)
                context.progress(sum(self._rows))
            self._require_cpus()
        return [self._results[place] for place in range(len(self._items))]

    def _note(self, event: Event) -> None:
        kind, place, value = event
        self._worked = time.monotonic()
        node = self._nodes[place] or _("a node")
        facts = {"slice": place + 1, "count": len(self._items)}
        match kind:
            case "started":
                self._nodes[place] = value
                self._log(_("Slice {slice} of {count} runs on {node}.", node=value, **facts))
            case "rows":
                self._rows[place] = value
            case "done":
                del self._nodes[place]
                self._results[place] = pickle.loads(value)
            case "failed":
                if isinstance(error := pickle.loads(value), ComportaError):
                    # What is missing or out of reach there may not be so here.
                    error.cause = _("on the Ray node {node}: {cause}", node=node, cause=error.cause)
                raise error
            case "unfit":
                raise _unfit(node, value, self._version)
            case "lost":
                self._again(
                    place, _("slice {slice} of {count} was lost on {node}: {reason}.", node=node, reason=value, **facts)
                )

    def _again(self, place: int, cause: str) -> None:
        self._losses[place] += 1
        if self._losses[place] == TRIES:
            raise ComportaError(
                _("after {count} tries, {cause}", count=TRIES, cause=cause),
                _("See Ray's logs on that node, and whether it is short of memory."),
            )
        self._log(_("Starting a slice again: {cause}", cause=cause))
        del self._nodes[place]
        self._rows[place] = 0
        self._waiting.appendleft(place)

    def _require_cpus(self) -> None:
        now, address = time.monotonic(), self._link.address
        if self._link.cpus:
            self._had_cpus = now
        if any(self._nodes.values()):
            self._worked = now
        elif now - self._had_cpus > self._link.patience:
            raise RefusedError(
                _("the Ray cluster at {address} has no node with a CPU.", address=address),
                advise(
                    _("Start a worker node, or run with --executor threads."),
                    _("Have whoever runs the server start a worker node, or set the tenant's executor to threads."),
                ),
            )
        elif now - self._worked > BUSY_SECONDS:
            raise RefusedError(
                _("the Ray cluster at {address} had no free CPU for an hour.", address=address),
                advise(
                    _("See what holds them with 'ray status', or run with --executor threads."),
                    _("Have whoever runs the server see what holds them, or set the tenant's executor to threads."),
                ),
            )
        elif now - self._worked > _QUIET_SECONDS and not self._said_waiting:
            self._said_waiting = True
            self._log(_("Waiting for a free CPU in the Ray cluster."))


def _unfit(node: str, found: str | None, wanted: str) -> RefusedError:
    facts = {"node": node, "found": found, "wanted": wanted}
    return RefusedError(
        _("the Ray node {node} has Comporta {found}, and this is {wanted}.", **facts)
        if found
        else _("the Ray node {node} has no Comporta.", **facts),
        _("On every node, install Comporta {wanted} for the Python that runs Ray.", **facts),
    )
