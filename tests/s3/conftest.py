import pytest

from tests.support.project import Project
from tests.support.relay import relaying


@pytest.fixture
def relay(s3, s3_environment, monkeypatch):
    with relaying(s3_environment["AWS_ENDPOINT_URL"]) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay


@pytest.fixture
def loaded(tmp_path, s3, relay):
    """Has appended 1 and 2, and 3 is waiting. With an empty cursor, a run would add all three."""
    project = Project(tmp_path / "work", warehouse=s3)
    project.duck("CREATE TABLE t AS SELECT range AS id FROM range(1, 3)")
    project.ready("SELECT * FROM t WHERE id > {LastDataPoint}", "Incremental", "ID")
    project.run()
    project.duck("INSERT INTO t VALUES (3)")
    relay.seen.clear()
    return project
