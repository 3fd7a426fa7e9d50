"""Fixtures for a module that has a `specimen` of its fake."""

import pytest

from tests.sources.trials import trying


@pytest.fixture(name="trial")
def trial_fixture(tmp_path, specimen):
    with trying(tmp_path, specimen) as trial:
        yield trial
