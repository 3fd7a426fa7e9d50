"""The deletion sweep: rows whose keys the source no longer has leave the table."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.jobs import SweepResult
from comporta.api.records import Counts
from comporta.columnar.convert import cannot_hold, cast
from comporta.columnar.json_rows import describe_row
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import find_column, mapped, require_column
from comporta.columnar.types import INSTANT, arrow_type, is_time, type_name
from comporta.model.errors import DataError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.share import Share
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.filters import in_share
from comporta.warehouse.rowset import RowSet

MOST_ABSENT = 2000


class SweepRefusedError(RefusedError):
    """The keys cannot be trusted to stand for the source."""


@dataclass(frozen=True)
class Sweep:
    plan: Plan
    missing: int
    """Source keys that the table lacks."""
    absent: RowSet | None
    """Those keys, unless they are too many to keep."""


def column_gaps(result: SweepResult, key: list[str]) -> tuple[list[str], list[str]]:
    """The key columns that the query lacks, and its columns that are no key."""
    names = [column.name for column in result.columns]
    lacking = [name for name in key if not find_column(name, names)]
    return lacking, [name for name in names if not find_column(name, key)]


def plan_sweep(planner: Planner, result: SweepResult, key: list[str], own: Share) -> Sweep:
    stored, runtime = planner.snapshot.rows, planner.runtime
    _check_query(result, key)
    schema = pa.schema([(column.name, arrow_type(column.type)) for column in result.columns])
    keys = RowSet.of(planner.staging.filesystem, schema, result.files)
    share = in_share(stored, own)
    if stored and not share:
        raise SweepRefusedError(
            _("none of the table's rows was loaded by this flow on agent {agent}.", agent=own.agent),
            _("Sweep on the agent that runs the load, or load first."),
        )
    if stored:
        key = [require_column(name, stored.data_columns, "key_columns") for name in key]
        keys = _converted(keys, pa.schema([stored.schema.field(name) for name in key]), planner)
    alive, distinct, unknown = matches.compared(stored, keys, keys.schema.names, runtime)
    gone = share - alive
    if share and len(gone) == len(share):
        raise SweepRefusedError(
            _(
                "none of the {count} keys is in the table. The query gives {theirs}, and the table has {ours}.",
                count=number(len(keys)),
                theirs=describe_row(keys.first(key), runtime.zone),
                ours=describe_row(share.first(key), runtime.zone),
            ),
            _("Make the key query write its keys as the flow does."),
        )
    warnings = load_warnings.share_adopted(gone, share, gone.none(), key, own, runtime)
    if gone and distinct > len(alive) and pa.string() in keys.schema.types:
        _check_spelling(gone, unknown(), key, planner)
    if gone and result.trimmed:
        _check_trimmed(gone, key)
    reach = Reach(share, len(share - gone))
    plan = Plan(stored.schema, gone, stored.none(), Counts(deleted=len(gone)), warnings, reach)
    missing = distinct - len(alive)
    if missing > MOST_ABSENT:
        return Sweep(plan, missing, None)
    return Sweep(plan, missing, unknown() if missing else keys.none())


def _check_query(result: SweepResult, key: list[str]) -> None:
    lacking, surplus = column_gaps(result, key)
    if lacking or surplus:
        gaps = [_("Add: {names}.", names=", ".join(lacking))] if lacking else []
        gaps += [_("Take out: {names}.", names=", ".join(surplus))] if surplus else []
        raise SweepRefusedError(_("the key query's columns are not the table's key."), " ".join(gaps))
    if not result.files:
        raise SweepRefusedError(
            _("the key query gave no key."),
            advise(
                _("Check it with 'flow test-sweep'. If the source really is empty, run with --context Total --force."),
                _(
                    "Test its query in the flow's Load tab. If the source really is empty, run as Total and lift "
                    "the brake."
                ),
                "run",
                context="Total",
            ),
        )


def _converted(keys: RowSet, schema: pa.Schema, planner: Planner) -> RowSet:
    names = [require_column(name, keys.schema.names, "key_columns") for name in schema.names]
    if [keys.schema.field(name).type for name in names] == schema.types and names == schema.names:
        return keys

    def converted(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch([_exactly(*pair) for pair in zip(batch.columns, schema, strict=True)], schema=schema)

    try:
        files = write_files(mapped(keys.stream(names), schema, converted), planner.staging)
        return RowSet.of(keys.filesystem, schema, files)
    except DataError as error:
        raise SweepRefusedError(error.cause, _("Make the key query write its keys as the flow does.")) from None


def _exactly(values: pa.Array, field: pa.Field) -> pa.Array:
    """Casts keys without loss. Arrow's own check would drop a time of day, a zone or a float's last digits."""
    misfit = values.drop_null()
    try:
        if not (is_time(values.type) and (values.type == INSTANT) != (field.type == INSTANT)):
            converted = cast(values, field.type, field.name)
            if values.type == pa.string() or (back := cast(converted, values.type, field.name)).equals(values):
                return converted
            misfit = [value for value, returned in zip(values, back, strict=True) if value != returned]
    except pa.ArrowNotImplementedError:
        pass
    if not len(misfit):
        return pa.nulls(len(values), field.type)
    raise cannot_hold(field.name, misfit[0], type_name(field.type))


def _check_trimmed(gone: RowSet, key: list[str]) -> None:
    """A stored key that ends in a space was loaded without Trim, so trimmed keys do not tell whether it lives."""
    texts = (each for batch in gone.stream(key).batches for each in batch.columns if each.type == pa.string())
    if any(pc.ends_with(each, " ").true_count for each in texts):
        raise SweepRefusedError(
            _("the flow trims its keys, and some stored ones end in spaces."),
            advise(
                _("Set Trim on each extractor that gives keys, and run the flow once with --context Total."),
                _("Set Trim on each extractor that gives keys, and run the flow once as Total."),
                "open",
            ),
        )


def _check_spelling(gone: RowSet, unknown: RowSet, key: list[str], planner: Planner) -> None:
    """Refuses keys that differ only by padding. If only the short ones are padded, the others hide the mistake."""
    if twins := matches.found_in(gone, unknown, key, planner.runtime, trimmed=True):
        text = _("stored keys that the query gives padded otherwise, by spaces or zeros: {count}, such as {example}.")
        raise SweepRefusedError(
            load_warnings.with_example(text, twins, key, planner.runtime),
            _("Make the key query write its keys as the flow does, or run the load first if the keys changed."),
        )
