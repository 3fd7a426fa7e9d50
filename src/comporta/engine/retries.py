"""Starts a job again after a failure that may pass. From its beginning, so that no row comes twice."""

import random
from collections.abc import Callable
from typing import TypeVar

from comporta.api.host import JobHost
from comporta.model.errors import TransientError
from comporta.model.i18n import _, tenths

R = TypeVar("R")
FIRST_WAIT = 1.0
_GROWTH, _LONGEST_WAIT = 4, 120


def retried(run: Callable[[], R], host: JobHost) -> R:
    tried = 0
    while True:
        try:
            return run()
        except TransientError as error:
            if (tried := tried + 1) > error.retries:
                if error.retries:
                    error.cause = _("after {count} tries, {cause}", count=tried, cause=error.cause)
                raise
            # Uneven, so that flows that failed together do not come back together.
            wait = min(FIRST_WAIT * _GROWTH ** (tried - 1), _LONGEST_WAIT) * random.uniform(1, 1.25)
            host.log(_("Starting again in {seconds} s: {cause}", seconds=tenths(wait), cause=error.cause))
        host.cancellation.sleep(wait)
