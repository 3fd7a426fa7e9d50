"""Scripts that print, exit, crash or hang."""

import os
import signal
import sys
from pathlib import Path

import pytest

from comporta.nodes.scripts.process import MAX_PRINTED_BYTES
from tests.scripts.running import failed, logged, ready
from tests.support.project import finish, node
from tests.support.source import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are watched through /proc")

STARTS_OTHERS = """
import os, pathlib, subprocess
started = [subprocess.Popen(["sleep", "600"], start_new_session=apart).pid for apart in (False, True)]
pathlib.Path("pids.new").write_text(" ".join(map(str, [os.getpid(), *started])))
os.rename("pids.new", "pids")
print("waiting")
variables["done"] = True
"""
# The match never ends, and never lets another thread of its process run.
HANGS = STARTS_OTHERS + "import re\nre.match('(a*)*b', 'a' * 99)"


def configure(project, script, **options):
    project.ready([node("code", "PythonConfigurator", Script=script, **options), project.query("SELECT 2 AS id")])


def alive(project):
    pids = (project.root / "pids").read_text().split()
    assert len(pids) == 3
    return [pid for pid in pids if Path("/proc", pid).exists()]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("import sys\nsys.exit(0)", "failed at line 2: SystemExit: 0"),
        ("import os\nos._exit(0)", "exited, with code 0, before its end"),
        ("import os, resource\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\nos.abort()", "crashed (SIGABRT)"),
        ("import os\nos.kill(os.getpid(), 9)", "killed (SIGKILL), as the system does when memory runs out"),
        ("bytes(2**60)", "MemoryError"),
        ("def f(): f()\nf()", "line 1: RecursionError"),
        ("input()", "A script has no keyboard"),
        ("class Odd(Exception):\n    def __str__(self): return 1\nraise Odd", "failed at line 3: Odd"),
    ],
)
def test_a_script_that_does_not_reach_its_end_changes_nothing(offline, script, words):
    offline.ready("SELECT 1 AS id")
    offline.run()
    configure(offline, script.replace("\n", "; variables['a'] = 1\n", script.startswith("import")))
    assert words in failed(offline)
    assert offline.ids() == [1]


def test_a_timeout_ends_the_script_and_what_it_started(offline):
    configure(offline, HANGS, Timeout="{LIMIT}")
    record = offline.run(None, "--var", "LIMIT=3", code=9)
    assert "stopped at its timeout of 3 s" in record["message"]
    assert "code: waiting" in logged(offline, record)
    assert alive(offline) == []


def test_a_script_that_ends_well_leaves_nothing_running(offline):
    configure(offline, STARTS_OTHERS, Timeout=0)
    offline.run()
    assert alive(offline) == []


def test_a_cancel_ends_the_script_whose_output_was_logged_as_it_came(offline):
    configure(offline, HANGS)
    process = offline.start("flow", "run", "flow:1")
    wait_until((offline.root / "pids").exists)
    wait_until(lambda: "code: waiting" in logged(offline, {"jobId": 1}))
    process.send_signal(signal.SIGINT)
    assert finish(process, code=9)["status"] == "cancelled"
    assert alive(offline) == []


def test_killing_the_run_ends_the_script_and_no_secret_was_on_disk_or_in_a_command(offline):
    offline.save("variables", items=[{"key": "TOKEN", "value": "s3gredo-longo", "is_secret": True}])
    configure(offline, HANGS)
    process = offline.start("flow", "run", "flow:1", start_new_session=True, env=os.environ | {"TMPDIR": offline.root})
    wait_until((offline.root / "pids").exists)
    seen = [Path("/proc", alive(offline)[0], name) for name in ("cmdline", "environ")]
    seen += filter(Path.is_file, offline.root.rglob("*"))
    leaks = [path for path in seen if b"s3gredo" in path.read_bytes()]
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not alive(offline))
    assert leaks == []


def test_output_is_logged_in_batches_up_to_a_limit(offline):
    script = "import os, sys\nos.write(1, b'\\xff\\n')\nprint('olá', file=sys.stderr)\n"
    script += "for i in range(2000): print('x' * 999)"
    ready(offline, "PythonProcessor", script)
    lines = offline("flow", "logs", "flow:1", "--job", offline.run()["jobId"])["lines"]
    text = "\n".join(lines)
    assert "code: \ufffd" in text
    assert "olá" in text
    assert "The script printed 2,000,007 bytes. The log keeps the first 1,000,000." in text
    assert MAX_PRINTED_BYTES < len(text) < MAX_PRINTED_BYTES + 5000
    assert len(lines) < 100
