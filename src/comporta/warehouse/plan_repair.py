"""Compares a share with all that its source has, and plans just the difference."""

from comporta.api.jobs import Staged
from comporta.api.records import Counts
from comporta.columnar.types import stamped_schema
from comporta.warehouse import load_warnings, matching
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.difference import Difference, difference
from comporta.warehouse.filters import in_share, near
from comporta.warehouse.plan_load import Load, key_columns, one_per_key, replaced_rows
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import next_schema, schema_warnings


def plan_repair(planner: Planner, staged: Staged, load: Load) -> tuple[Plan, Difference]:
    """`load` is the replacing load whose result the table should already hold."""
    snapshot, bench = planner.snapshot, planner.bench
    written = stamped_schema(staged.columns)
    schema = next_schema(snapshot.rows, written, replaces_all=False)
    share = in_share(snapshot.rows, load.share)
    compared = replaced_rows(share, load, bench).read_as(schema)
    arrived = RowSet.of(planner.staging.filesystem, schema, staged.files)
    key = key_columns(arrived, load)
    winners, warnings = one_per_key(arrived, load, bench)
    found = difference(compared, winners, key, bench, also=share - compared)

    others = (snapshot.rows - share).read_as(schema)
    taken = matching.found_in(near(others, found.gained, key), found.gained, key, bench) if key else others.none()
    added = found.gained | found.changed_to
    warnings += load_warnings.keys_taken(taken, key, bench) + load_warnings.share_adopted(found.lost, load.share, bench)
    if added or found.lost:
        warnings += schema_warnings(share, written, schema)
    counts = Counts(
        inserted=len(found.gained) - len(taken),
        updated=len(found.changed_to) + len(taken),
        deleted=len(found.lost),
        unchanged=len(winners) - len(added),
        duplicates=len(arrived) - len(winners),
    )
    removed = found.lost | found.changed_from | taken
    return Plan(schema, removed, added.read_as(written), counts, warnings, Reach(compared, len(winners))), found
