"""What this machine can run."""

import platform
import uuid
from collections.abc import Callable
from importlib.util import find_spec

from comporta.api.assignments import PROTOCOL, Report
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import sources
from comporta.sources.source import Driver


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
    """What is missing here, by kind of node. System libraries stay loaded, so try them only in a child process."""
    from comporta.nodes.scripts.csharp.sdk import OLDEST, find_sdk

    found = {} if _works(find_sdk) else {"CSharpProcessor": f".NET SDK {OLDEST}+"}
    for source in sources().values():
        if source.driver and (needed := _lacking_for(source.driver, with_libraries)):
            found[source.node] = needed
    return found


def _lacking_for(driver: Driver, with_libraries: bool) -> str | None:
    if not _works(lambda: find_spec(driver.module)):
        return f"comporta[{driver.extra}]"
    if with_libraries and driver.library and not _works(lambda: driver.load_library(driver.load())):
        return driver.library
    return None


def _works(trial: Callable[[], object]) -> bool:
    try:
        return trial() is not None
    except Exception:
        return False
