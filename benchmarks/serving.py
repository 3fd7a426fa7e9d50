"""A server and its agents, as processes."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.bed import answer, comporta


@contextmanager
def running(folder: Path, *arguments: str, **environment: str) -> Iterator[Any]:
    """A command that goes on until it is stopped. Gives its first answer."""
    command = [Path(sys.executable).with_name("comporta"), *arguments, "--format", "json"]
    env = os.environ | {"COMPORTA_LANG": "en", **environment}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["data"]
        finally:
            process.terminate()


def admin_token(root: Path) -> str:
    return answer(comporta(root, "user", "add", "bench", "--role", "admin", "--no-password"))["token"]


@contextmanager
def agent(root: Path, url: str, id: int) -> Iterator[None]:
    token = answer(comporta(root, "agent", "token", f"agent:{id}"))["token"]
    (home := root.with_name(f"{root.name}-agent-{id}")).mkdir(exist_ok=True)
    with running(home, "agent", "start", "--server", url, COMPORTA_AGENT_TOKEN=token):
        yield
