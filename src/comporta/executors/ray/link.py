"""The run's end of its Ray driver."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from comporta.api.cancellation import POLL_SECONDS
from comporta.model.errors import ComportaError, NotAllowedError, RefusedError, UnreachableError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.sandbox.groups import own_group

_SECONDS_VARIABLE = "COMPORTA_RAY_SECONDS"
_STOP_SECONDS = 10


class Event(NamedTuple):
    kind: str
    place: int = 0
    value: Any = None


class Link:
    def __init__(self, scratch: Path) -> None:
        if find_spec("ray") is None:
            raise ComportaError(
                _("the executor is ray, and Ray is not installed."),
                _("Install the cluster's version with: {command}", command=f"{sys.executable} -m pip install ray"),
            )
        self.address, self.patience = _address(), _patience()
        self.cpus: int | None = None
        """None until the cluster has answered."""
        self._heard = time.monotonic()
        self._events, self._orders = SimpleQueue[Event](), SimpleQueue[object]()
        (folder := scratch / "ray").mkdir(exist_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "comporta.executors.ray.driver", self.address, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("COMPORTA_DEBUG") else subprocess.DEVNULL,
            # Or a call to Ray without a connection would start a cluster.
            env={**os.environ, "RAY_ENABLE_AUTO_CONNECT": "0"},
            **own_group(),
        )
        self._threads = [threading.Thread(target=each, name="ray", daemon=True) for each in (self._read, self._write)]
        for thread in self._threads:
            thread.start()

    def start(self, place: int, *arguments: object) -> None:
        self._orders.put((place, arguments))

    def listen(self) -> Event | None:
        """Waits a moment. Gives what became of a slice, if anything did; raises if the cluster is not there."""
        try:
            event = self._events.get(timeout=POLL_SECONDS)
        except Empty:
            if time.monotonic() - self._heard > self.patience:
                raise self._away(_("no answer in {seconds:g} s", seconds=self.patience)) from None
            return None
        match event:
            case "cpus", _place, count:
                self.cpus, self._heard = count, time.monotonic()
                return None
            case "refused", _place, ("AuthenticationError", _reason):
                raise NotAllowedError(
                    _("the Ray cluster at {address} did not accept this machine's token.", address=self.address),
                    _("Put the cluster's token in ~/.ray/auth_token or the file that RAY_AUTH_TOKEN_PATH names."),
                )
            case "refused", _place, (_kind, reason) if reason.startswith("No node info found"):
                raise self._away(_("no node of it runs on this machine"))
            case "refused", _place, (_kind, reason) if reason.startswith("Version mismatch"):
                raise RefusedError(
                    _("the Ray cluster at {address} has another version of Ray or of Python.", address=self.address),
                    _("Install Comporta and the cluster's Ray for the Python that the cluster runs."),
                )
            case "refused", _place, (_kind, reason):
                raise self._away(reason)
            case "ended", _place, code:
                raise self._away(_("the Ray driver exited with code {code}", code=code))
        return event

    def close(self) -> None:
        """Stops the tasks that are still running, and waits for that."""
        self._orders.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._process.kill()
        for thread in self._threads:
            thread.join(_STOP_SECONDS)

    def _away(self, reason: str) -> UnreachableError:
        facts = {"address": self.address, "reason": reason}
        if self.cpus is not None:
            cause = _("the Ray cluster at {address} was lost: {reason}.", **facts)
            return UnreachableError(
                cause, _("Check its head and this machine's node with 'ray status', and run again.")
            )
        return UnreachableError(
            _("the Ray cluster at {address} could not be joined: {reason}.", **facts),
            _(
                "It must be up, with this machine as a node: ray start --address {address} --num-cpus 0",
                address="HOST:PORT" if self.address == "auto" else self.address,
            ),
        )

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as events, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._events.put(Event(*pickle.load(events)))
        self._events.put(Event("ended", 0, self._process.wait()))

    def _write(self) -> None:
        """Sends orders from a thread, so that a driver that is stuck cannot hold up a cancel."""
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as orders:
            while order := self._orders.get():
                pickle.dump(order, orders)
                orders.flush()


def _address() -> str:
    """RAY_ADDRESS, checked: Ray takes `local`, or no address, as an order to start a cluster."""
    address = os.environ.get("RAY_ADDRESS", "")
    advice = advise(
        _("Set it to the HOST:PORT of the cluster's head, or run with --executor threads."),
        _("Have whoever runs the server set it to the HOST:PORT of the cluster's head."),
    )
    if not address:
        raise UsageError(_("the executor is ray, and RAY_ADDRESS names no cluster."), advice)
    if not re.fullmatch(r"auto|(\[[\w:.]+\]|[\w.-]+):\d{1,5}", address):
        # It is not shown, since a URL may hold a password.
        raise UsageError(_("RAY_ADDRESS is neither HOST:PORT nor auto."), advice)
    return address


def _patience() -> float:
    text = os.environ.get(_SECONDS_VARIABLE) or "60"
    with suppress(ValueError):
        if 1 <= float(text) <= 3600:
            return float(text)
    raise UsageError(_("{name} is {value}.", name=_SECONDS_VARIABLE, value=text), _("Give it a number from 1 to 3600."))
