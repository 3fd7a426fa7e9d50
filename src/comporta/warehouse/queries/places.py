"""Shares a fixed number of places among those who ask for them."""

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.model.errors import ThrottledError
from comporta.model.i18n import _

_WAIT_SECONDS = 10
_MOST_WAITING = 16
"""Of one user's. Each holds one of the server's threads."""


@dataclass(eq=False)
class _Ticket:
    user: Hashable | None


class Places:
    """A user holds at most half of them, rounded up, and waits only briefly. A load, which is no user, has no bound."""

    def __init__(self, count: int) -> None:
        self.count, self._share = count, (count + 1) // 2
        self._held: Counter[Hashable | None] = Counter()
        self._waiting: list[_Ticket] = []
        self._changed = threading.Condition()

    @contextmanager
    def taken(self, user: Hashable | None, cancellation: Cancellation) -> Iterator[None]:
        self._take(_Ticket(user), cancellation)
        try:
            yield
        finally:
            with self._changed:
                self._held -= Counter([user])
                self._changed.notify_all()

    def _take(self, ticket: _Ticket, cancellation: Cancellation) -> None:
        user, until = ticket.user, time.monotonic() + _WAIT_SECONDS
        with self._changed:
            crowded = sum(each.user == user for each in self._waiting) >= _MOST_WAITING
            self._waiting.append(ticket)
            try:
                while self._next() is not ticket:
                    cancellation.check()
                    if user is not None and (crowded or time.monotonic() > until):
                        raise self._refusal(user)
                    self._changed.wait(POLL_SECONDS)
                self._held[user] += 1
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()

    def _next(self) -> _Ticket | None:
        """The loads in their order, and then the user who holds the fewest."""
        if self._held.total() >= self.count:
            return None
        fit = (each for each in self._waiting if each.user is None or self._held[each.user] < self._share)
        return min(fit, key=lambda each: -1 if each.user is None else self._held[each.user], default=None)

    def _refusal(self, user: Hashable) -> ThrottledError:
        if self._held[user] >= self._share:
            cause = _("the server is running as many of your queries as it takes at once: {count}.", count=self._share)
        else:
            cause = _("the server is running as many queries as it takes at once: {count}.", count=self.count)
        return ThrottledError(cause, _("Try again when one has ended."))
