"""A .NET SDK for the tests of CSharpProcessor: the machine's, or else conda-forge's in the checkout."""

from pathlib import Path

from comporta.model.errors import DataError
from comporta.nodes.scripts.csharp.sdk import find_sdk, sdk_at
from scripts.conda_forge import provide

FOLDER = Path(__file__).resolve().parents[1] / ".dotnet-sdk"


def dotnet() -> Path | None:
    """The SDK's program."""
    try:
        return find_sdk().program
    except DataError:
        own = sdk_at(FOLDER / "lib" / "dotnet") or sdk_at(FOLDER / "dotnet")
        return own.program if own else None


if __name__ == "__main__":
    provide("dotnet-sdk", FOLDER, dotnet, "the C# tests")
