"""Programs from conda-forge, each in a folder of its own in the checkout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def provide(package: str, folder: Path, found: Callable[[], object], tests: str) -> None:
    """Install it unless it is `found`. Without it, `tests` are skipped, except in CI."""
    if not found() and (micromamba := shutil.which("micromamba")):
        print(f"Installing {package} into {folder.name}", flush=True)
        # What an interrupted installation left.
        shutil.rmtree(folder, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([micromamba, "create", "-qy", "--prefix", folder, *channel, package], check=False)
    if not found():
        if os.environ.get("CI"):
            sys.exit(f"{package} could not be installed with micromamba, and CI skips nothing.")
        print(f"There is no {package}, and micromamba could not install it, so {tests} are skipped.")
