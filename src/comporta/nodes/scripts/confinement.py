"""What a script is given on an agent: its own folder and its job's reach, and nothing else that the job holds."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from comporta.model.environment import plumbing
from comporta.nodes.kind import NodeContext


def script_environment(folder: Path, context: NodeContext) -> dict[str, str]:
    if context.runtime.reach is None:
        return context.environment
    (own := folder / "home").mkdir(exist_ok=True)
    return plumbing(os.environ) | context.environment | dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), str(own))


def script_bounds(folder: Path, programs: Sequence[Path], context: NodeContext) -> dict[str, Any] | None:
    """The limits that the warden puts on a script, or None in one's own workspace."""
    if (reach := context.runtime.reach) is None:
        return None
    paths = {
        "read": [*reach.system, *programs, *reach.whole_readable],
        "write": [folder, *reach.whole_writable],
        "listed": reach.listed,
    }
    return {name: list(map(str, found)) for name, found in paths.items()}
