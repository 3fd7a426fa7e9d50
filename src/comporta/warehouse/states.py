"""A table's history: a row for each state of each key. These plans bring it from one version of the table to the next.

Its current states are always the table's rows, in the columns that are kept, with null in any other.
"""

import shutil
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import STAMPS, DataFile, Folder
from comporta.api.records import Counts
from comporta.columnar.ahead import map_ahead
from comporta.columnar.parquet import is_small, write_files
from comporta.columnar.splice import copy_ahead, spliced
from comporta.columnar.stream import counted, find_column, mapped
from comporta.columnar.types import common_type
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.warehouse.changes import ChangeSet, Plan, Planner, only_adds_columns, rewritten
from comporta.warehouse.filters import has_values, in_range, near, with_null
from comporta.warehouse.journal import Change
from comporta.warehouse.matches import found_in, paired
from comporta.warehouse.rowset import Part, RowSet

VALID_FROM, VALID_TO = VALIDITY = ("_valid_from", "_valid_to")
_INSTANT = pa.timestamp("us", "UTC")


def incomplete_columns(history: pa.Schema) -> list[str]:
    """Those that some states were recorded without. They stand after the others, and after the validity."""
    return list(history.names[history.names.index(VALID_TO) + 1 :])


def history_schema(history: RowSet, table: pa.Schema, kept: list[str]) -> pa.Schema:
    """The history's columns once it keeps these of the table's. It never loses one, nor narrows one."""
    if taken := [name for name in kept if name.casefold() in VALIDITY]:
        raise DataError(
            _("the table has a column {name} of its own.", name=taken[0]),
            _("Rename it in the flow, or list the other columns in history."),
        )
    if not history:
        stamps = [field for field in table if field.name in STAMPS]
        return pa.schema([*map(table.field, kept), *stamps, *((name, _INSTANT) for name in VALIDITY)])
    fields, late = [], incomplete_columns(history.schema)
    for field in history.schema:
        if name := find_column(field.name, kept):
            type = table.field(name).type
            # Text can hold the values of two types that have no other in common.
            wider = common_type(field.type, type) or (pa.string() if has_values(history, field.name) else type)
            field = field.with_type(wider)
        fields.append(field)
    whole = [each for each in fields if each.name in (*STAMPS, *VALIDITY) or find_column(each.name, kept)]
    whole = [each for each in whole if each.name not in late]
    new = [table.field(name) for name in kept if not find_column(name, history.schema.names)]
    return pa.schema([*whole, *(each for each in fields if each not in whole), *new])


def plan_step(planner: Planner, change: Change, kept: list[str], key: list[str], at: datetime) -> ChangeSet | None:
    """Follows one commit. None if the history does not have exactly the states that left: then compare the whole."""
    states, runtime = planner.snapshot.rows, planner.runtime
    kept, key = _spelt(kept, states.schema), _spelt(key, states.schema)
    left, entered = (rows.read_as(states.schema) for rows in change)
    if left.under_vectors():
        # They lie scattered through the table's files, and are read several times.
        copied = write_files(counted(left.stream(kept), runtime.cancellation), planner.staging)
        left = RowSet.of(left.filesystem, left.schema, copied)
    stayed, carried = paired(left, entered, kept, runtime, unique=True)
    left, entered = left - stayed, entered - carried
    ended = with_null(found_in(_open_files(states, left, key), left, key, runtime), VALID_TO)
    return _turned(planner, ended, entered, kept, at) if len(ended) == len(left) else None


def _open_files(states: RowSet, rows: RowSet, key: list[str]) -> RowSet:
    """The files that, by their statistics, may hold a current state of these rows."""
    return near(states.in_files(lambda file: file.bounds(VALID_TO).nulls != 0), rows, key)


def prepare_step(states: RowSet, leaving: RowSet, key: list[str], staging: Folder) -> None:
    """Copies the files in which the next step will probably close states, before the table's own are rewritten.

    The disk then takes the copies while the processor rewrites. It is a guess, so it is kept in proportion to the
    rewrite, and leaves room for it.
    """
    rewrite = leaving.with_parts(part for part in leaving.parts.values() if part.mask is not None)
    rewrite = rewrite.in_files(lambda file: not is_small(file))
    if not (states and rewrite):
        return
    files = [file for file in _open_files(states, rewrite, _spelt(key, states.schema)).files if not is_small(file)]
    own, copied = (sum(file.size for file in each) for each in (rewrite.files, files))
    if copied <= 1.5 * own < shutil.disk_usage(staging.path).free / 4:
        list(map_ahead(lambda file: copy_ahead(file, staging), files))


def plan_comparison(planner: Planner, rows: RowSet, kept: list[str], at: datetime) -> ChangeSet:
    """Makes the current states equal to these rows, which are all of the table's."""
    schema = history_schema(planner.snapshot.rows, rows.schema, kept)
    kept, rows = _spelt(kept, schema), rows.read_as(schema)
    current = fit = with_null(planner.snapshot.rows.read_as(schema), VALID_TO)
    for name in set(schema.names) - {*kept, *STAMPS, *VALIDITY}:
        fit = with_null(fit, name)
    stayed, carried = paired(fit, rows, kept, planner.runtime, unique=True)
    return _turned(planner, current - stayed, rows - carried, kept, at)


def plan_removal(planner: Planner, keys: RowSet, key: list[str]) -> Plan:
    """Removes from the history every state whose `key` columns equal those of one of these rows."""
    states = planner.snapshot.rows
    gone = states and found_in(states, keys.read_as(states.schema), _spelt(key, states.schema), planner.runtime)
    return Plan(states.schema, gone, states.none(), Counts(deleted=len(gone)))


def _spelt(names: list[str], schema: pa.Schema) -> list[str]:
    return [find_column(name, schema.names) or name for name in names]


def _turned(planner: Planner, ended: RowSet, begun: RowSet, kept: list[str], at: datetime) -> ChangeSet:
    """Closes some states and opens others. A state is closed where it lies, so only `_valid_to` is written anew."""
    snapshot, schema, instant = planner.snapshot, begun.schema, pa.scalar(at, _INSTANT)
    columns = [name for name in schema.names if name in (*kept, *STAMPS)]

    def begin(batch: pa.RecordBatch) -> pa.RecordBatch:
        given = {**dict(zip(columns, batch.columns, strict=True)), VALID_FROM: pa.repeat(instant, len(batch))}
        arrays = [given[each.name] if each.name in given else pa.nulls(len(batch), each.type) for each in schema]
        return pa.record_batch(arrays, schema=schema)

    stream = mapped(counted(begun.stream(columns), planner.runtime.cancellation), schema, begin)
    opened = RowSet.of(ended.filesystem, schema, write_files(stream, planner.staging))
    add, remove = _ending_at(ended, instant, planner.staging), ended.files
    if not only_adds_columns(snapshot.schema, schema):
        others = snapshot.rows.in_files(lambda file: file.path not in ended.parts).files
        add, remove = (
            rewritten(RowSet.of(ended.filesystem, schema, [*others, *add]), schema, planner),
            snapshot.rows.files,
        )
    # The closed states are not named as rows that leave, to be kept aside: `states_at` needs no earlier version.
    plan = Plan(schema, ended.none(), opened, Counts(inserted=len(begun), updated=len(ended)))
    return ChangeSet(snapshot, plan, schema, [*add, *opened.files], remove)


def _ending_at(states: RowSet, end: pa.Scalar, staging: Folder) -> list[DataFile]:
    """Copies of the files of these states, in which they have that end."""

    def copy(part: Part) -> DataFile:
        def ends(start: int, old: pa.Array) -> pa.Array:
            return (
                pa.repeat(end, len(old))
                if part.mask is None
                else pc.if_else(part.mask.slice(start, len(old)), end, old)
            )

        return spliced(states.filesystem, part.file, VALID_TO, ends, staging)

    return list(map_ahead(copy, states.parts.values()))


def states_at(history: RowSet, time: datetime, staging: Folder) -> RowSet:
    """The history as it stood then, as whole files. Those that have changed since are written to `staging`."""
    if not history:
        return history
    begun = in_range(history, VALID_FROM, le=time)
    ended_since = in_range(begun, VALID_TO, gt=time)
    copies = dict(zip(ended_since.parts, _ending_at(ended_since, pa.scalar(None, _INSTANT), staging), strict=True))
    then = begun.with_parts(Part(copies.get(path, part.file), part.mask) for path, part in begun.parts.items())
    parts = then.with_parts(part for part in then.parts.values() if part.mask is not None)
    return RowSet.of(then.filesystem, then.schema, [*(then - parts).files, *write_files(parts.stream(), staging)])
