"""Times that are finer than a table's microseconds."""

from comporta.model.i18n import _
from comporta.sources.visit import Visit

_KEPT_DIGITS = 6


def note_finer_time(visit: Visit, column: str, digits: int | None) -> None:
    """The drivers drop the further digits unseen, so only the column's type tells that there may be any."""
    if digits and digits > _KEPT_DIGITS:
        line = _(
            "{column} has {digits} digits of a second; those after the sixth are cut, never rounded up.",
            column=column,
            digits=digits,
        )
        visit.log(line)
