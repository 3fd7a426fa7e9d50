"""A node's inputs as pandas frames."""

from pathlib import Path
from typing import Any

from comporta.nodes.scripts.files import read_table


def read_frames(paths: dict[str, str], zone: str) -> tuple[dict[str, Any], Any]:
    return {id: read_table(Path(path)).to_pandas(date_as_object=False) for id, path in paths.items()}, zone
