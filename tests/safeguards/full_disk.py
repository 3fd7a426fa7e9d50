"""Run by `test_full_disk.py` in a mount namespace of its own, where it may make a small disk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.project import Project, invoke, node

ROWS = "SELECT i AS id, md5(i::varchar) AS text FROM range({count}) AS r(i)"


def small_disk(folder, size):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    return folder


def leave_free(disk, size):
    (disk / "filler").unlink(missing_ok=True)
    with (disk / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - size)


def says_full(folder, *arguments):
    code, output, errors = invoke(*arguments)
    said = " ".join((output + errors).split())
    assert code == 9, (arguments, said)
    assert f"the disk that holds {folder}" in said, (arguments, said)


def main(root):
    disk, other = small_disk(root / "disk", "32m"), small_disk(root / "other", "16k")
    project = Project(disk / "site")
    here = ("--workspace", project.root)
    project.ready(ROWS.format(count=5_000))
    project.run()
    many = project.query(ROWS.format(count=200_000))
    project.flow([many], id=2)
    project.flow([many, node("spooled", "SQLProcessor", "source", SQL="FROM input")], id=3)
    project.flow([node("spilled", "SQLProcessor", SQL=ROWS.format(count=9_000_000) + " ORDER BY text")], id=4)
    project("push")

    for name in ("rows.csv", "rows.parquet", "rows.xlsx"):
        says_full(other, "table", "export", "table:1", "-o", other / name, *here)
    says_full(other, "backup", other / "copy", *here)
    project("backup", root / "copy")
    says_full(other, "restore", root / "copy", other / "site")
    assert not [path for path in other.rglob("*") if path.is_file()]

    os.environ["COMPORTA_MEMORY_LIMIT"] = "128MB"
    for flow, free in [(2, 1 << 20), (3, 1 << 20), (4, 1 << 20), (2, 0)]:
        leave_free(disk, free)
        says_full(project.root, "flow", "run", f"flow:{flow}", *here)
    (disk / "filler").unlink()
    assert len(project.ids()) == 5_000
    assert project.run(flow=2)["rowsIn"] == 200_000


if __name__ == "__main__":
    main(Path(sys.argv[1]))
