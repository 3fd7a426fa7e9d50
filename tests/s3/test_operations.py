"""Agents, backups and restores, with the warehouse on S3."""

from comporta.tenant.backups import buckets
from tests.support.agent import Agent, new_agent
from tests.support.objects import S3Path
from tests.support.project import TENANT, Project, invoke, new_prefix, node
from tests.support.server import serving


def restore(backup, folder, *places):
    code, _output, errors = invoke("restore", backup, folder, *(f"--warehouse={place}" for place in places))
    assert (folder / ".lumo").exists() == (code == 0)
    return errors if code else None


def move_to(project, folder, warehouse):
    (folder / "erp.duckdb").write_bytes((project.root / "erp.duckdb").read_bytes())
    project.root, project.warehouse = folder, warehouse
    project("pull")


def test_an_agent_without_keys_loads_and_reads_tables(tmp_path, erp, s3, monkeypatch):
    project = Project(tmp_path / "work", erp, warehouse=s3)
    with serving(project, monkeypatch) as server:
        id, token = new_agent(project)
        project.table(id=2)
        project.flow([node("lake", "ExtractLakehouse", TableID=1)], id=2, table=2, tokenId=id)
        project.ready("SELECT generate_series(1, 3) AS id", tokenId=id)
        with Agent(server, token, env={"AWS_SECRET_ACCESS_KEY": "dummy-wrong-key"}):
            project.run()
            project.run(flow=2)
    assert (project.ids(2), project.staged()) == ([1, 2, 3], [])


def test_a_restore_takes_the_tables_to_a_new_prefix_or_to_the_disk_and_back(loaded, tmp_path, s3):
    loaded.run()
    loaded("backup", tmp_path / "first")
    old = S3Path.of(s3).files()
    assert "--warehouse local" in restore(tmp_path / "first", tmp_path / "a")
    assert "warehouse of another" in restore(tmp_path / "first", tmp_path / "a", s3)
    assert "tenants are 7" in restore(tmp_path / "first", tmp_path / "a", f"8={new_prefix()}")

    assert restore(tmp_path / "first", tmp_path / "a", "local") is None
    move_to(loaded, tmp_path / "a", None)
    assert (loaded.run()["rowsIn"], loaded.ids()) == (1, [1, 2, 3])
    loaded("backup", tmp_path / "second")

    new = new_prefix()
    assert restore(tmp_path / "second", tmp_path / "b", f"{TENANT}={new}") is None
    move_to(loaded, tmp_path / "b", new)
    loaded("flow", "undo", "flow:1")
    assert loaded.ids() == [1, 2]
    assert (loaded.run()["rowsIn"], loaded.ids()) == (2, [1, 2, 3])
    assert not (loaded.root / ".lumo" / "warehouse").exists()
    assert S3Path.of(s3).files() == old


def test_a_backup_carries_the_rows_that_left_a_part_of_a_file(tmp_path, s3):
    project = Project(tmp_path / "work", warehouse=s3)
    project.ready("SELECT id, {V} v FROM range({V}, 3) t(id)", "Incremental", "V", ["ID"])
    for each in (0, 2):
        project.run(None, "--var", f"V={each}")
    project("backup", tmp_path / "backup")
    new = new_prefix()
    assert restore(tmp_path / "backup", tmp_path / "a", new) is None
    move_to(project, tmp_path / "a", new)
    project("flow", "undo", "flow:1")
    assert project.rows("ID", "V") == [(0, 0), (1, 0), (2, 0)]


def test_a_damaged_backup_leaves_the_new_prefix_empty(loaded, tmp_path):
    loaded("backup", tmp_path / "backup")
    next((tmp_path / "backup").rglob("*.parquet")).write_bytes(b"damaged")
    new = new_prefix()
    assert "missing or damaged" in restore(tmp_path / "backup", tmp_path / "a", new)
    assert not S3Path.of(new).files()


def test_a_backup_is_of_its_moment_and_fails_if_it_loses_rows_of_it(loaded, tmp_path, monkeypatch):
    download, meanwhile = buckets.download, loaded.run

    def late(*arguments):
        meanwhile()
        download(*arguments)

    monkeypatch.setattr(buckets, "download", late)
    loaded("backup", tmp_path / "backup")
    assert len(list((tmp_path / "backup").rglob("*.parquet"))) == 1
    meanwhile = loaded.location().glob("*.parquet")[0].unlink
    loaded("backup", tmp_path / "short", code=9)
    assert "went missing" in loaded.errors
    assert not (tmp_path / "short").exists()


def test_a_backup_names_a_table_of_a_newer_format(loaded, tmp_path):
    loaded.delta().alter.set_table_description("comporta.format=3")
    loaded("backup", tmp_path / "backup", code=9)
    assert "table:1 is in format 3" in loaded.errors
