import errno
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from comporta.model.disk import writing_to
from comporta.model.errors import DiskFullError, SourceError


@pytest.mark.slow
def test_a_full_disk_says_so_and_names_the_folder(tmp_path):
    mount = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this system lets no test mount a small disk")
    command = ["unshare", "-rm", sys.executable, "-m", "tests.safeguards.full_disk", tmp_path]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_a_spent_quota_is_a_full_disk_and_a_sources_own_disk_is_not(tmp_path):
    with pytest.raises(DiskFullError) as raised, writing_to(tmp_path):
        raise OSError(errno.EDQUOT, "over the limit")
    assert str(tmp_path) in raised.value.cause
    with pytest.raises(SourceError), writing_to(tmp_path):
        raise SourceError("could not write to file: No space left on device")
