"""Decides each column's type from the evidence of all the rows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME, type_name
from comporta.formats.cells import Reading
from comporta.formats.date_layouts import DAY_FIRST, MONTH_FIRST
from comporta.formats.dates import Dates
from comporta.formats.declared import Declared
from comporta.formats.evidence import Conventions, Evidence, Tally
from comporta.formats.flaws import doubt_serials, flaw, report_stray
from comporta.formats.notes import Notes
from comporta.formats.numbers import LONG_DIGITS, UNIT, Numbers
from comporta.model.errors import DataError
from comporta.model.i18n import _, later, number

_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "decimal": pa.decimal128(MAX_DIGITS, 0),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": WALL_TIME,
    "timestamptz": INSTANT,
}
_STYLES = {
    ",": later("decimal comma"),
    ".": later("decimal point"),
    DAY_FIRST: later("day first"),
    MONTH_FIRST: later("month first"),
}


@dataclass(frozen=True)
class Verdict:
    type: pa.DataType
    reading: Reading | None = None
    """None for text, and for a column without values."""


def verdicts(
    evidence: Mapping[str, Evidence], types: Mapping[str, Declared], conventions: Conventions, notes: Notes
) -> dict[str, Verdict]:
    shown = _shown(evidence.values())
    evidence, commas = {name: _uncontested(found, shown) for name, found in evidence.items()}, "," in shown
    fitting = {
        name: {
            reading: tally
            for reading, tally in found.items()
            if not flaw(name, reading, tally, types.get(name), commas)
        }
        for name, found in evidence.items()
    }
    house = _house_styles(list(fitting.values()), conventions)
    decided, described = {}, []
    for name, found in evidence.items():
        declared, style = types.get(name), ""
        if fitting[name] and any(tally.counts["fit"] or declared for tally in fitting[name].values()):
            reading = _settled(name, fitting[name], house, conventions)
            decided[name] = Verdict(_type(reading, found[reading], declared), reading)
            style = _(_STYLES[_style_of(reading)]) if found[reading].counts["marked"] else ""
            _note_changes(name, found[reading], notes)
            if not declared:
                doubt_serials(name, found[reading], notes)
        elif found:
            report_stray(name, found, declared, commas, conventions.machine, notes)
            decided[name] = Verdict(pa.string())
        else:
            decided[name] = Verdict(declared_type(declared) if declared else pa.null())
        described.append(f"{name} {type_name(decided[name].type)}" + (f" ({style})" if style else ""))
    notes.log(_("columns: {columns}.", columns=", ".join(described)))
    return decided


def _style_of(reading: Reading) -> str:
    return reading.mark if isinstance(reading, Numbers) else reading.format if isinstance(reading, Dates) else ""


def _shown(columns: Iterable[Evidence]) -> set[str]:
    """The style of each column that has only one."""
    marked = (
        [reading for reading, tally in found.items() if tally.counts["marked"] and not tally.counts["misfit"]]
        for found in columns
    )
    return {_style_of(readings[0]) for readings in marked if len(readings) == 1}


def _uncontested(found: Evidence, shown: set[str]) -> Evidence:
    """One 2.5 does not turn many 1.234 into fractions, where other columns have decimal commas: it is a stray."""
    for mark, other in (",.", ".,"):
        counts = found.get(Numbers(mark), Tally()).counts
        if mark in shown and 0 < counts["misfit"] < counts["marked"]:
            return {reading: tally for reading, tally in found.items() if reading != Numbers(other)}
    return found


def _house_styles(columns: list[Evidence], conventions: Conventions) -> set[str]:
    """The decimal mark and the order of dates that the rows use wherever that can be told."""
    if conventions.machine:
        return set()
    shown = _shown(columns) | {conventions.decimal or ""}
    if not shown & {",", "."} and any(tally.counts[UNIT + "R$"] for each in columns for tally in each.values()):
        shown.add(",")
    if not shown & {DAY_FIRST, MONTH_FIRST} and "." not in shown and ("," in shown or conventions.semicolons):
        shown.add(DAY_FIRST)
    # Among semicolons, the points of a latitude or of an item's number say nothing of 1.234.
    return shown - {".", ","} if conventions.semicolons and "." in shown else shown


def _settled(name: str, fitting: Evidence, house: set[str], conventions: Conventions) -> Reading:
    first, tally = next(iter(fitting.items()))
    rivals = [reading for reading in fitting if type(reading) is type(first)]
    if len(rivals) == 1 or not tally.counts["marked"]:
        return first
    spot = tally.firsts["marked"]
    if conventions.machine and "." in spot.text:
        house = house | {"."}
    if len(chosen := [reading for reading in rivals if _style_of(reading) in house]) == 1:
        counts = fitting[chosen[0]].counts
        # No format for fractions writes both 1,200 and 3.
        if conventions.machine or not counts["round"] or counts["marked"] == counts["fit"]:
            return chosen[0]
    if isinstance(first, Numbers):
        raise DataError(
            _(
                "the column {column} holds {value} at {place}, and nothing tells whether that mark sets off "
                "thousands or a fraction.",
                column=name,
                **spot.facts,
            ),
            _("Declare the column as text, and convert it in SQL.")
            if conventions.machine
            else _('Set Decimal to the mark that comes before a fraction: "," or ".".'),
        )
    raise DataError(
        _(
            "every date in the column {column} can be read day first or month first, such as {value} at {place}.",
            column=name,
            **spot.facts,
        ),
        _("Name the format in Types: date(dd/MM/yyyy) or date(MM/dd/yyyy).")
        if conventions.machine
        else _("Set DateFormat to dd/MM/yyyy or MM/dd/yyyy."),
    )


def declared_type(declared: Declared) -> pa.DataType:
    return pa.decimal128(*declared.size) if declared.size else _TYPES[declared.kind]


def _type(reading: Reading, tally: Tally, declared: Declared | None) -> pa.DataType:
    if declared and declared != Declared("decimal"):
        return declared_type(declared)
    if isinstance(reading, Dates):
        return INSTANT if tally.counts["zoned"] else WALL_TIME if tally.counts["clock"] else pa.date32()
    if not isinstance(reading, Numbers):
        return pa.bool_()
    money = any(trait.startswith(UNIT) for trait in tally.counts)
    whole = not (declared or money or tally.scale or tally.whole > LONG_DIGITS)
    return pa.int64() if whole else pa.decimal128(MAX_DIGITS, tally.scale)


def _note_changes(name: str, tally: Tally, notes: Notes) -> None:
    def note(trait: str, say: Callable[[str], None], text: str) -> None:
        if tally.counts[trait]:
            say(text.format(column=name, count=number(tally.counts[trait]), **tally.firsts[trait].facts))

    note("blank", notes.log, _("words in {column} that were read as null: {count}, such as {value} at {place}."))
    note("percent", notes.log, _("percentages in {column} were divided by 100, such as {value}."))
    note("short year", notes.log, _("two-digit years in {column} were read as 1950 to 2049, such as {value}."))
    note(
        "zero",
        lambda message: notes.warn("values-nulled", message),
        _("dates in {column} that do not exist and became null: {count}, such as {value} at {place}."),
    )
