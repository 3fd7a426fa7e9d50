"""Edits to the comparisons that bound a load, so that they leave no row out."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta

from comporta.model.sql.cuts import WINDOW, capped_end, ends_window, is_timed, start_of
from comporta.model.sql.dates import Sample, compare, value
from comporta.model.sql.operands import Edit, Row, Span
from comporta.model.sql.relations import relation_of
from comporta.model.sql.terms import Relation, Term
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.variables import (
    SYSTEM,
    BoundSecret,
    EmptyCursor,
    EndOfDay,
    Placeholder,
    Rendering,
    placeholders,
    plain,
    print_value,
)

_SORTS_AS_DAYS = re.compile(r"yyyy[-/.]?MM[-/.]?dd")
_A_DAY = re.compile(r"(?=.*d)(?=.*M)(?=.*y)[dMy/. -]+")
_COPIED_FORMS = ("%Y-%m-%d", "%Y%m%d", "%d/%m/%Y")


def open_empty_cursor(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Send `x > {LastDataPoint}` as true while the cursor is empty: no stand-in value is below every row."""
    for name in (name for name, given in rendering.values.items() if isinstance(given, EmptyCursor)):
        sql = _edit_each(sql, dialect, rendering, name, _open_bound)
    return sql


def _open_bound(row: Row, index: int, _place: Placeholder) -> list[Edit]:
    first, last = span = row.with_casts((index, index))
    if row.key(first - 1) == "BETWEEN" and row.key(last + 1) == "AND":
        # `x BETWEEN {LastDataPoint} AND y` keeps only its upper bound.
        if not ((operand := row.operand_before(first - 1)) and (upper := row.operand_after(last + 1))):
            return []
        end, x = row.tokens[upper[1]].end, row.text(operand)
        return [(row.tokens[operand[0]].start, row.tokens[last + 1].end, f"({x} IS NULL OR {x} <="), (end, end, ")")]
    if (comparison := _cursor_comparison(row, span)) is None:
        return []
    # The line breaks stay, so that the database's errors still name the user's lines.
    text = "(1=1" + "\n" * row.text(comparison).count("\n") + ")"
    return [(row.tokens[comparison[0]].start, row.tokens[comparison[1]].end, text)]


def _cursor_comparison(row: Row, span: Span) -> Span | None:
    first, last = span
    # The query may step the cursor back by itself: `x > ({LastDataPoint} - 100)`.
    while row.key(last + 1) == "-" and (amount := row.operand_after(last + 1)):
        first, last = row.with_casts((first, amount[1]))
    if row.key(first - 1) in (">", ">=") and row.closes_operand(last) and (left := row.operand_before(first - 1)):
        return left[0], last
    if row.key(last + 1) in ("<", "<=") and row.opens_operand(first) and (right := row.operand_after(last + 1)):
        return first, right[1]
    return None


def cover_last_day(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Turn an inclusive bound on `{EndDate}` into an exclusive one on the next day."""
    end = rendering.values.get("EndDate")
    if not isinstance(end, EndOfDay):
        return sql

    def edits(row: Row, index: int, place: Placeholder) -> list[Edit]:
        span = row.with_casts((index, index))
        if not (_A_DAY.fullmatch(place.format) if place.format else row.tokens[index].kind != "variable"):
            return []
        # Text that does not sort as its days do is moved only where it becomes a date.
        movable = place.format is None or _SORTS_AS_DAYS.fullmatch(place.format) or span != (index, index)
        if movable and (found := _exclusive_bound(row, span)):
            return [*found, (place.start, place.end, print_value("EndDate", end.day + timedelta(1), place.format))]
        return []

    return _cover_computed_ends(_edit_each(sql, dialect, rendering, "EndDate", edits), dialect, rendering, end)


def _cover_computed_ends(sql: str, dialect: Dialect, rendering: Rendering, end: EndOfDay) -> str:
    """The same for bounds that reach the last day through a function or an alias. Any not understood is noted."""
    row = Row(sql, tokens(sql, dialect, rendering.values))
    if not any(place.name in WINDOW for place in placeholders(sql)):
        return sql
    if (rows := relation_of(sql, row.tokens, dialect, {}, {})) is None:
        spans = (row.with_casts((index, index)) for index, place in _alone(row, "EndDate") if _is_a_day(place))
        rendering.unsafe_bounds += [row.text(around) for span in spans if (around := _enclosing_bound(row, span))]
        return sql
    values = {name: rendering.values[name] for name in WINDOW if name in rendering.values}
    edits: list[Edit] = []
    for subject, bound, written in _inclusive_ends(rows):
        first, last = (Sample(start_of(end.day) + time, values) for time in (timedelta(), timedelta(hours=23)))
        reads_first, reads_last = (compare("<=", value(subject, each), value(bound, each)) for each in (first, last))
        if reads_last or reads_first is False or (reads_first is None and not _may_be_last_day(subject, bound)):
            continue
        inside = [index for index, token in enumerate(row.tokens) if written.start <= token.start < written.end]
        span, capped = (inside[0], inside[-1]), capped_end(bound, first)
        literal = _next_day(capped or bound, first, end, dialect)
        if literal and capped and (found := _capped_bound(row, span, end, literal)):
            edits += found
            rendering.used.update(bound.variables & WINDOW)
        elif literal and not capped and (found := _exclusive_bound(row, span)):
            line_breaks = "\n" * sql.count("\n", written.start, written.end)
            edits += [*found, (written.start, written.end, literal + line_breaks)]
            rendering.used.update(bound.variables & WINDOW)
        elif "EndDate" in bound.variables and not is_timed(bound):
            rendering.unsafe_bounds.append(bound.text)
    return row.edited(edits)


def _capped_bound(row: Row, span: Span, end: EndOfDay, next_day: str) -> list[Edit]:
    """Send `x <= least(last day, y)` as `(x <= least(next day, y) AND x < next day)`."""
    first, last = span
    start, stop = row.tokens[first].start, row.tokens[last].end
    places = [each for each in placeholders(row.sql) if start <= each.start < stop and each.name == "EndDate"]
    is_reversed = row.key(last + 1) == ">="
    operator = last + 1 if is_reversed else first - 1 if row.key(first - 1) == "<=" else row.between_of(first - 1)
    if operator is None or "SYMMETRIC" in row.key(operator + 1) or row.key(operator - 1) == "NOT":
        return []
    operand = row.operand_after(operator) if is_reversed else row.operand_before(operator)
    if not (operand and places):
        return []
    start, stop = min(start, row.tokens[operand[0]].start), max(stop, row.tokens[operand[1]].end)
    after = end.day + timedelta(1)
    moved = [(each.start, each.end, print_value("EndDate", after, each.format)) for each in places]
    return [(start, start, "("), *moved, (stop, stop, f" AND {row.text(operand)} < {next_day})")]


def _inclusive_ends(rows: Relation) -> Iterator[tuple[Term, Term, Term]]:
    """Each `subject <= bound` on the window, and its bound as it is written."""
    for term in Term("list", args=(*rows.filters, *rows.named.values())).walk():
        if term.written and (term.op == "<=" or (term.op == ">=" and term.name != "between")):
            low, high = (0, 1) if term.op == "<=" else (1, 0)
            subject, bound = term.args[low], term.args[high]
            if subject.columns and bound.variables & WINDOW and not (bound.columns or subject.variables & WINDOW):
                yield subject, bound, term.written.args[high]


def _is_a_day(place: Placeholder) -> bool:
    return place.format is None or bool(_A_DAY.fullmatch(place.format))


def _may_be_last_day(subject: Term, bound: Term) -> bool:
    """Whether a bound of unknown value may be the last day: the query neither moves it nor cuts the column."""
    is_moved = any(each.op in ("+", "-", "||", "interval") or "add" in each.name for each in bound.walk())
    places = (place for each in bound.walk() if each.op == "text" for place in placeholders(each.name))
    return subject.uncast().op == "column" and not is_moved and any(map(_is_a_day, places))


def _next_day(bound: Term, sample: Sample, end: EndOfDay, dialect: Dialect) -> str | None:
    """The next day as a literal, if the bound is exactly the last day. It sorts rightly as text too."""
    if not ends_window(bound, sample) or any(each.name == "zone" for each in bound.walk()):
        return None
    after, given = end.day + timedelta(1), value(bound, sample)
    if isinstance(given, datetime):
        return dialect.day_literal.format(after)
    forms = (form for form in ("%Y-%m-%d", "%Y%m%d") if given == end.day.strftime(form))
    return next((f"'{after.strftime(form)}'" for form in forms), None)


def cover_copied_end(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Cover the last day where it came through another variable, as a Configurator's does. `sql` is finished."""
    start, end = rendering.values.get("StartDate"), rendering.values.get("EndDate")
    if not isinstance(end, EndOfDay):
        return sql
    used = (rendering.values[name] for name in rendering.used - SYSTEM)
    copies = " ".join(plain(value) for value in used if not isinstance(value, BoundSecret))
    for form in (each for each in _COPIED_FORMS if end.day.strftime(each) in copies):
        day, first = end.day.strftime(form), start.strftime(form) if isinstance(start, date) else ""
        row = Row(sql, tokens(sql, dialect, ()))
        edits: list[Edit] = []
        for index, token in ((at, each) for at, each in enumerate(row.tokens) if each.text == f"'{day}'"):
            span = row.with_casts((index, index))
            if form.startswith("%d") and span == (index, index):
                continue
            found = _exclusive_bound(row, span)
            # In a window of one day, the bound may be the query's own on the first day.
            if found and not (day == first and "StartDate" in rendering.used and not _starts_at(row, span, first)):
                edits += [*found, (token.start, token.end, f"'{(end.day + timedelta(1)).strftime(form)}'")]
            elif _enclosing_bound(row, span) or (row.key(span[0] - 1) == "<" and _starts_at(row, span, first)):
                rendering.unsafe_bounds.append(row.text((span[0] - 1, span[1])))
        sql = row.edited(edits)
    return sql


def _starts_at(row: Row, end: Span, day: str) -> bool:
    """Whether the value that this upper bound limits is also compared with that first day."""
    if (between := row.between_of(end[0] - 1)) is not None:
        return f"'{day}'" in row.text((between, end[0] - 1))
    if not (row.closes_operand(end[1]) and (operand := row.operand_before(end[0] - 1))):
        return False
    return bool(re.search(rf"{re.escape(row.text(operand))}\s*>=\s*[\w( ]*'{day}'", row.sql))


def _exclusive_bound(row: Row, span: Span) -> list[Edit]:
    first, last = span

    def swap(index: int, text: str) -> Edit:
        return row.tokens[index].start, row.tokens[index].end, text

    if row.key(last + 1) == ">=" and row.opens_operand(first):
        return [swap(last + 1, ">")]
    if not row.closes_operand(last):
        return []
    if row.key(first - 1) == "<=":
        return [swap(first - 1, "<")]
    between = row.between_of(first - 1)
    if between is None or row.key(between + 1) in ("SYMMETRIC", "ASYMMETRIC"):
        return []
    negated = row.key(between - 1) == "NOT"
    operand = row.operand_before(between - negated)
    if operand is None:
        return []
    start, end = row.tokens[operand[0]].start, row.tokens[last].end
    return [
        (start, start, "NOT (" if negated else "("),
        *([swap(between - 1, "")] if negated else []),
        swap(between, ">="),
        swap(first - 1, f"AND {row.text(operand)} <"),
        (end, end, ")"),
    ]


def _enclosing_bound(row: Row, span: Span) -> Span | None:
    """The inclusive upper bound that holds `span`, unless the query itself moves the date."""
    while row.key(span[1] + 1) not in ("+", "||"):
        first, last = span
        if row.key(first - 1) == "<=" or row.between_of(first - 1) is not None:
            return span if row.key(last + 1) != "-" else None
        if row.key(last + 1) == ">=":
            return span
        if (around := row.brackets(span)) is None:
            return None
        span = row.with_casts(around)
    return None


def _edit_each(
    sql: str, dialect: Dialect, rendering: Rendering, name: str, edits: Callable[[Row, int, Placeholder], list[Edit]]
) -> str:
    """Edit each place of the variable in turn, and read the text again, since one comparison may hold another."""
    while True:
        row = Row(sql, tokens(sql, dialect, rendering.values))
        found = next(filter(None, (edits(row, index, place) for index, place in _alone(row, name))), None)
        if found is None:
            return sql
        rendering.used.add(name)
        sql = row.edited(found)


def _alone(row: Row, name: str) -> Iterator[tuple[int, Placeholder]]:
    """The tokens that are this variable and nothing else, bare or in quotes."""
    places = {place.start: place for place in placeholders(row.sql) if place.name == name}
    for index, token in enumerate(row.tokens):
        quotes = re.fullmatch(r"""([eEnN]?'|"|\$\w*\$|)\{[^{}]*\}('|\1)""", token.text)
        if quotes and token.kind != "name" and (place := places.get(token.start + quotes.end(1))):
            yield index, place
