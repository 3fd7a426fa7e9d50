"""Builds the web app into the package, unless it is up to date. It needs only Python and Node.js."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WEB, BUNDLE = ROOT / "web", ROOT / "src" / "comporta" / "server" / "bundle"


def npm(*arguments: str) -> None:
    subprocess.run([shutil.which("npm") or "npm", *arguments], cwd=WEB, check=True)


def _when_changed(stamp: Path, files: Iterable[Path], *arguments: str) -> None:
    digest = hashlib.sha256(b"".join(file.name.encode() + file.read_bytes() for file in sorted(files))).hexdigest()
    if not (stamp.exists() and stamp.read_text() == digest):
        if arguments[0] != "ci":
            install()
        npm(*arguments)
        stamp.write_text(digest)


def install() -> None:
    _when_changed(WEB / "node_modules" / ".installed", [WEB / "package-lock.json"], "ci", "--ignore-scripts")


def build() -> str | None:
    """Gives the reason if it cannot be built here. An older build is then removed, since it would not fit the API."""
    sources = [file for file in (WEB / "src").rglob("*") if file.is_file() and file.name != "schema.d.ts"]
    settings = [WEB / name for name in ("index.html", "package-lock.json", "vite.config.ts")]
    try:
        _when_changed(BUNDLE / ".built", sources + settings, "run", "build", "--", "--logLevel", "warn")
    except (OSError, subprocess.CalledProcessError) as error:
        shutil.rmtree(BUNDLE, ignore_errors=True)
        return f"The web app was not built, which takes Node.js 20.19 or later: {error}"
    return None


if __name__ == "__main__":
    sys.exit(build())
