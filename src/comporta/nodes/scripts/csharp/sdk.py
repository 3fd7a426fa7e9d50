"""Finds a .NET SDK."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from comporta.model.errors import DataError
from comporta.model.i18n import _

OLDEST = 8
SETTING = "COMPORTA_DOTNET"
_PROGRAM = "dotnet.exe" if os.name == "nt" else "dotnet"
_USUAL_FOLDERS = (
    "~/.dotnet",
    "$CONDA_PREFIX/lib/dotnet",
    "$CONDA_PREFIX/dotnet",
    "/usr/lib/dotnet",
    "/usr/lib64/dotnet",
    "/usr/share/dotnet",
    "/usr/local/share/dotnet",
    "/opt/homebrew/opt/dotnet/libexec",
    "/snap/dotnet-sdk/current",
    "$ProgramFiles/dotnet",
    "$LOCALAPPDATA/Microsoft/dotnet",
)


@dataclass(frozen=True)
class Sdk:
    program: Path
    compiler: Path
    runtime: Path
    """The folder of the runtime's assemblies, named for its version."""


def find_sdk() -> Sdk:
    chosen = os.environ.get(SETTING)
    places = [chosen] if chosen else [os.environ.get("DOTNET_ROOT"), shutil.which("dotnet"), *_USUAL_FOLDERS]
    for place in filter(None, places):
        try:
            if sdk := sdk_at(Path(os.path.expandvars(place)).expanduser().resolve()):
                return sdk
        except (OSError, RuntimeError):
            continue
    if chosen:
        cause = _("{setting} is {path}, which is no .NET SDK {oldest}+.", setting=SETTING, path=chosen, oldest=OLDEST)
    else:
        cause = _("C# needs a .NET SDK, version {oldest} or later, and this machine has none.", oldest=OLDEST)
    raise DataError(
        cause,
        _(
            "Install one from https://dot.net/download, or as the package dotnet-sdk of your system or of conda; "
            "a runtime alone is not enough. If it is in an unusual folder, name that in {setting}.",
            setting=SETTING,
        ),
    )


def sdk_at(place: Path) -> Sdk | None:
    root = place.parent if place.is_file() else place
    for folder in sorted(root.glob("sdk/*"), key=_version, reverse=True):
        major, compiler = _version(folder)[0], folder / "Roslyn" / "bincore" / "csc.dll"
        runtimes = list(root.glob(f"shared/Microsoft.NETCore.App/{major}.*"))
        if major >= OLDEST and runtimes and compiler.is_file() and (root / _PROGRAM).is_file():
            return Sdk(root / _PROGRAM, compiler, max(runtimes, key=_version))
    return None


def _version(folder: Path) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]+", folder.name)[:3]] or [0]
