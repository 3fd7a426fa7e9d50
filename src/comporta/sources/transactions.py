"""What a database tells of the transactions that were open when a connection took its snapshot.

Such a transaction may yet commit a row whose cursor is below those that the connection reads.
"""

from collections.abc import Callable
from typing import NamedTuple


class OpenTransactions(NamedTuple):
    mark: str
    """Stands for all that may have been open, in the source's own terms. Empty if surely none was."""
    ended: Callable[[str], bool]
    """Whether all those of an earlier connection's mark had ended before this snapshot. It asks the server nothing."""


NONE_OPEN = OpenTransactions("", lambda _mark: True)
