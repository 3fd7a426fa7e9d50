"""A Temporal flow over three months, whose source can be made to fail in one."""

QUERY = """SELECT id, ts, CASE WHEN broken THEN error('bad row') ELSE v + {BONUS} END AS v
           FROM t WHERE ts BETWEEN '{StartDate}' AND '{EndDate}'"""
COMMAND = ["flow", "backfill", "flow:1", "--from", "2024-01", "--to", "2024-03"]
ALL = [(1, 0), (2, 0), (3, 0)]


def prepare(project, key=(), **body):
    project.duck("""CREATE TABLE t AS SELECT id::int AS id, make_timestamp(2024, id, 29, 23, 59, 59.5) AS ts,
                    0 AS v, false AS broken FROM range(1, 4) ids(id)""")
    project.save("variables", items=[{"key": "BONUS", "value": 0}])
    project.ready(QUERY, "Temporal", "TS", key, **body)


def backfill(project, *flags, code=0):
    return project(*COMMAND, *flags, code=code)


def stop_in_march(project, *flags):
    """Leaves January and February finished, and the source sound."""
    project.duck("UPDATE t SET broken = id = 3")
    stopped = backfill(project, *flags, code=9)
    project.duck("UPDATE t SET broken = false")
    return stopped


def months(records):
    return [int(record["context"].split("-")[1]) for record in records]
