"""How a source names its connection's class without importing it, since that brings in Arrow."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import Any

from comporta.sources.source import Connection
from comporta.sources.visit import Visit


def connect_with(connection: str) -> Callable[[Any, Visit], AbstractContextManager[Connection]]:
    """A source's `connect`, given its `DbapiConnection` as `module:Class`."""

    def connect(config: Any, visit: Visit) -> AbstractContextManager[Connection]:
        from comporta.sources.dbapi.threaded import on_own_thread

        return on_own_thread(resolve_name(connection)(config, visit))

    return connect
