import json
import sqlite3
from contextlib import closing

from tests.support.project import warned

SINCE = "SELECT * FROM t WHERE ts > '{LastDataPoint}'"
WINDOW = "SELECT * FROM t WHERE ts BETWEEN '{StartDate}' AND '{EndDate}'"
THREE_ROWS = """CREATE TABLE t (id int, v int, ts timestamp);
    INSERT INTO t VALUES (1, 10, '2020-01-01 08:00'), (2, 20, '2020-02-01 08:00'), (3, 30, '2020-03-01 08:00')"""
SWEEP = {"sql": "SELECT id FROM t", "credentialId": 1}


def schedule(project, *contexts, flow=1, **body):
    flows = [{"flow_etl_id": flow, "context": context} for context in contexts]
    project.save("schedule", 1, triggers=[{"type": "Day", "start_when": "03:00"}], flows=flows, **body)
    project("push")


def stopped(project, code, context=None, *flags):
    """Asserts that this doubt stops the run and leaves the table alone, and gives its message."""
    before = project.delta().version() if project.location().exists() else None
    record = project.run(context, *flags, code=9)
    assert [each["code"] for each in record["warnings"] if each["doubt"] and not each["accepted"]] == [code]
    assert f"--accept {code}" in record["message"]
    assert (project.delta().version() if before is not None else None) == before
    return warned(record)[code]


def proof(project):
    """Of flow:1, as the tenant keeps it."""
    with closing(sqlite3.connect(project.root / ".lumo/catalog.sqlite")) as catalog:
        [(state,)] = catalog.execute("SELECT state FROM writers WHERE flow_id = 1")
    return json.loads(state)["proof"]
