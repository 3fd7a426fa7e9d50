"""A .NET SDK for the tests of CSharpProcessor: the machine's, or else conda-forge's in the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from comporta.model.errors import DataError
from comporta.nodes.scripts.csharp.sdk import find_sdk, sdk_at

FOLDER = Path(__file__).resolve().parents[1] / ".dotnet-sdk"


def dotnet() -> Path | None:
    """The SDK's program."""
    try:
        return find_sdk().program
    except DataError:
        own = sdk_at(FOLDER / "lib" / "dotnet") or sdk_at(FOLDER / "dotnet")
        return own.program if own else None


def install() -> None:
    if micromamba := shutil.which("micromamba"):
        print(f"Installing dotnet-sdk into {FOLDER.name}", flush=True)
        # What an interrupted installation left.
        shutil.rmtree(FOLDER, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([micromamba, "create", "-qy", "--prefix", FOLDER, *channel, "dotnet-sdk"], check=False)


if __name__ == "__main__":
    if not dotnet():
        install()
    if not dotnet():
        if os.environ.get("CI"):
            sys.exit("A .NET SDK could not be installed with micromamba, and CI skips nothing.")
        print("There is no .NET SDK, and micromamba could not install one, so the C# tests are skipped.")
