"""Rows in a reply."""

from collections.abc import Callable

from comporta.api.jobs import Rows
from comporta.api.wire import MOST_ROWS
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number


def bounded(limit: int | None, read: Callable[[int], Rows]) -> Rows:
    """A caller who asks for more than a reply holds is told, and not given a part."""
    rows = read(min(limit or MOST_ROWS, MOST_ROWS))
    if rows.truncated and (limit is None or limit > MOST_ROWS):
        raise RefusedError(
            _("a server gives at most {count} rows at once, and there are more.", count=number(MOST_ROWS)),
            _("Ask for fewer, or use 'comporta table export'."),
        )
    return rows
