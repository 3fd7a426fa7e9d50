"""Gives the columns that a script leaves the types that they came with, as far as their values allow."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.rescale import exact_cast
from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.nodes.scripts.clock import Clock


def types_by_name(schemas: Iterable[pa.Schema]) -> Callable[[str], list[pa.DataType]]:
    """The types of the inputs' columns of a name, in any letter case. The first input's comes first."""
    known: dict[str, list[pa.DataType]] = {}
    for schema in schemas:
        for field in schema:
            known.setdefault(field.name.casefold(), []).append(field.type)
    return lambda name: known.get(name.casefold(), [])


def regained(values: pa.Array, origins: list[pa.DataType], clock: Clock) -> pa.Array | None:
    """The values in the first of these types that is of their kind and holds them all."""
    for origin in origins:
        if values.type == origin:
            return values
        if values.type == WALL_TIME and origin == INSTANT:
            return clock.instants(values)
        if values.type == WALL_TIME and origin == pa.date32() and is_whole_days(values):
            return values.cast(origin)
        if any(kind(values.type) and kind(origin) for kind in (pa.types.is_integer, pa.types.is_decimal)):
            with suppress(pa.ArrowInvalid):
                return exact_cast(values, origin)
    return None


def is_whole_days(times: pa.Array) -> bool:
    return pc.all(pc.equal(times, pc.floor_temporal(times, unit="day")), min_count=0).as_py() is True


def sized(values: pa.Array, origins: list[pa.DataType]) -> pa.Array | None:
    """Decimals at full precision, where a table takes a change of scale quietly. None if they need more digits.

    A column that outgrew its type gets the places that it needs, and a new one those that it is written with.
    """
    written = min(max(values.type.scale, 0), MAX_DIGITS)
    scales = list(range(written, -1, -1))
    if before := [origin.scale for origin in origins if pa.types.is_decimal(origin)]:
        scales = [*range(before[0], written + 1), *scales]
    for scale in scales:
        with suppress(pa.ArrowInvalid):
            return exact_cast(values, pa.decimal128(MAX_DIGITS, scale))
    return None


def too_many_digits(column: str, value: object, advice: str) -> DataError:
    return DataError(
        _(
            "the column {column} needs more than {digits} digits for its values, such as {value}.",
            column=column,
            digits=MAX_DIGITS,
            value=str(value)[:100],
        ),
        advice,
    )


def too_fine(column: str, value: object, advice: str) -> DataError:
    return DataError(
        _("the column {column} holds {value}, which is finer than a microsecond.", column=column, value=value), advice
    )


def checked_names(names: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name in names:
        if not name.strip():
            raise DataError(_("the script left a column without a name."), _("Name it in the script, or remove it."))
        if name.casefold() in seen:
            raise DataError(
                _("the script left two columns of one name: {one} and {other}.", one=seen[name.casefold()], other=name),
                _("Rename or remove one in the script. Letter case does not tell names apart."),
            )
        seen[name.casefold()] = name
    return names
