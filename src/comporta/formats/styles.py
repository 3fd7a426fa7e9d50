"""Settles values that can be read in two ways, such as 1.234 and 03/04/2026, by how the other columns are written."""

from comporta.formats.date_layouts import DAY_FIRST, MONTH_FIRST
from comporta.formats.dates import Dates
from comporta.formats.evidence import Conventions, Evidence
from comporta.formats.numbers import UNIT, Numbers
from comporta.formats.readings import Reading
from comporta.model.errors import DataError
from comporta.model.i18n import _


def style_of(reading: Reading) -> str:
    return reading.mark if isinstance(reading, Numbers) else reading.format if isinstance(reading, Dates) else ""


def house_styles(columns: list[Evidence], conventions: Conventions) -> set[str]:
    """The decimal mark and the order of dates that the rows use wherever that can be told."""
    if conventions.machine:
        return set()
    shown = {conventions.decimal or ""}
    for fitting in columns:
        marked = [reading for reading, tally in fitting.items() if tally.counts["marked"]]
        if len(marked) == 1:
            shown.add(style_of(marked[0]))
    if not shown & {",", "."} and any(tally.counts[UNIT + "R$"] for each in columns for tally in each.values()):
        shown.add(",")
    if not shown & {DAY_FIRST, MONTH_FIRST} and "." not in shown and ("," in shown or conventions.semicolons):
        shown.add(DAY_FIRST)
    # Among semicolons, the points of a latitude or of an item's number say nothing of 1.234.
    return shown - {".", ","} if conventions.semicolons and "." in shown else shown


def settled(name: str, fitting: Evidence, house: set[str], conventions: Conventions) -> Reading:
    first, tally = next(iter(fitting.items()))
    rivals = [reading for reading in fitting if type(reading) is type(first)]
    if len(rivals) == 1 or not tally.counts["marked"]:
        return first
    spot = tally.firsts["marked"]
    if conventions.machine and "." in spot.text:
        house = house | {"."}
    if len(chosen := [reading for reading in rivals if style_of(reading) in house]) == 1:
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
