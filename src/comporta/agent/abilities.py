"""What this machine can run."""

import platform
import uuid
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

from comporta.api.assignments import PROTOCOL, Report
from comporta.nodes.registry import node_kinds

_DRIVERS = {
    "mysql": "pymysql",
    "sqlserver": "mssql_python",
    "oracle": "oracledb",
    "firebird": "firebird.driver",
    "informix": "pyodbc",
    "odbc": "pyodbc",
    "iris": "iris",
    "bigquery": "google.cloud.bigquery",
}
"""By type of credential, which is also the name of its extra."""


def report(lacking: dict[str, str]) -> Report:
    return Report(
        process=uuid.uuid4().hex,
        version=PROTOCOL,
        os=f"{platform.system()} {platform.release()} {platform.machine()}"[:200],
        host=platform.node()[:200],
        kinds=sorted(node_kinds().keys() - lacking.keys()),
        lacking=lacking,
    )


def lacking(with_libraries: bool) -> dict[str, str]:
    """By kind of node, what it would need. System libraries stay loaded, so try them only in a process that ends."""
    from comporta.nodes.scripts.csharp.sdk import OLDEST, find_sdk

    found = {} if _works(find_sdk) else {"CSharpProcessor": f".NET SDK {OLDEST}+"}
    for name, kind in node_kinds().items():
        if kind.source not in _DRIVERS:
            continue
        if not _is_installed(module := _DRIVERS[kind.source]):
            found[name] = f"comporta[{kind.source}]"
        elif with_libraries and module in _LIBRARIES and not _works(_LIBRARIES[module][1]):
            found[name] = _LIBRARIES[module][0]
    return found


def _is_installed(module: str) -> bool:
    return _works(lambda: find_spec(module))


def _works(trial: Callable[[], object]) -> bool:
    try:
        return trial() is not None
    except Exception:
        return False


_LIBRARIES: dict[str, tuple[str, Callable[[], object]]] = {
    "pyodbc": ("unixODBC", lambda: import_module("pyodbc")),
    "firebird.driver": ("fbclient 3+", lambda: import_module("firebird.driver").get_api()),
}
