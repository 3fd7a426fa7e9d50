"""An agent's server, token and folders, and its link to that server."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from itertools import chain, repeat
from pathlib import Path
from typing import TypeVar

import httpx
from filelock import FileLock, Timeout

from comporta.api.assignments import Assignment, RayStaging
from comporta.api.files import Folder
from comporta.client.link import Link, server_url
from comporta.model.errors import ComportaError, UnreachableError

T = TypeVar("T")
_OPENED = "opened.json"


@dataclass(frozen=True)
class Allowed:
    """What the machine's admin opened to jobs."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    variables: tuple[str, ...] = ()
    """Of the built-in agent. A remote one shows all of its own."""
    closed: tuple[Path, ...] = ()
    """Files that stay closed wherever they lie, such as the server's TLS key."""


@dataclass(frozen=True)
class AgentConfig:
    server: str
    token: str = field(repr=False)
    home: Path
    """Where relative paths start."""
    work: Path
    cache: Path
    jobs: int
    """How many runs at once."""
    allowed: Allowed = field(default_factory=Allowed)
    built_in: bool = False
    open_staging: Callable[[RayStaging], Folder] | None = None
    """Only the built-in agent can reach the warehouse."""
    owner: int | None = None
    """For the built-in agent, the tenant whose workspace is served."""

    def cache_of(self, tenant: int | None) -> Path:
        """The cache folder for a tenant's jobs. No two tenants share one."""
        is_guest = self.owner is not None and tenant not in (None, self.owner)
        return self.work.with_name(f"{self.cache.name}-{tenant}") if is_guest else self.cache

    def for_job(self, assignment: Assignment) -> "AgentConfig":
        """What a job's process is sent. To receive `open_staging` it imports the tenant, which doubles a small job."""
        cache, opener = self.cache_of(assignment.job.get("tenantId")), self.open_staging if assignment.ray else None
        return replace(self, token=assignment.key, cache=cache, open_staging=opener)

    @property
    def is_local(self) -> bool:
        host = httpx.URL(self.server).host
        with suppress(ValueError):
            return self.built_in or ip_address(host).is_loopback
        return host == "localhost"


class AgentLink(Link):
    """Gives up after `seconds` of silence. To its own machine it uses no proxy, which would see the secrets."""

    def __init__(self, config: AgentConfig, seconds: float) -> None:
        super().__init__(
            config.server,
            config.token,
            timeout=httpx.Timeout(seconds, connect=min(seconds, 10), pool=None),
            # The server drops a connection that has idled for five.
            limits=httpx.Limits(keepalive_expiry=3),
            trust_env=server_url(config.server).startswith("https") or not config.is_local,
        )


def pauses() -> Iterator[float]:
    """The seconds to wait between calls to a server that is away."""
    return chain((0.1, 0.25, 0.5, 1.0), repeat(2.0))


def persistently(
    call: Callable[[], T],
    seconds: float,
    sleep: Callable[[float], object],
    passing: tuple[type[ComportaError], ...] = (UnreachableError,),
) -> T:
    """Makes a call that is harmless to repeat, until `seconds` after its first failure."""
    until, waits = None, pauses()
    while True:
        try:
            return call()
        except passing:
            if time.monotonic() > (until := until or time.monotonic() + seconds):
                raise
        sleep(next(waits))


@contextmanager
def own_folder(config: AgentConfig, name: str) -> Iterator[Path]:
    """A folder for this process's jobs. Those that killed processes left are removed."""
    (work := config.work).mkdir(parents=True, exist_ok=True, mode=0o700)
    for folder in filter(Path.is_dir, list(work.iterdir())):
        if (lock := folder.with_suffix(".lock")).exists():
            with suppress(Timeout), FileLock(lock, blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
            _remove_if_idle(folder)
    own = work / name
    try:
        with FileLock(own.with_suffix(".lock")):
            own.mkdir()
            opened = [config.home, *config.allowed.read, *config.allowed.write]
            (own / _OPENED).write_text(json.dumps(list(map(str, opened))), encoding="utf-8")
            yield own
    finally:
        shutil.rmtree(own, ignore_errors=True)
        _remove_if_idle(own)


def opened_to_jobs(work: Path) -> Iterator[Path]:
    """The homes and the named folders of the agents that are running with this `work` folder."""
    for file in work.glob(f"*/{_OPENED}"):
        try:
            with FileLock(file.parent.with_suffix(".lock"), blocking=False):
                continue
        except Timeout:
            yield from map(Path, json.loads(file.read_bytes()))


def _remove_if_idle(folder: Path) -> None:
    with suppress(OSError):
        if not folder.exists():
            folder.with_suffix(".lock").unlink()
