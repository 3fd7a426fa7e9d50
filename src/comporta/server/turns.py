"""How much of the server users may hold at once. A request waits for its turn without holding a thread.

The framework runs plain routes on 40 shared threads. Users get at most `ROUTES` of those, and logins 12, so the
agents and the health check always find one.
"""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from comporta.api.places import Places, Ticket
from comporta.model.errors import CancelledError, ThrottledError
from comporta.model.i18n import _, later

T = TypeVar("T")
_LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class Line:
    """The places for one kind of request, shared by user."""

    places: Places
    seconds: int
    """The longest wait."""
    kind: str

    async def turn(self, request: Request) -> Ticket:
        ticket = self.places.ticket(request.state.caller.id)
        try:
            if not ticket.done():
                await self._wait(ticket, request)
        except BaseException:
            ticket.leave()
            raise
        return ticket

    async def _wait(self, ticket: Ticket, request: Request) -> None:
        served, until = asyncio.wrap_future(ticket), time.monotonic() + self.seconds
        while not (await asyncio.wait([served], timeout=_LOOK_SECONDS))[0]:
            if await request.is_disconnected():
                raise CancelledError
            if time.monotonic() > until:
                raise self._refusal(ticket)

    def _refusal(self, ticket: Ticket) -> ThrottledError:
        if self.places.has_share(ticket.owner):
            cause = _("you have {count} {kind} going, the most for one user, and none ended in {seconds} s.")
            count = self.places.share
        else:
            cause = _("the server has {count} {kind} going, the most that it takes, and none was free in {seconds} s.")
            count = self.places.count
        cause = cause.format(count=count, kind=_(self.kind), seconds=self.seconds)
        return ThrottledError(cause, _("Try again when one has ended."))


ROUTES = Line(Places(16), 60, later("requests"))
LONG_CALLS = Line(Places(64), 10, later("long calls"))
TABLE_READS = Line(Places(4), 30, later("table reads"))
FILE_TRANSFERS = Line(Places(16), 60, later("file transfers"))


@cache
def queries() -> Line:
    from comporta.warehouse.queries.limits import sql_workers

    return Line(Places(sql_workers()), 10, later("queries"))


_for_steps, _unbounded = CapacityLimiter(8), CapacityLimiter(math.inf)


async def brief_step(step: Callable[[], T]) -> T:
    """Runs a short step of a user's request that has no turn, such as finding who calls, on threads kept for those."""
    return await to_thread.run_sync(step, limiter=_for_steps)


async def on_own_thread(work: Callable[[], T]) -> T:
    """Runs work that may block for long, and that a turn or a lease already bounds."""
    return await to_thread.run_sync(work, limiter=_unbounded)
