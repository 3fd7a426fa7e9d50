"""What is built in and what other packages add through entry points, each loaded when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, TypeVar

from comporta.model.errors import ComportaError
from comporta.model.i18n import _

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """A lazy mapping by name. Plug-ins are looked for only for a name that is not built in, or for the whole list."""

    def __init__(self, built_in: Mapping[str, Callable[[], T]], added: Callable[[], Mapping[str, T]]) -> None:
        self._built_in = {name: cache(load) for name, load in built_in.items()}
        self._added = cache(added)

    def __getitem__(self, name: str) -> T:
        if not name:
            # A node that reads no database has no source, and that is not worth a look through every package.
            raise KeyError(name)
        return self._built_in[name]() if name in self._built_in else self._added()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._added(), *self._built_in]))

    def __len__(self) -> int:
        return len(self._added().keys() | self._built_in.keys())


def deferred(function: str) -> Callable[..., Any]:
    """Stands for `module:function`, which is imported at the first call, so that light commands load no Arrow."""
    return lambda *arguments: resolve_name(function)(*arguments)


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
