"""Truncate: every row leaves the table."""

from comporta.api.records import Counts
from comporta.warehouse.changes import Plan, Planner


def plan_truncate(planner: Planner) -> Plan:
    rows = planner.snapshot.rows
    return Plan(rows.schema, rows, rows.none(), Counts(deleted=len(rows)))
