"""The format of a table: what Comporta's own columns and its notes in the log mean."""

import re

from deltalake import DeltaTable

from comporta.model.errors import RefusedError
from comporta.model.i18n import _

FORMAT = 1
MARK = f"comporta.format={FORMAT}"
"""A table's Delta description. Delta Lake takes no property of ours in the commit that brings a table's first rows."""


class NewerFormatError(RefusedError):
    pass


def refuse_newer_format(table: int, delta: DeltaTable) -> None:
    """A table with no mark is of the first format."""
    mark = re.search(r"comporta\.format=([0-9]+)", delta.metadata().description or "")
    if mark and int(mark[1]) > FORMAT:
        facts = {"id": table, "found": mark[1], "known": FORMAT}
        raise NewerFormatError(
            _("table:{id} is in format {found}, and this Comporta knows formats up to {known}.", **facts),
            _("Upgrade Comporta; the table is as it was."),
        )
