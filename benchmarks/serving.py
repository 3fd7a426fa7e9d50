"""A server and its agents, as processes."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.bed import answer, comporta
from benchmarks.measuring import Measure, require_equal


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
def served(root: Path) -> Iterator[Callable[[str], Measure]]:
    """Serves the workspace. Gives what runs flow:1 in a context, timed from the request to the closed record."""
    headers = {"Authorization": f"Bearer {admin_token(root)}", "Content-Type": "application/json"}

    def ask(link: HTTPConnection, method: str, path: str, body: object = None) -> Any:
        link.request(method, f"/api/v1/tenants/1/{path}", json.dumps(body) if body else None, headers)
        return json.load(link.getresponse())

    def run(context: str) -> Measure:
        os.sync()
        start = time.perf_counter()
        with closing(HTTPConnection(urlsplit(server["url"]).netloc)) as link:
            record = ask(link, "POST", "runs", {"flowId": 1, "context": context})
            while not record["finishedWhen"]:
                record = ask(link, "GET", f"runs/{record['jobId']}?wait=10")["record"]
        seconds = time.perf_counter() - start
        require_equal(record["message"], record["status"], "succeeded")
        return Measure(seconds, 0)

    with running(root, "serve", "--port", "0") as server:
        yield run


@contextmanager
def agent(root: Path, url: str, id: int) -> Iterator[None]:
    token = answer(comporta(root, "agent", "token", f"agent:{id}"))["token"]
    (home := root.with_name(f"{root.name}-agent-{id}")).mkdir(exist_ok=True)
    with running(home, "agent", "start", "--server", url, COMPORTA_AGENT_TOKEN=token):
        yield
