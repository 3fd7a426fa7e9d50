"""The warnings of a plan about the rows that it adds and removes."""

from datetime import datetime, timedelta
from functools import reduce

from pydantic import PrivateAttr

from comporta.api.files import AGENT_ID, FLOW_ID
from comporta.api.records import RunWarning, Sample
from comporta.columnar.json_rows import describe_row
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column
from comporta.columnar.types import is_time
from comporta.model.codes import is_doubt
from comporta.model.contexts import OPEN, Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.messages import advise, sentences
from comporta.model.share import Share
from comporta.warehouse import matches
from comporta.warehouse.difference import SAMPLE_ROWS, sample_of
from comporta.warehouse.filters import has_values, near, of_flows, oldest_day, with_null, within, written_by
from comporta.warehouse.rowset import RowSet

_SAMPLE_ROWS, _SAMPLE_FILES = 200, 4
"""How much of each other agent's rows is compared, so that the cost follows the arriving rows and not the table."""


class RowsWarning(RunWarning):
    """A warning that can show its rows, while its run's files are staged. A record keeps it as a plain one."""

    _rows: RowSet = PrivateAttr()
    _winners: RowSet | None = PrivateAttr()
    _key: list[str] = PrivateAttr()

    def sample(self, table: int, runtime: Runtime) -> Sample:
        """A few of the rows, each beside any that it lost to."""
        rows, key = self._rows.head(SAMPLE_ROWS), self._key if self._winners else []
        if self._winners:
            rows |= matches.found_in(self._winners, rows, key, runtime)
        found = sample_of(rows, table, "doubted", runtime)
        together = sorted(found.rows, key=lambda row: [str(row[name]) for name in key])
        return found.model_copy(update={"doubt": self.code, "rows": together})


def with_example(text: str, rows: RowSet, shown: list[str], runtime: Runtime, **more: str) -> str:
    """Fills in a message's {count} of rows, and its {example}: the `shown` columns of the first."""
    return text.format(count=number(len(rows)), example=describe_row(rows.first(shown), runtime.zone), **more)


def about(
    rows: RowSet,
    shown: list[str],
    runtime: Runtime,
    code: str,
    text: str,
    doubt: bool | None = None,
    *,
    winners: RowSet | None = None,
    **more: str,
) -> list[RunWarning]:
    """One warning `with_example`, if there are rows. They may have lost to `winners`, with `shown` for a key."""
    if not rows:
        return []
    message = with_example(text, rows, shown, runtime, **more)
    warning = RowsWarning(code=code, message=message, doubt=is_doubt(code) if doubt is None else doubt)
    warning._rows, warning._winners, warning._key = rows, winners, shown
    return [warning]


def duplicate_keys(
    tied: RowSet, differing: RowSet, winners: RowSet, key: list[str], runtime: Runtime
) -> list[RunWarning]:
    """Both sets lost to different `winners`. The `tied` ones are a doubt: they may not be older states."""
    text = _(
        "rows dropped for a different row with the same key: {count}, such as {example}. "
        "If both should stay, add a column to key_columns."
    )
    return about(tied or differing, key, runtime, "duplicate-keys", text, doubt=bool(tied), winners=winners)


def keys_taken(taken: RowSet, key: list[str], runtime: Runtime) -> list[RunWarning]:
    text = _(
        "keys taken from another writer: {count}, such as {example}. "
        "If both rows should stay, add a column that tells the sources apart to key_columns."
    )
    return about(taken, [*key, FLOW_ID, AGENT_ID], runtime, code="keys-taken", text=text)


def share_adopted(
    removed: RowSet, reach: RowSet, arrived: RowSet, columns: list[str], share: Share, runtime: Runtime
) -> list[RunWarning]:
    """`reach` is all that the run compared or replaced. A row comes back if one `arrived` with these `columns`."""
    if not (adopted := removed - written_by(removed, share)):
        return []
    shown = [*removed.data_columns[:1], FLOW_ID, AGENT_ID]
    # Where this agent has rows there too, the flow did not move: it ran on both.
    beside = of_flows(adopted, {share.flow}) if written_by(reach, share) else adopted.none()
    for theirs, least in ((of_flows(adopted, share.flows - {share.flow}), 0), (beside, len(beside) // 2)):
        try:
            back = matches.found_in(theirs.read_as(arrived.schema), arrived, columns, runtime)
        except DataError:
            back = theirs.none()
        if len(lost := theirs - back) > least:
            text = _(
                "rows of another flow or agent that this run would remove and not bring: {count}, such as {example}. "
                "To keep them, have that flow or agent load this table again."
            )
            return about(lost, shown, runtime, "share-adopted", text, doubt=True)
    text = _("removed rows that another writer had left: {count}, such as {example}.")
    return about(adopted, shown, runtime, "share-adopted", text)


def snapshots_lost(replaced: RowSet, arrived: RowSet, column: str, runtime: Runtime) -> list[RunWarning]:
    text = _(
        "the flow gives only today's state, and the run would remove that of earlier days: {count}, such as {example}. "
        "Give it a window of one period, such as Temporal:Days:0."
    )
    today = datetime.now(runtime.zone).date()
    first = min(today, oldest_day(arrived, column, runtime.zone) or today)
    past = within(replaced, column, Window(first=OPEN.first, last=first - timedelta(days=1)), runtime.zone)
    return about(past, [column], runtime, "past-removed", text)


def days_spared(spared: RowSet, column: str, runtime: Runtime) -> list[RunWarning]:
    text = _(
        "rows of earlier days that the source no longer has, and that were kept: {count}, such as {example}. "
        "To remove them, load those days by their dates."
    )
    return about(spared, [find_column(column, spared.schema.names) or column], runtime, "extra-rows", text)


def cursor_unused(again: RowSet, cursor: str, runtime: Runtime) -> list[RunWarning]:
    text = _(
        "rows that are in the table already and would be appended again: {count}, such as {example}. "
        "Compare {column} with LastDataPoint in the query, or give the table a unique key."
    )
    shown = list(dict.fromkeys([*again.data_columns[:1], cursor]))
    return about(again, shown, runtime, "cursor-unused", text, column=cursor)


def append_changed(unmatched: RowSet, surplus: RowSet, cursor: str, runtime: Runtime) -> list[RunWarning]:
    """A stored row did not come back, and another came with its cursor value: most likely itself, changed."""
    text = sentences(
        _("rows that were read again with other values, and so would stand twice: {count}, such as {example}."),
        advise(
            _("Give the table a unique key, or load it again with --context Total."),
            _("Give the table a unique key, or load it again with a Total run."),
            "run",
            context="Total",
        ),
    )
    suspects = matches.found_in(unmatched, surplus, [cursor], runtime)
    return about(suspects, [cursor], runtime, code="append-changed", text=text)


def window_nulls(share: RowSet, column: str, runtime: Runtime) -> list[RunWarning]:
    text = sentences(
        _(
            "stored rows with a null {column}, which no window replaces: {count}, such as {example}. They "
            "may stand twice."
        ),
        advise(_("Run the flow once with --context Total."), _("Run the flow once as Total."), "run", context="Total"),
    )
    return about(with_null(share, column), share.data_columns[:1], runtime, "window-nulls", text, column=column)


def window_narrowed(share: RowSet, column: str, window: Window, runtime: Runtime) -> list[RunWarning]:
    name = find_column(column, share.data_columns)
    if name is None or not is_time(share.schema.field(name).type):
        return []
    text = _(
        "a Configurator cut the read of all days to {window}; stored rows outside it: {count}, such as {example}. "
        "Have it leave the window alone when LoadContext is Total."
    )
    outside = within(share, name, OPEN, runtime.zone) - within(share, name, window, runtime.zone)
    return about(outside, [name], runtime, code="window-narrowed", text=text, window=str(window))


def loaded_twice(stored: RowSet, arrived: RowSet, names: list[str], share: Share, runtime: Runtime) -> list[RunWarning]:
    """Warns of a flow that loads the same rows on two agents, where no key keeps them from standing twice.

    `stored` are rows of other shares that the run would bring again if their source were its own.
    """
    if not stored:
        return []
    # Agents that fill the same columns, as all usually do, share one pass over the arriving rows.
    by_columns: dict[tuple[str, ...], dict[int, RowSet]] = {}
    filled = {name for name in names if has_values(arrived, name)}
    for agent in sorted(share.other_agents):
        sample = written_by(stored, Share(share.flow, agent)).sample(_SAMPLE_ROWS, _SAMPLE_FILES)
        if sample and (columns := _compared(sample, names, filled)):
            by_columns.setdefault(tuple(columns), {})[agent] = sample
    found = (_among(samples, arrived, list(columns), runtime) for columns, samples in by_columns.items())
    return next(filter(None, found), [])


def _compared(sample: RowSet, names: list[str], filled: set[str]) -> list[str]:
    """The columns to compare: not those added or dropped since the sample's run, which would make every row differ."""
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
    text = sentences(
        _(
            "rows that this flow also loaded on agent {agent}, and so would stand twice: {count} of a "
            "sample of {sample}, such as {example}."
        ),
        advise(
            _(
                "If both agents read one source, give the flow and its schedules one tokenId, and run it with "
                "--context Total. If not, add a column that tells the sources apart."
            ),
            _(
                "If both agents read one source, give the flow and its schedules one agent, and run it as "
                "Total. If not, add a column that tells the sources apart."
            ),
            "open",
        ),
    )
    for agent, sample in samples.items():
        twice = matches.found_in(sample, equal, columns, runtime)
        # Two sources may have a few rows in common; one source, read a little later, has most.
        if len(twice) * 2 > len(sample):
            facts = {"agent": str(agent), "sample": number(len(sample))}
            return about(twice, columns[:1], runtime, "loaded-twice", text, winners=None, doubt=None, **facts)
    return []
