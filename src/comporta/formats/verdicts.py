"""Decides each column's type from the evidence of all the rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME, type_name
from comporta.formats.date_layouts import DAY_FIRST, MONTH_FIRST
from comporta.formats.dates import Dates
from comporta.formats.declared import Declared
from comporta.formats.evidence import Conventions, Evidence, Tally
from comporta.formats.flaws import flaw, report_stray
from comporta.formats.notes import Notes
from comporta.formats.numbers import LONG_DIGITS, UNIT, Numbers
from comporta.formats.readings import Reading
from comporta.formats.styles import house_styles, settled, style_of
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
    fitting = {
        name: {reading: tally for reading, tally in found.items() if not flaw(name, reading, tally, types.get(name))}
        for name, found in evidence.items()
    }
    house = house_styles(list(fitting.values()), conventions)
    decided, described = {}, []
    for name, found in evidence.items():
        declared, style = types.get(name), ""
        if fitting[name] and any(tally.counts["fit"] or declared for tally in fitting[name].values()):
            reading = settled(name, fitting[name], house, conventions)
            decided[name] = Verdict(_type(reading, found[reading], declared), reading)
            style = _(_STYLES[style_of(reading)]) if found[reading].counts["marked"] else ""
            _note_changes(name, found[reading], notes)
        elif found:
            report_stray(name, found, declared, notes)
            decided[name] = Verdict(pa.string())
        else:
            decided[name] = Verdict(declared_type(declared) if declared else pa.null())
        described.append(f"{name} {type_name(decided[name].type)}" + (f" ({style})" if style else ""))
    notes.log(_("columns: {columns}.", columns=", ".join(described)))
    return decided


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
