"""Other users of the machine read a site's tables, and nothing else in it."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from comporta.catalog.site import Site
from tests.support.project import Project, invoke

pytestmark = [pytest.mark.skipif(os.name != "posix", reason="modes"), pytest.mark.on_disk]
NOBODY = 65534


@pytest.fixture(params=[0o022])
def place(request):
    """A folder that anyone may enter, unlike pytest's own."""
    before = os.umask(request.param)
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()
    os.umask(before)


@pytest.fixture
def loaded(place):
    project = Project(place / "site")
    project.save("credential", 2, key="pg", type="llm", config={"base_url": "http://x", "model": "m"}, password="p4ss")
    project.ready("SELECT 1 AS id")
    project.run()
    return project


def open_files(folder):
    """Those that another user can read, who knows their names."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if os.geteuid():
        inside = len(folder.parts)
        passable = (path for path in files if all(each.stat().st_mode & 0o011 for each in path.parents[: -inside + 1]))
        return [path for path in passable if path.stat().st_mode & 0o044]
    command = ["sh", "-c", 'for each; do if test -r "$each"; then echo "$each"; fi; done', "sh", *files]
    found = subprocess.run(command, user=NOBODY, group=NOBODY, extra_groups=[], capture_output=True, text=True)
    return list(map(Path, found.stdout.splitlines()))


def tables(folder):
    found = sorted(path for path in (folder / "warehouse").rglob("*") if path.is_file())
    assert {path.suffix for path in found} >= {".parquet", ".json"}
    return found


@pytest.mark.parametrize("place", [0o022, 0], indirect=True)
def test_others_read_only_the_tables_of_a_site_in_use(loaded):
    folder = loaded.root / ".lumo"
    with closing(Site(folder)) as site:
        site.tenants()
        for name in ("work", "agent", "cache"):
            (folder / name / "rows").write_text("1")
        assert {"catalog.sqlite-wal", "catalog.sqlite-shm", "secret.key"} <= {path.name for path in folder.iterdir()}
        assert open_files(folder) == tables(folder)
    assert folder.stat().st_mode & 0o777 == 0o711


@pytest.mark.parametrize("place", [0o077], indirect=True)
def test_a_strict_umask_keeps_the_tables_closed_too(loaded):
    assert open_files(loaded.root / ".lumo") == []


def test_an_older_site_is_closed_by_the_first_command(loaded):
    folder = loaded.root / ".lumo"
    (folder / "cache" / "old").write_text("1")
    subprocess.run(["chmod", "-R", "go+rX", folder], check=True)
    assert folder / "catalog.sqlite" in open_files(folder)
    loaded("status")
    assert open_files(folder) == tables(folder)


def test_a_backup_is_closed_whole_and_its_restore_but_for_the_tables(loaded, place):
    loaded("backup", place / "backup")
    assert open_files(place / "backup") == []
    # As when its files are copied elsewhere.
    (place / "backup").chmod(0o755)
    assert open_files(place / "backup") == tables(place / "backup")
    assert open_files(loaded.root / ".lumo") == tables(loaded.root / ".lumo")
    subprocess.run(["chmod", "-R", "go+rX", place / "backup"], check=True)
    assert invoke("restore", place / "backup", place / "new")[0] == 0
    assert open_files(place / "new" / ".lumo") == tables(place / "new" / ".lumo")


def test_a_file_system_without_modes_fails_no_command(loaded, place, monkeypatch):
    def refuse(*_arguments, **_options):
        raise PermissionError

    subprocess.run(["chmod", "-R", "go+rX", loaded.root / ".lumo"], check=True)
    monkeypatch.setattr(os, "chmod", refuse)
    loaded.flow("SELECT 2 AS id")
    loaded("push")
    loaded.run()
    loaded("backup", place / "backup")
    assert invoke("restore", place / "backup", place / "new")[0] == 0
    assert loaded.ids() == [2]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
def test_a_command_under_sudo_leaves_the_site_to_its_owner(loaded):
    folder = loaded.root / ".lumo"
    shutil.rmtree(folder / "cache")
    subprocess.run(["chown", "-R", str(NOBODY), folder], check=True)
    loaded.flow("SELECT 2 AS id")
    loaded("push")
    assert {path.stat().st_uid for path in folder.iterdir()} == {NOBODY}
