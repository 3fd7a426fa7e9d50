"""Compares a run's reads with its tables, and puts the figures in its record."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from comporta.api.jobs import LoadResult
from comporta.model.contexts import OPEN, Window
from comporta.model.i18n import _, number
from comporta.tenant.runs.attempt import Attempt, Snapshots
from comporta.tenant.runs.read import load_of, staged_by_table
from comporta.tenant.runs.request import RunSpec
from comporta.warehouse.difference import Difference, by_month, samples
from comporta.warehouse.filters import within
from comporta.warehouse.plans.arrival import Load, window_column
from comporta.warehouse.plans.repair import Comparison, compare
from comporta.warehouse.rowset import RowSet


def comparisons(
    attempt: Attempt,
    spec: RunSpec,
    snapshots: Snapshots,
    results: list[LoadResult],
    narrow: Callable[[RowSet], RowSet] = lambda rows: rows,
    **terms: Any,
) -> dict[int, Comparison]:
    """Compares each table with its reads. `narrow` picks, of the rows in their windows, those that they stand for.

    `terms` are more fields of each table's `Load`.
    """
    staged = [(result.window, staged_by_table(result, snapshots)) for result in results]
    found = {}
    for target in spec.targets:
        if reads := [(window, tables[target.id]) for window, tables in staged if target.id in tables]:
            load = replace(load_of(spec, target, results[-1]), **terms)

            def scope(share: RowSet, load: Load = load) -> RowSet:
                return narrow(in_windows(share, load, [result.window for result in results], attempt))

            found[target.id] = compare(attempt.planner(snapshots[target.id]), reads, load, scope)
    return found


def in_windows(rows: RowSet, load: Load, windows: list[Window], attempt: Attempt) -> RowSet:
    if not (rows and load.window_column) or OPEN in windows:
        return rows
    picked = (within(rows, window_column(rows, load), window, attempt.runtime.zone) for window in windows)
    return reduce(RowSet.__or__, picked, rows.none())


def note_differences(attempt: Attempt, found: dict[int, Difference], compared: dict[int, Comparison]) -> str:
    """Puts the differences in the record, and gives them as a sentence, which is empty if there are none."""
    runtime, column = attempt.runtime, attempt.spec.flow.load_type_column
    missing_columns = list(dict.fromkeys(name for each in compared.values() for name in each.missing_columns))
    counts = {
        "missing": sum(len(each.gained) for each in found.values()),
        "extra": sum(len(each.lost) for each in found.values()),
        "different": sum(len(each.changed_to) for each in found.values()),
    }
    attempt.note(
        **counts,
        missing_columns=missing_columns,
        months=[month for id in found for month in by_month(found[id], id, column, runtime)],
        samples=[each for id in found for each in samples(found[id], id, ("missing", "different", "extra"), runtime)],
    )
    facts = {name: number(count) for name, count in counts.items()}
    sentences = [_("Rows missing: {missing}; extra: {extra}; different: {different}.", **facts)] * any(counts.values())
    if missing_columns:
        sentences.append(_("Columns that the table lacked: {names}.", names=", ".join(missing_columns)))
    return " ".join(sentences)
