"""Arithmetic on the values of a decimal column: exact, except that quotients and powers are rounded."""

import decimal
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

EXACT = decimal.Context(prec=76, traps=[])
"""Wide enough for the product of any two stored values. As with floats, 1/0 is infinite and 0/0 is no number."""
_QUOTIENT_PLACES = 16


def exact(value: Any) -> Any:
    """A Decimal, or NA. A float is taken as the number that it prints as, so that 1.1 is 1.1."""
    if isinstance(value, np.integer | np.bool_):
        value = value.item()
    if isinstance(value, float | np.floating):
        value = Decimal(str(value))
    if isinstance(value, Decimal):
        return pd.NA if value.is_nan() else value
    if value is None or value is pd.NA:
        return pd.NA
    if isinstance(value, int):
        return Decimal(value)
    raise TypeError(f"{value!r} is not a number")


def parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return exact(value)
    try:
        return exact(Decimal(value))
    except decimal.InvalidOperation:
        raise ValueError(f"could not convert string to decimal: {value!r}") from None


def rounded(value: Decimal, places: int) -> Decimal:
    """Rounds by the script's own rule for halves, which is to even unless it sets another."""
    if not value.is_finite():
        return value
    result = value.quantize(Decimal(1).scaleb(-places), decimal.getcontext().rounding, EXACT)
    return value if result.is_nan() else result if places >= 0 else EXACT.add(result, 0)


def _to_places(result: Decimal, operand: Decimal) -> Decimal:
    places = operand.as_tuple().exponent
    return rounded(result, max(_QUOTIENT_PLACES, -places if isinstance(places, int) else 0))


def divide(one: Decimal, other: Decimal) -> Decimal:
    return _to_places(EXACT.divide(one, other), one)


def power(one: Decimal, other: Decimal) -> Decimal:
    return _to_places(EXACT.power(one, other), one)


def floor_divide(one: Decimal, other: Decimal) -> Decimal:
    """Downward, as for every other number in pandas. Decimal's own goes toward zero."""
    return EXACT.divide(one, other).to_integral_value(decimal.ROUND_FLOOR)


def modulo(one: Decimal, other: Decimal) -> Decimal:
    return EXACT.subtract(one, EXACT.multiply(floor_divide(one, other), other))


def _total(values: Sequence[Decimal]) -> Decimal:
    return reduce(EXACT.add, values, Decimal(0))


def _mean(values: Sequence[Decimal]) -> Any:
    return divide(_total(values), Decimal(len(values))) if values else pd.NA


def _median(values: Sequence[Decimal]) -> Any:
    return _mean(sorted(values)[(len(values) - 1) // 2 : len(values) // 2 + 1])


REDUCTIONS: dict[str, Callable[[Sequence[Decimal]], Any]] = {
    "sum": _total,
    "prod": lambda values: reduce(EXACT.multiply, values, Decimal(1)),
    "mean": _mean,
    "median": _median,
    "min": lambda values: min(values, default=pd.NA),
    "max": lambda values: max(values, default=pd.NA),
}
ACCUMULATIONS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "cumsum": EXACT.add,
    "cumprod": EXACT.multiply,
    "cummin": min,
    "cummax": max,
}


def reduced(name: str, values: Sequence[Any], skipna: bool = True, min_count: int = 0, **_rest: Any) -> Any:
    present = [value for value in values if value is not pd.NA]
    if len(present) < (min_count if skipna else max(min_count, len(values))):
        return pd.NA
    return exact(REDUCTIONS[name](present))


def accumulated(name: str, values: Sequence[Any], skipna: bool = True, **_rest: Any) -> list[Any]:
    results, so_far = [pd.NA] * len(values), None
    for place, value in enumerate(values):
        if value is not pd.NA:
            results[place] = so_far = value if so_far is None else ACCUMULATIONS[name](so_far, value)
        elif not skipna:
            break
    return results
