"""What a script is given on an agent: its own folder and its job's reach, and nothing else that the job holds."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from comporta.model.environment import plumbing
from comporta.nodes.full_kind import FullContext
from comporta.sandbox.system import system_paths


def script_environment(folder: Path, context: FullContext) -> dict[str, str]:
    if context.bench.reach is None:
        return context.environment
    (own := folder / "home").mkdir(exist_ok=True)
    return plumbing(os.environ) | context.environment | dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), str(own))


def script_bounds(folder: Path, programs: Sequence[Path], context: FullContext) -> dict[str, Any] | None:
    """For the warden. None in one's own workspace."""
    if (reach := context.bench.reach) is None:
        return None
    paths = {
        "read": [*system_paths([reach.home, *reach.closed], programs), *reach.whole_paths()],
        "write": [folder, *reach.whole_paths(write=True)],
        "listed": reach.listed,
    }
    return {name: list(map(str, found)) for name, found in paths.items()}
