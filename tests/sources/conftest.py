from dataclasses import replace

import pytest

from tests.sources.trials import trying


@pytest.fixture
def server(request, monkeypatch):
    """The module's FAKE, in the place of its driver."""
    fake = request.module.FAKE()
    fake.slow_query = request.module.SPECIMEN.slow_query
    fake.install(monkeypatch)
    return fake


@pytest.fixture
def specimen(request, server):
    return replace(request.module.SPECIMEN, **server.terms())


@pytest.fixture
def trial(tmp_path, specimen):
    with trying(tmp_path, specimen) as trial:
        yield trial
