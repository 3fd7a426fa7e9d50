"""Arrow's conversions into a decimal, made safe.

Its checks let a number wrap around into another that fits: when a larger scale takes it past the type's bits,
and when it is written with more digits than those hold. Here each raises ArrowInvalid, as other misfits do.
"""

from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import MAX_DIGITS, WIDE_DIGITS


def exact_cast(values: pa.Array, type: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(type) and values.null_count < len(values):
        if pa.types.is_decimal(values.type):
            _require_room(values, type)
        elif values.type in (pa.string(), pa.large_string()):
            return _parsed(values, type)
    return values.cast(type)


def fitted(value: Decimal | int, type: pa.DataType) -> Decimal:
    """The same number, written with the type's places."""
    exact = Context(type.precision, traps=[Inexact, InvalidOperation])
    try:
        return exact.quantize(value, Decimal(1).scaleb(-type.scale))
    except DecimalException:
        raise _misfit(type) from None


def _require_room(values: pa.Array, type: pa.DataType) -> None:
    room = type.precision - type.scale
    if type.scale > values.type.scale and room < values.type.precision - values.type.scale:
        if values.type.bit_width < 128:
            # Arrow has no min_max for the narrower decimals.
            values = values.cast(pa.decimal128(values.type.precision, values.type.scale))
        extremes = pc.min_max(values).as_py().values()
        if any(each and each.adjusted() >= room for each in extremes):
            raise _misfit(type)


def _parsed(texts: pa.Array, type: pa.DataType) -> pa.Array:
    most_digits = pc.max(pc.binary_length(texts)).as_py() + type.scale
    # Far quicker than a search by value. A slice's buffer holds more texts than its own, which does no harm.
    written = texts.buffers()[2].to_pybytes()
    if most_digits > WIDE_DIGITS or b"e" in written or b"E" in written:
        return pa.array([None if text is None else fitted(_number(text), type) for text in texts.to_pylist()], type)
    if most_digits > MAX_DIGITS:
        texts = texts.cast(pa.decimal256(WIDE_DIGITS, type.scale))
    return texts.cast(type)


def _number(text: str) -> Decimal:
    # Unlike Decimal(), this takes no spaces or underscores, as Arrow takes none.
    try:
        number = Context(max(len(text), 1), traps=[Inexact, InvalidOperation]).create_decimal(text)
        if text.isascii() and number.is_finite():
            return number
    except DecimalException:
        pass
    raise pa.ArrowInvalid("The text is no number")


def _misfit(type: pa.DataType) -> Exception:
    return pa.ArrowInvalid(f"The number does not fit {type}")  # type: ignore[no-any-return]
