"""Sets up a checkout and runs something in it. It needs only Python 3.11 or later.

python3 scripts/dev.py demo     the demo
python3 scripts/dev.py test     the tests; more arguments go to pytest
python3 scripts/dev.py quick    a few tests of each file, in under a minute
python3 scripts/dev.py measure  choose those again, by timing them
python3 scripts/dev.py check    ruff, mypy and the import layers; tsc, ESLint, Prettier and the web app's unit tests
python3 scripts/dev.py ci       check and then test, with the tests' servers installed during the check
python3 scripts/dev.py words    bring the Portuguese catalogue's list of messages up to date
python3 scripts/dev.py docs     rewrite the generated parts of the manual
python3 scripts/dev.py surface  add new commands, routes, keys and exports to the list of what is promised
python3 scripts/dev.py bench    the benchmark; more arguments go to it
"""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# One more than the cores, since tests also wait for the disk, for leases and for each other's processes.
_WORKERS = ("-n", str(_CORES + 1), "--dist", "worksteal")


def program(environment: Path, name: str) -> str:
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def run(*command: str, cwd: Path = ROOT) -> None:
    if code := subprocess.run(command, cwd=cwd, check=False).returncode:
        sys.exit(code)


def apt_install(*packages: str) -> bool:
    """Where this user may: as root, or through a sudo that asks nothing."""
    if not shutil.which("apt-get"):
        return False
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if prefix and not (shutil.which("sudo") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0):
        return False
    print(f"Installing {' '.join(packages)}", flush=True)
    apt = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"]
    subprocess.run([*apt, "update"], check=False)
    return subprocess.run([*apt, "install", *packages], stdout=subprocess.DEVNULL, check=False).returncode == 0


def environment(name: str, *requirements: str, pins: tuple[str, ...]) -> Path:
    """A virtual environment with these requirements, installed again only when they or the `pins` files change."""
    folder = ROOT / name
    wanted = hashlib.sha256(repr([ROOT, *((ROOT / pin).read_bytes() for pin in pins)]).encode()).hexdigest()
    stamp = folder / f"installed-{hashlib.sha256(repr(requirements).encode()).hexdigest()[:8]}"
    if stamp.exists() and stamp.read_text() == wanted:
        return folder
    print(f"Installing into {name}. The first time, this takes a few minutes.", flush=True)
    if not shutil.which(program(folder, "pip")):
        create = [sys.executable, "-m", "venv", str(folder)]
        # Debian and Ubuntu ship Python without the part that puts pip in an environment.
        package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
        if subprocess.run(create, check=False).returncode and not apt_install(package):
            sys.exit(f"This Python cannot make an environment. Install {package}, then run this again.")
        run(*create)
    run(program(folder, "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
    stamp.write_text(wanted)
    return folder


def project(extras: str = "") -> Path:
    return environment(".venv", "-c", "constraints.txt", "-e", f".{extras}", pins=("pyproject.toml", "constraints.txt"))


def has_node() -> bool:
    if shutil.which("npm"):
        return True
    if os.environ.get("CI"):
        sys.exit("Node.js is not installed, and CI skips nothing.")
    print("Node.js is not installed, so the web app is left out.")
    return False


def demo(arguments: list[str]) -> None:
    folder = project()
    if "--serve" in arguments and has_node():
        run(program(folder, "python"), "-m", "scripts.web")
    run(program(folder, "comporta"), "demo", *arguments, cwd=Path.cwd())
    activate = program(folder, "activate")
    if Path(shutil.which("comporta") or "").parent != Path(activate).parent:
        print(f"\nBefore those, put comporta on your PATH: {activate if os.name == 'nt' else f'source {activate}'}")


def together(*steps: Callable[[], object]) -> None:
    """Each uses one core at most, or waits for a download."""
    with ThreadPoolExecutor(len(steps)) as pool:
        for step in [pool.submit(step) for step in steps]:
            step.result()


def _install() -> str:
    """The Python and the Node.js packages for development. Gives that Python."""
    # One after the other, since the project's build runs npm too.
    python = program(project("[dev]"), "python")
    if has_node():
        run(python, "-c", "from scripts.web import install; install()")
    return python


def _prepare_tests(python: str, first: Callable[[], None] = lambda: None) -> None:
    """Installs the servers and builds the web app. `first` runs meanwhile, before the build."""

    def from_conda_forge() -> None:
        run(python, "-m", "scripts.dotnet_sdk")
        run(python, "-m", "scripts.s3_server")

    def web_app() -> None:
        first()
        if shutil.which("npm"):
            run(python, "-m", "scripts.web")

    together(lambda: run(python, "-m", "scripts.servers"), from_conda_forge, web_app)


def test(arguments: list[str]) -> None:
    _prepare_tests(python := _install())
    _pytest(python, *_WORKERS, *arguments)


def ci(_arguments: list[str]) -> None:
    _prepare_tests(python := _install(), first=_check)
    _pytest(python, *_WORKERS)


def quick(arguments: list[str]) -> None:
    python = program(project("[dev]"), "python")
    run(python, "-m", "scripts.servers", "PostgreSQL")
    _pytest(python, "--quick", "-n", "auto", "--dist", "loadfile", *arguments)


def measure(arguments: list[str]) -> None:
    _prepare_tests(python := _install())
    _pytest(python, "--measure", "-q", "-rfE", *arguments)


def _pytest(python: str, *arguments: str) -> None:
    # Where Python is told to keep no bytecode, each of the tests' many processes would compile the source again.
    run(python, "-m", "compileall", "-q", "src", "scripts", "tests")
    run(python, "-m", "pytest", *arguments)


def check(_arguments: list[str]) -> None:
    _install()
    _check()


def _check() -> None:
    folder = project("[dev]")

    def python() -> None:
        run(program(folder, "ruff"), "check", ".")
        run(program(folder, "ruff"), "format", "--check", ".")
        run(program(folder, "mypy"))
        run(program(folder, "lint-imports"))

    def web_app() -> None:
        if npm := shutil.which("npm"):
            run(program(folder, "python"), "-m", "scripts.openapi")
            for script in ("client", "check", "test"):
                run(npm, "run", "--silent", script, cwd=ROOT / "web")

    together(python, web_app)


def words(_arguments: list[str]) -> None:
    run(program(project("[dev]"), "python"), "-m", "scripts.messages")


def docs(_arguments: list[str]) -> None:
    run(program(project(), "python"), "-m", "scripts.reference")


def surface(_arguments: list[str]) -> None:
    run(program(project("[dev]"), "python"), "-m", "tests.release.surface")


def bench(arguments: list[str]) -> None:
    python = program(project("[dev]"), "python")
    run(python, "-m", "scripts.servers")
    run(python, "-m", "scripts.s3_server")
    peers = []
    for name in ("dlt", "scanner", "ingestr"):
        pins = f"benchmarks/{name}-requirements.txt"
        peers += [f"--{name}-python", program(environment(f".venv-{name}", "-r", pins, pins=(pins,)), "python")]
    run(python, "-m", "benchmarks.run", *peers, *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Comporta needs Python 3.11 or later.")
    tasks = {task.__name__: task for task in (demo, test, quick, measure, check, ci, words, docs, surface, bench)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    try:
        tasks[sys.argv[1]](sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
