"""Ray runs only in a namespace that has nothing but loopback, so the tests of inside_cluster.py are started there."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from comporta.catalog.agents.job_leases import LeaseGoneError
from comporta.model.errors import CancelledError, TransientError
from scripts import postgres_server, ray_cluster, s3_server
from tests.support.agent import living
from tests.support.source import wait_until


@pytest.mark.slow
def test_on_a_cluster():
    if not os.environ.get("CI") and not (
        ray_cluster.can_isolate() and postgres_server.programs() and s3_server.program()
    ):
        pytest.skip("it takes Linux's namespaces, PostgreSQL and SeaweedFS")
    inner = Path(__file__).with_name("inside_cluster.py")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", "--durations=5", str(inner)]
    with ray_cluster.isolated(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        code = process.wait()
    if code or "skipped" in output:
        pytest.fail(f"in the namespace:\n{output}", pytrace=False)
    print(output)


def test_the_namespace_has_only_loopback_and_ends_with_a_killed_caller(tmp_path):
    if not (os.environ.get("CI") or ray_cluster.can_isolate()):
        pytest.skip("it takes Linux's namespaces")
    inside = "from scripts.ray_cluster import *; os.setsid(); print(is_isolated(), flush=True); time.sleep(600)"
    command = [sys.executable, "-m", "scripts.ray_cluster", sys.executable, "-c", inside]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=ray_cluster.ROOT, env=env, stdout=subprocess.PIPE, text=True) as caller:
        said, started = caller.stdout.readline(), ray_cluster.family(caller.pid)
        caller.kill()
    assert (said, len(started)) == ("True\n", 4)
    wait_until(lambda: not living(started))


def test_every_error_pickles_whole():
    errors = [
        TransientError("cut", "try again", 4),
        CancelledError(),
        LeaseGoneError(),
    ]
    errors[0].cause = "after 2 tries, cut"
    for error in errors:
        back = pickle.loads(pickle.dumps(error))
        assert (type(back), back.args, vars(back)) == (type(error), error.args, vars(error))
