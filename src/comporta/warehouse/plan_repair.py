"""Compares a share with all that its source has, and plans just the difference."""

from comporta.api.jobs import Staged
from comporta.api.records import Counts
from comporta.columnar.types import stamped_schema
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.warehouse import load_warnings, matching
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.difference import Difference, difference
from comporta.warehouse.filters import in_share, near
from comporta.warehouse.plan_load import Load, doubled, key_columns, one_per_key, refuse_broken_key, replaced_rows
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import TypeChangeError, next_schema, schema_warnings


def plan_repair(planner: Planner, staged: Staged, load: Load, keeps_extra: bool) -> tuple[Plan, Difference]:
    """`load` is the replacing load whose result the table should already hold.

    `keeps_extra`: a row that did not arrive may only have moved, so it is reported and not removed.
    """
    snapshot, bench = planner.snapshot, planner.bench
    written = stamped_schema(staged.columns)
    try:
        schema = next_schema(snapshot.rows, written, replaces_all=False)
    except TypeChangeError as error:
        raise DataError(
            _("the rows cannot be compared: {cause}", cause=error.cause),
            _("Cast it back in the query, or load the table again with 'flow run --context Total' and verify then."),
        ) from None
    share = in_share(snapshot.rows, load.share)
    compared = replaced_rows(share, load, bench).read_as(schema)
    arrived = RowSet.of(planner.staging.filesystem, schema, staged.files)
    key = key_columns(arrived, load)
    winners, warnings = one_per_key(arrived, load, bench)
    refuse_broken_key(share.read_as(schema), load, bench)
    found = difference(compared, winners, key, bench, also=share - compared)

    others = (snapshot.rows - share).read_as(schema)
    taken = matching.found_in(near(others, found.gained, key), found.gained, key, bench) if key else others.none()
    added = found.gained | found.changed_to
    lost = found.lost.none() if keeps_extra else found.lost
    text = _(
        "extra rows that were kept, as they may only have left the window: {count}, such as {example}. "
        "A repair without --context removes those that the source lacks."
    )
    warnings += load_warnings.about(found.lost - lost, key, bench, code="differences", text=text)
    warnings += load_warnings.keys_taken(taken, key, bench) + load_warnings.share_adopted(lost, load.share, bench)
    warnings += doubled(others, arrived, load, bench)
    if added or lost:
        warnings += schema_warnings(share, written, schema)
    counts = Counts(
        inserted=len(found.gained) - len(taken),
        updated=len(found.changed_to) + len(taken),
        deleted=len(lost),
        unchanged=len(winners) - len(added),
        duplicates=len(arrived) - len(winners),
    )
    removed = lost | found.changed_from | taken
    reach = None if keeps_extra else Reach(compared, len(winners))
    return Plan(schema, removed, added.read_as(written), counts, warnings, reach), found
