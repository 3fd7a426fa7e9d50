"""What runs or plans changed, in words."""

from collections.abc import Sequence
from typing import Protocol

from comporta.model.i18n import _, number


class Counted(Protocol):
    @property
    def inserted(self) -> int: ...
    @property
    def updated(self) -> int: ...
    @property
    def deleted(self) -> int: ...


def changes(counts: Sequence[Counted]) -> str:
    return _(
        "{inserted} inserted, {updated} updated, {deleted} deleted.",
        inserted=number(sum(each.inserted for each in counts)),
        updated=number(sum(each.updated for each in counts)),
        deleted=number(sum(each.deleted for each in counts)),
    )
