"""Has a dataclass compile each of its methods at the first call, since a command calls very few of them."""

import dataclasses
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any


def defer_dataclass_methods() -> None:
    """Call it only in Comporta's own processes. From Python 3.13 on, a class's methods are compiled at once anyway."""
    if sys.version_info < (3, 13):
        vars(dataclasses)["_create_fn"] = partial(_deferred, vars(dataclasses)["_create_fn"])


def _deferred(create: Callable[..., Any], name: str, *parts: Any, **options: Any) -> Any:
    compiled = partial(create, name, *parts, **options)
    # Libraries read its signature.
    if name == "__init__":
        return compiled()
    compiled_once = cache(compiled)

    def method(self: object, *arguments: Any) -> Any:
        for owner in type(self).__mro__:
            if vars(owner).get(name) is method:
                setattr(owner, name, compiled_once())
        return compiled_once()(self, *arguments)

    method.__name__ = name
    return method
