"""Fixtures for a module that has a `specimen` of its fake."""

from contextlib import closing

import pytest

from comporta.testing.sources import Trial


@pytest.fixture(name="trial")
def trial_fixture(tmp_path, specimen):
    trial = Trial(tmp_path / "workspace", specimen)
    with closing(trial.tenant):
        yield trial
