"""The operators of a decimal column, and NumPy's functions on it."""

import decimal
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_list_like

from comporta.nodes.scripts import decimal_math
from comporta.nodes.scripts.decimal_math import EXACT, exact

_FRAMES = (pd.Series, pd.DataFrame, pd.Index)
_WHOLE = {"floor": decimal.ROUND_FLOOR, "ceil": decimal.ROUND_CEILING, "trunc": decimal.ROUND_DOWN, "rint": None}
_OF_FLOATS = {"sqrt", "exp", "log", "log2", "log10", "log1p", "sign", "isnan", "isinf", "isfinite"}


def cells_of(values: Any) -> Any:
    return np.fromiter(values, object)


def _arithmetic(operation: Callable[[Decimal, Decimal], Decimal]) -> tuple[Any, Any]:
    def forward(self: "DecimalOperators", other: Any, flipped: bool = False) -> Any:
        if isinstance(other, _FRAMES):
            return NotImplemented
        sides = [self.cells, self.operand(other)]
        pairs = zip(*sides[:: -1 if flipped else 1], strict=True)
        results = (pd.NA if a is pd.NA or b is pd.NA else operation(a, b) for a, b in pairs)
        return type(self)(cells_of(pd.NA if each is pd.NA or each.is_nan() else each for each in results))

    return forward, lambda self, other: forward(self, other, flipped=True)


def _comparison(operation: Callable[[Any, Any], bool]) -> Any:
    def compare(self: "DecimalOperators", other: Any) -> Any:
        """A null compares as NaN does, so that the result can choose rows anywhere."""
        if isinstance(other, _FRAMES):
            return NotImplemented
        unlike = operation is operator.ne
        try:
            pairs = zip(self.cells, self.operand(other), strict=True)
        except TypeError:
            if operation not in (operator.eq, operator.ne):
                raise
            return np.full(len(self), unlike)
        return np.fromiter((unlike if a is pd.NA or b is pd.NA else operation(a, b) for a, b in pairs), bool)

    return compare


class DecimalOperators(ExtensionArray):  # type: ignore[misc]
    """`cells` is a NumPy array of Decimal and NA."""

    # Ahead of pandas' own arrays, which would make floats of it.
    __pandas_priority__ = 1500

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def operand(self, other: Any) -> Any:
        if isinstance(other, DecimalOperators):
            return other.cells
        return [exact(each) for each in other] if is_list_like(other) else [exact(other)] * len(self)

    def each(self, change: Callable[[Decimal], Decimal]) -> Self:
        return type(self)(cells_of(cell if cell is pd.NA else change(cell) for cell in self.cells))

    def round(self, decimals: int = 0, *_args: Any, **_rest: Any) -> Self:
        return self.each(lambda cell: decimal_math.rounded(cell, decimals))

    def __neg__(self) -> Self:
        return self.each(EXACT.minus)

    def __abs__(self) -> Self:
        return self.each(EXACT.abs)

    def __pos__(self) -> Self:
        return self.each(EXACT.plus)

    def __divmod__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, _FRAMES) else (self // other, self % other)

    def __rdivmod__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, _FRAMES) else (self.__rfloordiv__(other), self.__rmod__(other))

    __add__, __radd__ = _arithmetic(EXACT.add)
    __sub__, __rsub__ = _arithmetic(EXACT.subtract)
    __mul__, __rmul__ = _arithmetic(EXACT.multiply)
    __truediv__, __rtruediv__ = _arithmetic(decimal_math.divide)
    __floordiv__, __rfloordiv__ = _arithmetic(decimal_math.floor_divide)
    __mod__, __rmod__ = _arithmetic(decimal_math.modulo)
    __pow__, __rpow__ = _arithmetic(decimal_math.power)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    _greater, _lesser = _arithmetic(max)[0], _arithmetic(min)[0]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" and not options else ""
        if name in _WHOLE:
            return self.each(lambda cell: cell.to_integral_value(_WHOLE[name]))
        if name in _OF_FLOATS:
            return ufunc(self.to_numpy(float))
        if name in ("maximum", "minimum"):
            other = inputs[1] if inputs[0] is self else inputs[0]
            return self._greater(other) if name == "maximum" else self._lesser(other)
        return super().__array_ufunc__(ufunc, method, *inputs, **options)
