"""A share of what `--deletion-vectors` runs: the seeded histories and the kills, on tables with that option."""

import pytest

from tests.loads import test_histories
from tests.safeguards import test_crashes
from tests.support.project import Project

scene = test_crashes.scene


@pytest.fixture(autouse=True)
def _with_vectors(monkeypatch):
    monkeypatch.setattr(Project, "with_vectors", True)


def test_histories_agree_with_the_model(tmp_path, erp, monkeypatch):
    pair = ("Incremental", "upsert", True)
    test_histories.test_every_history_agrees_with_the_model(tmp_path, erp, pair, monkeypatch, sampled=False)
    assert list(tmp_path.rglob("deletion_vector_*.bin"))


@pytest.mark.slow
@pytest.mark.on_disk
@pytest.mark.parametrize("mode", ["upsert"])
def test_a_kill_at_every_step(scene, tmp_path):
    test_crashes.test_a_kill_at_every_step(scene, sampled=False)
    assert list(tmp_path.rglob("deletion_vector_*.bin"))
