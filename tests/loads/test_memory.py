import os
import sys

import pytest

from tests.support.project import finish, node

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

# Prints the process's own peak as it ends; the peak that its parent is told starts from the parent's size.
MEASURED = """
import atexit, re, runpy
atexit.register(lambda: open("peak", "w").write(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
runpy.run_module("comporta", run_name="__main__")
"""
WIDE = "SELECT id, repeat(md5(id::text), 16) AS text, v FROM t"


def megabytes(project, first, last, v=1, **environment):
    project.erp(f"CREATE OR REPLACE VIEW t AS SELECT id, {v} AS v FROM generate_series({first}, {last}) id")
    record = finish(project.start("flow", "run", "flow:1", program=("-c", MEASURED), env=os.environ | environment))
    assert record["rowsIn"] == last - first + 1
    return int((project.root / "peak").read_text()) / 1000


def test_a_gigabyte_of_rows_and_then_an_upsert_fit_in_a_fraction_of_it(project):
    project.ready(WIDE, "Incremental", "V", ["ID"])
    assert megabytes(project, 1, 2_000_000) < 450
    assert megabytes(project, 1000, 1000, v=2) < 450
    assert project("sql", "SELECT count(*) AS n, sum(V) AS v FROM table_1")["rows"] == [
        {"n": 2_000_000, "v": "2000001"}
    ]


def test_a_join_larger_than_the_limit_spills(project):
    join = node(
        "join", "Join", "ids", "source", ChavesPrimario=["ID"], ChavesSecundario=["ID"], ColunasATrazer=["TEXT"]
    )
    project.ready([project.query("SELECT id FROM t", "ids"), project.query(WIDE), join])
    assert megabytes(project, 1, 2_000_000) < 900
