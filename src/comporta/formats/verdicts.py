"""Decides each column's type from the evidence of all the rows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME, type_name
from comporta.formats.date_layouts import DAY_FIRST, MONTH_FIRST
from comporta.formats.dates import Dates
from comporta.formats.declared import Declared
from comporta.formats.evidence import Conventions, Evidence, Spot, Tally
from comporta.formats.numbers import LONG_DIGITS, UNIT, Numbers
from comporta.formats.readings import Reading
from comporta.model.errors import DataError
from comporta.model.i18n import _, later, number

_CODE_DIGITS = 11
"""Of a CPF. Bare digits this long are a code."""
_NAMED_CODE_DIGITS = 7
_CODE_NAME = re.compile(r"(?<![a-z])(cpf|cnpj|cep|rg|ncm|cnae|ean|gtin|(tele)?fone|celular|phone)(?![a-z])")
_DOTTED_CODE_NAME = re.compile(r"c[oó]d(igo)?([_ .].*)?|conta(.cont[aá]bil)?|item|vers[aã]o|classifica[cç][aã]o|cfop")
"""Under these, 1.1 and 1.10 are two things."""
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


class Notes(Protocol):
    def log(self, line: str) -> None: ...

    def warn(self, code: str, message: str) -> None: ...


@dataclass(frozen=True)
class Verdict:
    type: pa.DataType
    reading: Reading | None = None
    """None for text, and for a column without values."""


def verdicts(
    evidence: Mapping[str, Evidence], types: Mapping[str, Declared], conventions: Conventions, notes: Notes
) -> dict[str, Verdict]:
    fitting = {
        name: {reading: tally for reading, tally in found.items() if not _flaw(name, reading, tally, types.get(name))}
        for name, found in evidence.items()
    }
    house = _house_styles(list(fitting.values()), conventions)
    decided, described = {}, []
    for name, found in evidence.items():
        declared, style = types.get(name), ""
        if fitting[name] and any(tally.counts["fit"] or declared for tally in fitting[name].values()):
            reading = _settled(name, fitting[name], house, conventions)
            decided[name] = Verdict(_type(reading, found[reading], declared), reading)
            style = _(_STYLES[_style(reading)]) if found[reading].counts["marked"] else ""
            _note_changes(name, found[reading], notes)
        elif found:
            _report_stray(name, found, declared, notes)
            decided[name] = Verdict(pa.string())
        else:
            decided[name] = Verdict(_declared_type(declared) if declared else pa.null())
        described.append(f"{name} {type_name(decided[name].type)}" + (f" ({style})" if style else ""))
    notes.log(_("columns: {columns}.", columns=", ".join(described)))
    return decided


def _style(reading: Reading) -> str:
    return reading.mark if isinstance(reading, Numbers) else reading.format if isinstance(reading, Dates) else ""


def _is_code(name: str, tally: Tally) -> bool:
    counts = tally.counts
    if counts["marked"] and _DOTTED_CODE_NAME.fullmatch(name.lower()):
        return "." in tally.firsts["marked"].text and "," not in tally.firsts["marked"].text
    long = _NAMED_CODE_DIGITS if _CODE_NAME.search(name.lower()) else _CODE_DIGITS
    if counts["padded"]:
        return not counts["fraction"] or counts["padded"] * 2 >= counts["fit"]
    return counts["bare"] == counts["fit"] and tally.whole >= long


def _flaw(name: str, reading: Reading, tally: Tally, declared: Declared | None) -> Spot | None:
    """A value that keeps the column from being read this way."""
    counts, firsts = tally.counts, tally.firsts
    if counts["misfit"]:
        return firsts["misfit"]
    if isinstance(reading, Dates):
        mixed = declared is None and 0 < counts["zoned"] < counts["fit"] - counts["zero"]
        return firsts["zoned"] if mixed else None
    if not (isinstance(reading, Numbers) and counts["fit"]):
        return None
    sized = declared and (declared.size or declared.kind != "decimal")
    if not sized and tally.whole + tally.scale > MAX_DIGITS:
        return firsts["long"]
    if declared:
        return None
    if counts["padded"] or _is_code(name, tally):
        return firsts.get("padded", firsts["fit"])
    units = sorted((trait for trait in counts if trait.startswith(UNIT)), key=lambda unit: (counts[unit], unit))
    return firsts[units[0]] if len(units) > 1 or 0 < counts["percent"] < counts["fit"] else None


def _house_styles(columns: list[Evidence], conventions: Conventions) -> set[str]:
    """The decimal mark and the order of dates that the rows use wherever that can be told."""
    if conventions.machine:
        return set()
    shown = {conventions.decimal or ""}
    for fitting in columns:
        marked = [reading for reading, tally in fitting.items() if tally.counts["marked"]]
        if len(marked) == 1:
            shown.add(_style(marked[0]))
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
    if len(chosen := [reading for reading in rivals if _style(reading) in house]) == 1:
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


def _declared_type(declared: Declared) -> pa.DataType:
    return pa.decimal128(*declared.size) if declared.size else _TYPES[declared.kind]


def _type(reading: Reading, tally: Tally, declared: Declared | None) -> pa.DataType:
    if declared and declared != Declared("decimal"):
        return _declared_type(declared)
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


def _report_stray(name: str, found: Evidence, declared: Declared | None, notes: Notes) -> None:
    reading, tally = max(found.items(), key=lambda pair: pair[1].counts["fit"])
    if (stray := _flaw(name, reading, tally, declared)) is None:
        return
    if declared:
        size = "({},{})".format(*declared.size) if declared.size else f"({declared.format})" if declared.format else ""
        raise DataError(
            _(
                "the column {column} holds {value} at {place}, which cannot be read as {type} exactly.",
                column=name,
                type=declared.kind + size,
                **stray.facts,
            ),
            _("Correct the value, or give the column another type in Types."),
        )
    if tally.counts["fit"] >= max(tally.counts["misfit"], 1) and not (
        isinstance(reading, Numbers) and _is_code(name, tally)
    ):
        message = _(
            "the column {column} is text because of {value} at {place}, which is unlike its other values. "
            "Correct it, list it in NullValues, or declare the column as text in Types.",
            column=name,
            **stray.facts,
        )
        notes.warn("column-as-text", message)
