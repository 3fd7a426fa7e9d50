"""Takes a run back row by row: its files may since have been merged or rewritten."""

import uuid
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

import pyarrow as pa

from comporta.api.files import FLOW_ID, DataFile
from comporta.api.records import Commit, Counts, RunWarning
from comporta.columnar.stream import find_column
from comporta.columnar.types import common_type, type_name
from comporta.model.disk import writing_to
from comporta.model.errors import NotFoundError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import advise, sentences
from comporta.warehouse import matches
from comporta.warehouse.changes import Plan, Planner
from comporta.warehouse.entries import FOLDER, read_entries
from comporta.warehouse.filters import from_runs, in_range, near, of_flows
from comporta.warehouse.history import commits, commits_past_undos
from comporta.warehouse.journal import change_of, name_in
from comporta.warehouse.load_warnings import about, with_example
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.schema import both_unsized, next_schema
from comporta.warehouse.snapshot import Snapshot


def last_to_undo(snapshot: Snapshot, flow: int, horizon: datetime) -> Commit | None:
    """The flow's newest commit after `horizon` that changed rows and has not been taken back."""
    undone = set()
    for commit in commits_past_undos(snapshot, flow):
        if commit.at <= horizon:
            break
        if commit.action == "undo":
            undone.add(commit.undoes)
        elif commit.flow_id == flow and commit.job_id not in undone and changed_rows(snapshot, commit):
            return commit
    return None


def changed_rows(snapshot: Snapshot, commit: Commit) -> bool:
    """The counts alone do not tell: they include rows that arrived unchanged, and rows since erased."""
    return commit.changed_rows and any(each.left or each.entered for each in read_entries(snapshot, [commit.version]))


def plan_undo(planner: Planner, commit: Commit, key: list[str], idle: Iterable[int] = ()) -> Plan:
    """`idle` are the flows that have loaded the table since, and found no row to change. It is read only if needed."""
    now, runtime, run = planner.snapshot, planner.runtime, {commit.job_id or 0}
    later = takewhile(lambda each: each.version > commit.version, commits_past_undos(now, commit.flow_id))
    if any(each.action == "truncate" for each in later):
        raise RefusedError(
            _("the table was truncated after that run."),
            advise(
                _("Load it again with --context Total."), _("Load it again with a Total run."), "run", context="Total"
            ),
        )
    try:
        left, came = change_of(now, commit.version)
    except NotFoundError:
        raise RefusedError(
            _("the rows from before that run are no longer kept."),
            advise(
                _("Load it again with --context Total."), _("Load it again with a Total run."), "run", context="Total"
            ),
        ) from None
    if left:
        _refuse_other_types(left.schema, now.schema)
    carried = came - from_runs(came, run)
    restored = left - matches.paired(left.read_as(came.schema), carried, came.schema.names, runtime, unique=False)[0]

    written = from_runs(now.rows, run)
    if taken := len(came) - len(carried) - len(written):
        raise _conflict(_("rows of the run that others have replaced since: {count}.", count=number(taken)))
    schema = next_schema(now.rows, left.schema, replaces_all=False) if restored else now.schema
    written, back, others = (rows.read_as(schema) for rows in (written, restored, now.rows - written))
    updated = 0
    if key and back:
        key = [find_column(name, schema.names) or name for name in key]
        clashes = matches.found_in(near(others, back, key), back, key, runtime) or matches.repeated(back, key, runtime)
        if clashes:
            text = _("rows with a key that it would bring back: {count}, such as {example}.")
            raise _conflict(with_example(text, clashes, [*key, FLOW_ID], runtime))
        updated = len(matches.found_in(near(written, back, key), back, key, runtime))
    counts = Counts(inserted=len(restored) - updated, updated=updated, deleted=len(written) - updated)
    warnings = _stale(planner, commit, idle, restored) + _still_published(commit)
    returning = restored.with_parts(Part(_movable(planner, file), mask) for file, mask in restored.parts.values())
    return Plan(schema, written, returning, counts, warnings, undone=commit.version)


def _movable(planner: Planner, file: DataFile) -> DataFile:
    """A commit moves its files into the table, and a file of changed rows must stay where it is, so it is copied."""
    if not name_in(planner.snapshot, file).startswith(FOLDER):
        return file
    path = f"{planner.staging.path}/{uuid.uuid4().hex}.parquet"
    with planner.snapshot.storage.reaching(), writing_to(planner.staging.path):
        planner.staging.filesystem.copy_file(file.path, path)
    return replace(file, path=path)


def _still_published(commit: Commit) -> list[RunWarning]:
    message = sentences(
        _("the rows are as before the clone was published, and the flow is not."),
        advise(
            _("To take that back too, see: comporta flow versions flow:{id}", id=commit.flow_id),
            _("To take that back too, restore an earlier version of the flow."),
            "open",
        ),
    )
    return [RunWarning(code="undo-published", message=message)] if commit.action == "publish" else []


def _stale(planner: Planner, commit: Commit, idle: Iterable[int], restored: RowSet) -> list[RunWarning]:
    """Warns of restored rows of another flow, which were not there for that flow's later runs to replace."""
    own = in_range(restored.read_as(planner.snapshot.schema), FLOW_ID, ge=commit.flow_id, le=commit.flow_id)
    if not restored - own:
        return []
    later = takewhile(lambda each: each.version > commit.version, commits(planner.snapshot))
    flows = {*idle, *(each.flow_id for each in later)} - {commit.flow_id, None}
    text = sentences(
        _("rows brought back for another flow that has run since: {count}, such as {example}."),
        advise(_("Check that flow with 'flow verify'."), _("Verify that flow.")),
    )
    shown = [*restored.data_columns[:1], FLOW_ID]
    return about(of_flows(restored, flows), shown, planner.runtime, code="undo-stale", text=text)


def _conflict(cause: str) -> RefusedError:
    return RefusedError(
        cause,
        sentences(
            _("If another flow wrote those rows, undo its run first."),
            advise(
                _("Or load again with --context Total."), _("Or load again with a Total run."), "run", context="Total"
            ),
        ),
    )


def _refuse_other_types(then: pa.Schema, now: pa.Schema) -> None:
    for field in then:
        name = find_column(field.name, now.names)
        type = field.type if name is None else now.field(name).type
        if common_type(field.type, type) != type and not both_unsized(field.type, type):
            raise RefusedError(
                _(
                    "the column {column} has gone from {old} to {new}, which is no widening.",
                    column=field.name,
                    old=type_name(field.type),
                    new=type_name(type),
                ),
                advise(
                    _("Put the query back as it was, and load again with --context Total."),
                    _("Put the query back as it was, and load again with a Total run."),
                    "open",
                ),
            )
