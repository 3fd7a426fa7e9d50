"""A throwaway Ray cluster of two nodes, and the namespace that it must run in. Linux only.

Ray listens on every interface, and its head asks cloud metadata addresses. So it runs where there is only loopback:

python -m scripts.ray_cluster COMMAND...    runs a command there; all that it started ends with it
"""

import os
import secrets
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEAD, WORKER = "127.0.0.2", "127.0.0.3"
ADDRESS = f"{HEAD}:6379"
_GET_FLAGS, _SET_FLAGS, _UP, _REQUEST = 0x8913, 0x8914, 1, "16sH22x"
_START_SECONDS = 180
_NODE_SETTINGS = {
    "PYTHONUNBUFFERED": "1",
    # Or the workers would starve beside other tests.
    "RAY_worker_niceness": "0",
    # A dead node refuses each check at once, and a busy one still has long to answer.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "200",
    "RAY_health_check_timeout_ms": "30000",
    "RAY_health_check_failure_threshold": "3",
}


def _unshare() -> list[str]:
    """With process ids of its own too, so that the kernel ends every process when the first one ends."""
    return ["unshare", "-n" if os.geteuid() == 0 else "-rn", "--pid", "--mount-proc", "--kill-child"]


def can_isolate() -> bool:
    try:
        return sys.platform == "linux" and subprocess.run([*_unshare(), "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


@contextmanager
def isolated(*command: str, **options: object) -> Iterator[subprocess.Popen]:
    """Starts a command in the namespace, which ends on leaving here, or if this process is killed."""
    with tempfile.TemporaryDirectory(prefix="ns") as folder:
        # PostgreSQL runs as another user, and the paths of Ray's sockets must be short.
        Path(folder).chmod(0o711)
        first = [sys.executable, "-m", "scripts.ray_cluster", "--first", str(os.geteuid()), str(os.getegid())]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "AWS_", "PYTEST_"))}
        with subprocess.Popen(
            [*_unshare(), *first, *command], cwd=ROOT, env=env | {"TMPDIR": folder}, stdin=subprocess.PIPE, **options
        ) as process:
            try:
                yield process
            finally:
                process.stdin.close()


def _first(user: str, group: str, *command: str) -> int:
    """The namespace's first process."""
    _interface("lo", _SET_FLAGS, _interface("lo", _GET_FLAGS) | _UP)

    def end_with_the_caller() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_caller, daemon=True).start()
    # An ordinary user is root in here, and PostgreSQL refuses to run as root.
    as_before = [] if user == "0" else ["unshare", f"--map-user={user}", f"--map-group={group}"]
    child = subprocess.Popen([*as_before, *command], stdin=subprocess.DEVNULL)
    while (ended := os.wait())[0] != child.pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])


def _interface(name: str, request: int, flags: int = 0) -> int:
    import fcntl

    with socket.socket() as handle:
        return struct.unpack(_REQUEST, fcntl.ioctl(handle, request, struct.pack(_REQUEST, name.encode(), flags)))[1]


def is_isolated() -> bool:
    if sys.platform != "linux":
        return False
    return [name for _index, name in socket.if_nameindex() if _interface(name, _GET_FLAGS) & _UP] == ["lo"]


@dataclass
class Cluster:
    folder: Path
    env: dict[str, str]
    """Of the nodes, and for a driver."""
    _nodes: dict[str, subprocess.Popen] = field(default_factory=dict)

    def start(self, node: str, cpus: int = 1) -> None:
        role = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={self.folder}"]
        first_port = 12000 if node == HEAD else 13000
        command = [
            # As when a script starts it with &, which is the harder case for a cancel.
            *("sh", "-c", 'trap "" INT; exec "$@"', "sh"),
            *(sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"),
            *(role if node == HEAD else [f"--address={ADDRESS}"]),
            *(f"--node-ip-address={node}", f"--num-cpus={cpus}", "--num-gpus=0", "--object-store-memory=80000000"),
            *(f"--min-worker-port={first_port}", f"--max-worker-port={first_port + 999}"),
        ]
        log = self.folder / f"{node}.log"
        with log.open("w") as output:
            self._nodes[node] = process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **self.env, **_NODE_SETTINGS},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + _START_SECONDS
        while "Ray runtime started" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The Ray node {node} did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def kill(self, node: str) -> None:
        """Every process of the node, as when its power is cut."""
        process = self._nodes.pop(node)
        doomed = family(process.pid)
        # All are stopped first, so that none sees another die and tidies up.
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for pid in doomed:
                with suppress(ProcessLookupError):
                    os.kill(pid, how)
        process.wait()

    def close(self) -> None:
        for node in reversed(list(self._nodes)):
            self.kill(node)


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    found = [pid]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


@contextmanager
def ray_cluster(env: dict[str, str]) -> Iterator[Cluster]:
    """Each node has one CPU, and `env` in its environment."""
    if not is_isolated():
        raise RuntimeError("Ray may start only where there is nothing but loopback. See scripts/ray_cluster.py.")
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (home := folder / "home").mkdir()
        # Without this file the head asks which cloud it is in.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        (token := home / "token").write_text(secrets.token_hex(32))
        settings = {"RAY_ADDRESS": ADDRESS, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(token)}
        quiet = {"HOME": str(home), "RAY_USAGE_STATS_ENABLED": "0", "AWS_EC2_METADATA_DISABLED": "true"}
        cluster = Cluster(folder, env | settings | quiet)
        try:
            cluster.start(HEAD)
            cluster.start(WORKER)
            yield cluster
        finally:
            cluster.close()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--first":
        sys.exit(_first(*sys.argv[2:]))
    with isolated(*sys.argv[1:]) as started:
        sys.exit(started.wait())
