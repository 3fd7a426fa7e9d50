"""Loads what other packages add through entry points."""

from importlib.metadata import entry_points
from typing import TypeVar

from comporta.model.errors import ComportaError
from comporta.model.i18n import _

T = TypeVar("T")


def plugins(group: str, expected: type[T]) -> list[T]:
    found = []
    for entry in entry_points(group=group):
        try:
            plugin = entry.load()
            if not isinstance(plugin, expected):
                raise TypeError(_("it is not a {expected}", expected=expected.__name__))
        except Exception as error:
            raise ComportaError(
                _("the plug-in {name} did not load: {error}", name=entry.value, error=error),
                _("Upgrade or uninstall the package that brings it."),
            ) from error
        found.append(plugin)
    return found
