"""A store that fails is never taken for an empty one, and a run's record tells the truth about its commit."""

import os
import shutil
from contextlib import closing

import pytest

from comporta.catalog.site import Site
from comporta.tenant.tenants import TenantStates
from scripts.postgres_server import free_port
from tests.support.objects import S3Path, client
from tests.support.project import TENANT, Project, finish, node


def status(project):
    return project("flow", "status", "flow:1")["status"]


@pytest.mark.parametrize("fault", ["down", "wrong key", "no bucket", "log refused", "log unseen", "no settings"])
def test_a_failing_store_is_no_empty_table(loaded, relay, monkeypatch, fault):
    nothing = b"<ListBucketResult></ListBucketResult>"
    quoting = f"<Error><Code>AccessDenied</Code><Key>{os.environ['AWS_ACCESS_KEY_ID']}</Key></Error>".encode()

    def treat(request):
        if fault == "no bucket":
            return request.answer(404, b"<Error><Code>NoSuchBucket</Code></Error>")
        if fault == "log refused" and "_delta_log" in request.path:
            return request.answer(403, quoting)
        if fault == "log unseen" and "_delta_log" in request.path:
            return request.answer(200, nothing) if "list-type" in request.path else request.answer(404)
        return request.pass_on()

    relay.treat = treat
    with monkeypatch.context() as patch:
        if fault == "down":
            patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
        elif fault == "wrong key":
            patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-wrong-key")
        elif fault == "no settings":
            patch.setenv("AWS_ENDPOINT_URL", "127.0.0.1")
        record = loaded.run(code=9)
        assert (record["status"], record["rowsIn"]) == ("failed", 0)
        assert "Nothing was changed" in record["message"]
        loaded("table", "preview", "table:1", code=9)
        assert "AWS_" in loaded.errors
        assert "dummy" not in loaded.errors + record["message"]
    relay.mend()
    # The row at the cursor, and the new one.
    assert (loaded.run()["rowsIn"], loaded.ids()) == (2, [1, 2, 3])


def test_no_source_is_read_for_a_store_that_is_away(loaded, relay):
    reading = [loaded.query("SELECT * FROM t"), node("next", "SQLProcessor", "source", SQL="FROM input ORDER BY 1")]
    loaded.ready(reading)
    relay.treat = lambda request: request.answer(403)
    lines = loaded("flow", "logs", "flow:1", "--job", loaded.run(code=9)["jobId"])["lines"]
    assert [line for line in lines if "[SQL]" in line] == []


def test_an_emptied_prefix_is_no_empty_table_and_its_next_owner_is_left_alone(loaded, s3):
    client().delete_dir(S3Path.of(s3).path)
    assert "lacks the marker" in loaded.run(code=9)["message"]
    assert not S3Path.of(s3).files()
    other = Project(loaded.root.parent / "other", warehouse=s3)
    (theirs := S3Path.of(s3) / "_staging" / f"{TENANT}-{'0' * 32}" / "theirs.parquet").touch()
    assert "lacks the marker" in loaded.run("Total", code=9)["message"]
    assert other.staged() == [theirs]


def test_a_commit_whose_answer_is_lost_is_found(loaded, relay):
    relay.treat = lambda request: (request.ask(), request.cut()) if request.is_commit else request.pass_on()
    record = loaded.run()
    assert (record["inserted"], record["tables"][0]["version"], loaded.ids()) == (1, 1, [1, 2, 3])


def test_a_commit_that_is_refused_changes_nothing(loaded, relay):
    relay.treat = lambda request: request.answer(403) if request.is_commit else request.pass_on()
    assert "Nothing was changed" in loaded.run(code=9)["message"]
    assert (status(loaded), loaded.ids(), loaded.staged()) == ("failed", [1, 2], [])


@pytest.mark.parametrize("lands", [True, False])
def test_an_outage_at_the_commit_leaves_the_record_open_until_the_log_can_tell(loaded, relay, lands):
    def goes_down(request):
        if not request.is_commit:
            return request.pass_on()
        relay.treat = lambda later: later.answer(403) if later.command == "HEAD" else later.cut()
        return lands and request.ask(), request.cut()

    relay.treat = goes_down
    loaded.run(code=9)
    assert "is not known yet" in loaded.errors
    assert "Nothing was changed" not in loaded.errors
    loaded("status")
    assert status(loaded) == "running"
    # The next run has begun nothing, so its own fate is known.
    assert loaded.run(code=9)["status"] == "failed"
    relay.mend()
    doubted = loaded("flow", "logs", "flow:1")["lista"][1]
    assert (doubted["status"], loaded.ids()) == (("succeeded", [1, 2, 3]) if lands else ("failed", [1, 2]))
    loaded.run()
    assert (loaded.ids(), loaded.staged()) == ([1, 2, 3], [])


def test_a_commit_that_lands_after_it_was_given_up_has_its_files(loaded, relay):
    held = []
    relay.treat = lambda request: (held.append(request), request.cut()) if request.is_commit else request.pass_on()
    loaded.run(code=9)
    assert "may have landed" in loaded.errors
    assert held[0].ask()[0] == 200
    assert (status(loaded), loaded.ids()) == ("succeeded", [1, 2, 3])


def test_the_conditional_put_stops_a_writer_that_no_lease_did(loaded, relay, tmp_path):
    """A copy of the site's folder has leases of its own. Its commit lands just ahead of ours."""
    twin = shutil.copytree(loaded.root, tmp_path / "twin")

    def overtaken(request):
        if request.is_commit:
            relay.mend()
            assert finish(loaded.start("flow", "run", "flow:1", "--workspace", twin))["inserted"] == 1
        request.pass_on()

    relay.treat = overtaken
    assert (loaded.run()["inserted"], loaded.ids()) == (0, [1, 2, 3])


def test_what_is_staged_after_a_run_ended_goes_with_the_next_but_not_what_others_are_staging(loaded, s3):
    staging = S3Path.of(s3) / "_staging"
    with (
        closing(Site(loaded.root / ".lumo")) as site,
        TenantStates(site, loaded.root).get(TENANT).work() as (holder, _),
    ):
        for name in (f"{TENANT}-{'0' * 32}", holder.name):
            (staging / name / "late.parquet").touch()
        loaded.run()
        assert loaded.staged() == [staging / holder.name / "late.parquet"]


def test_a_run_reads_the_log_once_and_leaves_nothing_for_nothing(loaded, relay):
    loaded.run()
    assert sum(each.startswith("PUT") and "/1/" in each for each in relay.seen) == 2
    files = loaded.location().parent.files()
    relay.seen.clear()
    loaded.run()
    # The row at the cursor is read again, and staged to be compared.
    assert all("/_staging/" in each for each in relay.seen if each.startswith("PUT"))
    assert sum(each.endswith("_last_checkpoint") for each in relay.seen) == 1
    assert loaded.location().parent.files() == files
    relay.seen.clear()
    loaded.table("ID", id=2)
    for command in (["push"], ["list", "table"], ["flow", "status", "1"]):
        loaded(*command)
    assert relay.seen == []
