"""A throwaway S3 store, SeaweedFS, for the tests and the benchmark. Run as a module, it installs it."""

import json
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scripts.conda_forge import provide

FOLDER = Path(__file__).resolve().parents[1] / ".seaweedfs"
BUCKET = "comporta"
_KEY, _SECRET, _REGION = "dummy-access-key", "dummy-secret-key", "us-east-1"
_PORTS = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
_TRIES, _PATIENCE = 3, 120


def program() -> str | None:
    own = os.pathsep.join(str(FOLDER / each) for each in ("bin", "Library/bin"))
    return shutil.which("weed", path=own) or shutil.which("weed")


def environment(port: int) -> dict[str, str]:
    """With it, no client looks for keys, a region or a store anywhere else."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_REGION": _REGION,
        "AWS_ACCESS_KEY_ID": _KEY,
        "AWS_SECRET_ACCESS_KEY": _SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@contextmanager
def s3_server(volume_mb: int = 256) -> Iterator[dict[str, str]]:
    """Gives the environment that reaches it. It has one bucket, `BUCKET`, of up to 100 volumes."""
    if (weed := program()) is None:
        raise RuntimeError("SeaweedFS is not installed")
    # The bucket is made by a client of this process.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    for _try in range(_TRIES):
        with tempfile.TemporaryDirectory(prefix="comporta-s3-") as folder:
            ports = _free_ports(len(_PORTS))
            server = _start(weed, Path(folder), ports, volume_mb)
            try:
                # It ends if another process took one of the ports meanwhile.
                if _ready(server, ports[0]):
                    yield environment(ports[0])
                    return
                log = (Path(folder) / "log").read_text(errors="replace")
            finally:
                server.kill()
                server.wait()
    raise RuntimeError(f"SeaweedFS did not start:\n{log[-2000:]}")


def _free_ports(count: int) -> list[int]:
    """Below those that the system hands out, which any connection could take before the server does."""
    ports: set[int] = set()
    while len(ports) < count:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(20_000, 32_000)))
            ports.add(port)
    return list(ports)


def _start(weed: str, folder: Path, ports: list[int], volume_mb: int) -> subprocess.Popen[bytes]:
    keys = {"accessKey": _KEY, "secretKey": _SECRET}
    user = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    options = {
        **dict(zip(_PORTS, ports, strict=True)),
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": volume_mb,
        "volume.max": 100,
        "volume.minFreeSpace": "100MiB",
        "filer.localSocket": folder / "filer.sock",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.localSocket": folder / "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [weed, "-logtostderr", "server", *(f"-{name}={value}" for name, value in options.items())]
    own = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "WEED_"))}
    with (folder / "log").open("wb") as log:
        return subprocess.Popen(
            command, cwd=folder, env=own | {"HOME": str(folder)}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


def _ready(server: subprocess.Popen[bytes], port: int) -> bool:
    """It listens before it can store."""
    from pyarrow import fs

    store = fs.S3FileSystem(
        access_key=_KEY,
        secret_key=_SECRET,
        region=_REGION,
        endpoint_override=f"http://127.0.0.1:{port}",
        allow_bucket_creation=True,
        allow_delayed_open=True,
        retry_strategy=fs.AwsStandardS3RetryStrategy(1),
    )
    deadline = time.monotonic() + _PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            store.create_dir(BUCKET)
            with store.open_output_stream(f"{BUCKET}/ready") as output:
                output.write(b"ready")
            return True
        time.sleep(0.1)
    return False


if __name__ == "__main__":
    provide("seaweedfs", FOLDER, program, "the S3 tests")
