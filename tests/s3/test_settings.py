"""A tenant's warehouse and executor, and the claim on a prefix."""

import os
import pickle
from contextlib import closing

import pytest

from comporta.catalog.site import Site
from comporta.tenant.tenants import TenantStates
from tests.support.objects import S3Path
from tests.support.project import TENANT, Project, finish, invoke, new_prefix


def refusal(folder, *flags, code=9):
    found, _output, errors = invoke("init", TENANT, folder, *flags)
    assert found == code, errors
    return errors


def test_the_settings_are_kept_and_a_server_sees_a_new_executor(loaded, s3):
    assert loaded("info", "table:1")["payload"]["location"] == f"{s3}/1"
    assert not (loaded.root / ".lumo" / "warehouse").exists()
    loaded("tenants", "add", 8, "--warehouse", (other := new_prefix()) + "/", "--executor", "ray")
    listed = [(each["warehouse"], each["executor"]) for each in loaded("tenants", "list")["results"]]
    assert listed == [(s3, "threads"), (other, "ray")]
    with closing(Site(loaded.root / ".lumo")) as site:
        tenants = TenantStates(site, loaded.root)
        assert tenants.get(TENANT).catalog.about.executor == "threads"
        loaded("tenants", "set", "--executor", "ray")
        assert tenants.get(TENANT).catalog.about.executor == "ray"
    loaded("init", TENANT)
    assert "warehouse is already" in refusal(loaded.root, "--warehouse", other)
    assert "tenants set --executor threads" in refusal(loaded.root, "--executor", "threads")


@pytest.mark.on_disk
def test_ray_needs_s3(offline, tmp_path):
    assert "--warehouse s3://" in refusal(tmp_path / "new", "--executor", "ray")
    offline("tenants", "set", "--executor", "ray", code=9)
    offline("tenants", "add", 8, "--executor", "ray", code=9)
    assert [each["executor"] for each in offline("tenants", "list")["results"]] == ["threads"]


def test_a_warehouse_is_a_plain_s3_uri(tmp_path, s3):
    for uri in ("/data", "s3://", "s3://me:hush@comporta/a", "s3://comporta/a?key=hush", f"{s3}/../b", f"{s3}//b"):
        errors = refusal(tmp_path / "new", "--warehouse", uri, code=2)
        assert "s3://bucket/prefix" in errors
        assert "hush" not in errors


def test_a_prefix_has_one_owner(loaded, tmp_path, s3):
    before = S3Path.of(s3).files()
    for uri in (s3, f"{s3}/2"):
        assert f"{s3} is the warehouse of another" in refusal(tmp_path / "new", "--warehouse", uri)
    assert "is not empty" in refusal(tmp_path / "new", "--warehouse", s3.rpartition("/")[0])
    loaded("tenants", "add", 8, "--warehouse", s3, code=9)
    assert S3Path.of(s3).files() == before


def test_files_in_any_folder_keep_a_prefix_from_being_taken(tmp_path, s3):
    (S3Path.of(s3) / "_staging" / "theirs.csv").touch()
    assert "is not empty" in refusal(tmp_path / "new", "--warehouse", s3)


def test_a_store_that_ignores_the_condition_is_refused(tmp_path, s3, relay):
    def always_written(request):
        if request.is_commit and request.ask()[0] == 412:
            (S3Path(request.path[1:])).write_bytes(request.body)
        if request.is_commit:
            return request.answer(200, headers={"ETag": '"1"'})
        return request.pass_on()

    relay.treat = always_written
    assert "lets one commit overwrite another" in refusal(tmp_path / "new", "--warehouse", s3)
    assert not S3Path.of(s3).files()
    relay.mend()
    assert invoke("init", TENANT, tmp_path / "new", "--warehouse", s3)[0] == 0


def test_a_missing_bucket_or_one_that_only_reads_is_refused(tmp_path, s3, relay):
    relay.treat = lambda request: request.answer(403) if request.command == "PUT" else request.pass_on()
    assert "ACCESS_DENIED" in refusal(tmp_path / "new", "--warehouse", s3)
    relay.treat = lambda request: request.answer(404, b"<Error><Code>NoSuchBucket</Code></Error>")
    assert "has the bucket" in refusal(tmp_path / "new", "--warehouse", s3)


@pytest.mark.parametrize(
    ("name", "value"),
    [("AWS_S3_ALLOW_UNSAFE_RENAME", "true"), ("AWS_SECRET_ACCESS_KEY", ""), ("AWS_ENDPOINT_URL", "me:hush@127.0.0.1")],
)
def test_settings_that_the_two_clients_read_apart_are_refused(tmp_path, s3, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    errors = refusal(tmp_path / "new", "--warehouse", s3)
    assert name in errors
    assert "hush" not in errors


def test_keys_may_come_from_a_profile(tmp_path, s3, s3_environment):
    project = Project(tmp_path / "work", warehouse=s3)
    project.ready("SELECT 1 AS id")
    keys = {name: value for name, value in s3_environment.items() if "KEY" in name}
    (file := tmp_path / "credentials").write_text("[etl]\n" + "".join(f"{k.lower()}={v}\n" for k, v in keys.items()))
    environment = {name: value for name, value in os.environ.items() if name not in keys}
    environment |= {"AWS_SHARED_CREDENTIALS_FILE": str(file), "AWS_PROFILE": "etl"}
    finish(project.start("flow", "run", "flow:1", env=environment))
    assert project.ids() == [1]


def test_flows_do_not_see_the_keys(loaded):
    loaded.ready("SELECT '{ENV_AWS_SECRET_ACCESS_KEY}' AS k, '{ENV_AWS_REGION}' AS r")
    assert "doubt unknown-variable" in loaded.run(code=9)["message"]
    assert loaded.ids() == [1, 2]
    loaded.run(None, "--accept", "unknown-variable")
    assert loaded.rows("K", "R") == [("{ENV_AWS_SECRET_ACCESS_KEY}", os.environ["AWS_REGION"])]


def test_nor_do_those_of_a_tenant_on_the_disk_beside_it(tmp_path, s3):
    project = Project(tmp_path / "site")
    project("tenants", "add", 8, "--warehouse", s3)
    project.ready("SELECT '{ENV_AWS_SECRET_ACCESS_KEY}' AS k")
    project.run(None, "--accept", "unknown-variable")
    assert project.rows("K") == [("{ENV_AWS_SECRET_ACCESS_KEY}",)]


def test_no_key_is_kept_or_sent_with_a_folder(loaded):
    keys = [os.environ[name].encode() for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
    with closing(Site(loaded.root / ".lumo")) as site:
        pickled = pickle.dumps(TenantStates(site, loaded.root).get(TENANT).storage.staging("task"))
    for data in (pickled, *(file.read_bytes() for file in loaded.root.rglob("*") if file.is_file())):
        assert not any(key in data for key in keys)
    folder = pickle.loads(pickled)
    folder.filesystem.open_output_stream(f"{folder.path}/file").close()
    assert [each.name for each in loaded.staged()] == ["file"]
