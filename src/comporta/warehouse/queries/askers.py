"""For whom a query runs, which decides the workers that it may use on a server."""

from collections.abc import Hashable
from typing import NamedTuple


class Asker(NamedTuple):
    user: Hashable | None
    """None for a load, which waits for a worker as long as it takes."""
    of_flow: bool = False
    """Flows have workers of their own, which users' queries never hold."""
    row_bytes: int = 64 << 20
    """The server takes no larger row."""


LOAD = Asker(None, of_flow=True)
PREVIEW = Asker("previews", of_flow=True)
"""All previews count as one user, and so leave a worker to the loads."""
