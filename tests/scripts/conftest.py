import os

import pytest

from scripts.dotnet_sdk import dotnet


@pytest.fixture
def sdk(monkeypatch):
    if (program := dotnet()) is None and not os.environ.get("CI"):
        pytest.skip("no .NET SDK is installed")
    monkeypatch.setenv("COMPORTA_DOTNET", str(program))
    return program
