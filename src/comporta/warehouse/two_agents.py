"""Notices a flow that loads the same rows on two agents, where no key keeps them from standing twice."""

from functools import reduce

from comporta.api.records import RunWarning
from comporta.columnar.runtime import Runtime
from comporta.model.i18n import _, number
from comporta.model.share import Share
from comporta.warehouse import matches
from comporta.warehouse.filters import has_values, near, written_by
from comporta.warehouse.load_warnings import about
from comporta.warehouse.rowset import RowSet

_ROWS, _FILES = 200, 4
"""The sample of each agent, so that the cost follows the arriving rows and not the table."""


def loaded_twice(stored: RowSet, arrived: RowSet, names: list[str], share: Share, runtime: Runtime) -> list[RunWarning]:
    """`stored` are rows of other shares that the run would bring again if their source were its own."""
    if not stored:
        return []
    # Agents that fill the same columns, as all usually do, share one pass over the arriving rows.
    by_columns: dict[tuple[str, ...], dict[int, RowSet]] = {}
    filled = {name for name in names if has_values(arrived, name)}
    for agent in sorted(share.other_agents):
        sample = written_by(stored, Share(share.flow, agent)).sample(_ROWS, _FILES)
        if sample and (columns := _compared(sample, names, filled)):
            by_columns.setdefault(tuple(columns), {})[agent] = sample
    found = (_among(samples, arrived, list(columns), runtime) for columns, samples in by_columns.items())
    return next(filter(None, found), [])


def _compared(sample: RowSet, names: list[str], filled: set[str]) -> list[str]:
    """Without those added or dropped since the sample's run, which would make every row differ."""
    columns = [name for name in names if has_values(sample, name) == (name in filled)]
    if not filled.intersection(columns):
        return []
    if columns == names:
        return columns
    rows = {tuple(row.values()) for batch in sample.stream(columns).batches for row in batch.to_pylist()}
    # What is left may be too little to tell one row from another.
    return columns if len(rows) * 2 > len(sample) else []


def _among(samples: dict[int, RowSet], arrived: RowSet, columns: list[str], runtime: Runtime) -> list[RunWarning]:
    sampled = reduce(RowSet.__or__, samples.values())
    equal = matches.found_in(near(arrived, sampled, columns), sampled, columns, runtime)
    text = _(
        "rows that this flow also loaded on agent {agent}, and so would stand twice: {count} of a sample of {sample}, "
        "such as {example}. If both agents read one source, give the flow and its schedules one tokenId, "
        "and run it with --context Total. If not, add a column that tells the sources apart."
    )
    for agent, sample in samples.items():
        twice = matches.found_in(sample, equal, columns, runtime)
        # Two sources may have a few rows in common; one source, read a little later, has most.
        if len(twice) * 2 > len(sample):
            facts = {"agent": str(agent), "sample": number(len(sample))}
            return about(twice, columns[:1], runtime, "loaded-twice", text, None, **facts)
    return []
