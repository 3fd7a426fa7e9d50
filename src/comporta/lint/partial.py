"""Sums and joins that need rows which a run does not read."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from comporta.lint.cursors import cursor_after
from comporta.lint.outputs import Output, is_scripted, overlap, plain_names
from comporta.lint.traits import cursor_grain
from comporta.lint.windows import is_wider
from comporta.model.contexts import Window
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.sql.cuts import CURSOR, Cut, cuts, cuts_within, is_needed, passes, start_of, window_values
from comporta.model.sql.dates import Sample, value
from comporta.model.sql.relations import equalities
from comporta.model.sql.terms import Column, Grouping, Match, Table, Term, tables_in

_OWN_KEY = re.compile(r"id|cod|codigo|code|numero|num|nro|number|chave|key|uuid|pk|r_e_c_n_o_")
_A_KEY = re.compile(r"(?:^|_)(?:id|cod\w*|cd|num\w*|nro?|chave|key|uuid|pk|doc)(?:_|$)|^id|id$")
_GROWS = re.compile(
    r"(?:^|_)(?:id|em|at|ts|dt\w*|dh\w*|dia|seq\w*|rev\w*|num\w*)(?:_|$)|dat[ae]|time|hora|vers|alter|atual"
)
_ROW_KEYS = frozenset({"id", "chave", "chave_nfe", "chave_acesso", "uuid"})
_FOREIGN_KEY = re.compile(r"\w+_id|(?:id|cod|cd)_\w+")
_CHANGES = re.compile(r"alter|atual|updat|modif|chang|vers|rev|seq")
_PICKS_ONE = ("min", "max", "any_value", "first", "last")
_GREATEST = ("max", "arg_max", "argmax", "max_by")
_STEPS = [timedelta(seconds=1), timedelta(hours=12), *map(timedelta, (1, 7, 31, 365))]


def aggregates(output: Output, windows: list[Window]) -> Iterator[Finding]:
    for step in output.rows.groupings:
        found = [cut for condition in step.rows.conditions for cut in cuts(condition, output.variables)]
        if cut := next((each for each in found if not _is_right(output, step, each, windows)), None):
            term = next((each for each in step.terms if each.name not in _PICKS_ONE), step.terms[0])
            yield output.warning(term, "partial-aggregate", _partial_message(output, step, term, cut))


def _partial_message(output: Output, step: Grouping, term: Term, cut: Cut) -> str:
    what = f"DISTINCT ON ({term.text})" if step.kind == "distinct" else term.text
    cause = _("{what} sees only the rows that pass {bound}.", what=what, bound=cut.term.text)
    if step.kind == "limit":
        return cause + " " + _("Each run would keep its own first rows, and lose the others. Remove the limit.")
    if output.variables == CURSOR:
        return f"{cause} " + _(
            "A group with one old row and one new would be stored as if it had only the new one. "
            "Read whole groups, as with WHERE key IN (SELECT key FROM … WHERE {bound}), or use load_type: Total.",
            bound=cut.term.text,
        )
    return f"{cause} " + _(
        "A group with rows inside and outside the window would be stored in parts. "
        "Add the window column to the group, or use load_type: Total."
    )


def _is_right(output: Output, step: Grouping, cut: Cut, windows: list[Window]) -> bool:
    keys = (key for whole in step.keys for key in whole.parts("union") if key.columns)
    dated = [key for key in keys if all(output.meets(frozenset({each}), cut.columns) for each in key.columns)]
    if output.variables != CURSOR and any(is_scripted(key) and key in output.column.walk() for key in step.keys):
        return True
    if cut.op in ("", "in") or not cut.columns:
        # How the rows were chosen is not known, so any key that may be theirs will do.
        by = cut.columns or output.column.columns
        if theirs := [key for key in step.keys if output.meets(key.columns, by)]:
            if not _is_coarser(theirs, cut):
                return True
        elif any(_A_KEY.search(each.name) and not _is_foreign(each, cut) for each in step.key_columns):
            return True
    elif dated and all(_is_whole(dated, cut, *each) for each in _samples(output, windows)):
        return True
    return any(excuses(output, step, cut) for excuses in (_needs_no_others, _is_under_parent, _only_chooses))


def _is_coarser(keys: list[Term], cut: Cut) -> bool:
    """Whether groups are wider than what is chosen, as where the days that changed are summed by month."""
    if cut.term.op != "in":
        return False
    days = [Sample(datetime(2026, 10, day), {}) for day in (6, 7)]
    one, other = ([value(key, day) for key in keys] for day in days)
    return None not in one and one == other and len({value(cut.term.args[0], day) for day in days}) > 1


def _is_foreign(key: Column, cut: Cut) -> bool:
    """Whether the key points at another table, as where orders chosen by `id` are summed by `customer_id`."""
    is_by_row = cut.op == "in" and [each.name for each in cut.columns] == ["id"]
    return is_by_row and key.tables == cut.tables and bool(_FOREIGN_KEY.fullmatch(key.name))


def _only_chooses(output: Output, step: Grouping, cut: Cut) -> bool:
    """Whether the rows that are cut only say which groups to read, as a joined list of changed keys does."""
    read = {table for each in step.terms for table in each.tables}
    if step.kind == "limit" or not read or read & cut.tables:
        return False
    pairs = equalities(step.rows.conditions)
    links = [other for own, other in pairs if own.tables & cut.tables and not other.tables & cut.tables]
    return bool(links) and all(output.meets(each.columns, step.key_columns) for each in links)


def _samples(output: Output, windows: list[Window]) -> Iterator[tuple[dict[str, Any], datetime, datetime]]:
    """For each trial run: its variables, and the first and last instants of the rows that it must read."""
    if output.variables == CURSOR:
        # A run may start behind the cursor, and so in the middle of a period.
        cursor = cursor_after(output.column) - (timedelta() if cursor_grain(output) else timedelta(seconds=70))
        yield {"LastDataPoint": cursor}, cursor + _STEPS[0], cursor + _STEPS[-1]
    for window in windows:
        yield window_values(window), start_of(window.first), start_of(window.after) - _STEPS[0]


def _is_whole(keys: list[Term], cut: Cut, values: dict[str, Any], first: datetime, last: datetime) -> bool:
    """Whether no row that is left out shares its group with one that counts."""

    def group(row: datetime) -> list[Any]:
        return [value(key, Sample(row, values)) for key in keys]

    inside = [group(first), group(last)]
    outside = (row for step in _STEPS for row in (first - step - _STEPS[0], last + step))
    left_out = (row for row in outside if passes(cut.term, Sample(row, values)) is False)
    return None in inside[0] or not any(group(row) in inside for row in left_out)


def _needs_no_others(output: Output, step: Grouping, cut: Cut) -> bool:
    """Whether the rows that are left out could not change the result."""

    def is_cut(term: Term) -> bool:
        return is_scripted(term) or output.meets(term.columns, cut.columns or output.column.columns)

    if step.kind == "aggregate":
        shown = {each for term in output.rows.named.values() for each in term.walk()}
        if all(term.name in _PICKS_ONE and term not in shown for term in step.terms):
            return True
        are_latest = (term.name in _GREATEST and term.args and is_cut(term.args[-1]) for term in step.terms)
        return output.variables == CURSOR and bool(step.keys) and all(are_latest)
    names = {column.name for column in step.key_columns}
    picks = step.kind == "distinct" or (step.kind == "window" and step.terms[0].args[0].name == "row_number")
    if picks and output.variables != CURSOR and len(step.rows.tables) == 1 and names & _ROW_KEYS:
        # The copies of one document have one date.
        return True
    if not step.order:
        return step.kind == "distinct"
    first, name = step.order[0], step.terms[0].args[0].name if step.kind == "window" else "row_number"
    if first.op == "desc":
        # An edit to an older row would put it in the place of the latest.
        sees_edits = output.variables == CURSOR and any(_CHANGES.search(each.name) for each in cut.columns)
        grows = _CHANGES if sees_edits and not _is_by_row(step) else _GROWS
        keeps_latest = is_cut(first) or any(grows.search(each.name) for each in first.columns)
        return keeps_latest and bool(step.keys) and name in ("row_number", "rank", "dense_rank", "first_value")
    if step.kind != "window" or not is_cut(first) or name == "lead" or output.variables == CURSOR:
        return False
    # A running total needs no later row, and a moving one only the few that an earlier start gives it.
    return cut.op in ("<", "<=") or ((name == "lag" or step.terms[0].name == "sized") and is_wider(cut))


def _is_by_row(step: Grouping) -> bool:
    """Whether it picks among the copies of one row, or among its matches in another table."""
    return len(step.rows.tables) > 1 or any(_OWN_KEY.fullmatch(each.name) for each in step.key_columns)


def _is_under_parent(output: Output, step: Grouping, cut: Cut) -> bool:
    """Whether each group is one row of the table that is cut, with all its rows in other tables."""
    order = [table for branch in step.rows.branches for table in branch.tables]
    # A column with no table's name before it is taken to be the first table's.
    parent = next((table for table in order if table in cut.tables), None)
    if parent is None or len(step.rows.tables) < 2 or step.kind == "limit":
        return False
    summed = (term.args[0] if step.kind == "window" else term for term in step.terms if step.kind != "distinct")
    if any(term.name not in _PICKS_ONE and term.tables == {parent} for term in summed):
        return False
    on = [term for each in step.rows.steps if isinstance(each, Match) for term in each.on]
    keys, pairs = step.key_columns, equalities([*step.rows.conditions, *on])
    for own, other in pairs:
        is_join = parent in own.tables and other.tables - {parent}
        if is_join and output.meets(own.columns, keys) and not _points_at(own, other, parent):
            return True
    has_key = any(parent in each.tables and _OWN_KEY.fullmatch(each.name) for each in keys)
    return has_key and not any(_points_at(own, other, parent) and overlap(other.columns, keys) for own, other in pairs)


def _points_at(own: Term, other: Term, table: Table) -> bool:
    """Whether the names say that `own` refers to a row of the other table, as `order.customer_id` does."""

    def is_key_of(term: Term, tables: Iterable[Table]) -> bool:
        stems = [each.name.rpartition("_")[2][:5].removesuffix("s") for each in tables if each.name]
        return bool(_OWN_KEY.fullmatch(term.name)) or any(len(stem) > 2 and stem in term.name for stem in stems)

    return is_key_of(other, other.tables - {table}) and not is_key_of(own, {table})


def joins(output: Output) -> Iterator[Finding]:
    for step in (each for each in output.rows.steps if isinstance(each, Match)):
        on = [cut for term in step.on for cut in cuts(term, output.variables)]
        sought = [cut for term in step.sought.conditions for cut in cuts(term, output.variables)]
        sought += [cut for cut in on if cut.tables and cut.tables <= step.sought.tables]
        others = [cut for cut in output.cuts if all(cut.term is not each.term for each in sought)]
        if not sought or _is_in_step(output, step, sought, others):
            continue
        if step.outer and not _drops_unmatched(output, step):
            loses = _brings_columns(output, step)
        else:
            conditions = (*step.kept.conditions, *_beside(output, step))
            loses = any(cut.term in each.walk() for cut in others for each in conditions)
        if loses:
            yield _partial_join(output, sought[0])
    yield from _subqueries(output)


def _subqueries(output: Output) -> Iterator[Finding]:
    """An EXISTS or an IN that looks among the window's rows by another date than the row's own."""
    for whole, found in output.filters if output.writes.by_window else ():
        own = [cut for cut in found if cut.op != "in" and output.meets(cut.columns, output.column.columns)]
        for test in (cut for cut in found if own and cut.op == "in" and is_needed(whole, [cut], own)):
            inner = list(cuts_within(test.term, output.variables))
            if not _is_in_step(output, Match(output.rows, output.rows, False, ()), inner, own):
                yield _partial_join(output, inner[0])


def _partial_join(output: Output, cut: Cut) -> Finding:
    message = _(
        "a join looks rows up among only those that pass {bound}. A row whose match is not among them, such "
        "as a new order of an old customer, would lose it. Read all the rows of the side that is looked up.",
        bound=cut.term.text,
    )
    return output.warning(cut.term, "partial-join", message)


def _beside(output: Output, step: Match) -> list[Term]:
    """The conditions on the kept side alone that come after the join."""
    on_kept = (each for each in output.rows.conditions if each.op != "or" and each.tables & step.kept.tables)
    return [each for each in on_kept if not each.tables <= step.sought.tables]


def _is_in_step(output: Output, step: Match, sought: list[Cut], others: list[Cut]) -> bool:
    """Whether a row that is read has its match among the rows that are read."""
    sought = [each for cut in sought for each in (cuts_within(cut.term, output.variables) if cut.op == "in" else [cut])]
    ours, theirs = (frozenset(column for cut in each for column in cut.columns) for each in (sought, others))
    if output.matches(ours, theirs):
        return True
    if output.variables == CURSOR:
        return False
    # Rows that find no match have no date, and are discarded.
    is_dated = not output.sides or output.meets(ours, output.column.columns)
    gives_window = output.writes.by_window and is_dated and not tables_in(theirs) & step.kept.tables
    is_open = not {"<", ">"} <= {cut.op[:1] for cut in sought} or any(map(is_wider, sought))
    return gives_window or is_open or bool(plain_names(ours) & plain_names(theirs))


def _drops_unmatched(output: Output, step: Match) -> bool:
    later = (each for each in output.rows.conditions if each.op not in ("is", "or") and "coalesce" not in each.calls)
    return any(each.columns and each.tables <= step.sought.tables for each in later)


def _brings_columns(output: Output, step: Match) -> bool:
    terms = [*output.rows.named.values(), output.rows.column("*")]
    shown = (term for term in terms if term and (term is not output.column or term.op == "column"))
    return any(term.tables & step.sought.tables for term in shown)
