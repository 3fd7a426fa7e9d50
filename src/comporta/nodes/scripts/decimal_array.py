"""The pandas dtype `decimal`.

Neither of pandas' own ways holds money well. Arrow's decimals refuse any arithmetic on a decimal(38, s), round a mean
and turn into floats when multiplied by 1.1. Decimal objects refuse 1.1, and a null breaks round(), abs() and cumsum().
"""

import decimal
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, no_default, register_extension_dtype, take
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_list_like, pandas_dtype

from comporta.nodes.scripts import decimal_math
from comporta.nodes.scripts.decimal_math import ACCUMULATIONS, EXACT, REDUCTIONS, accumulated, exact, parsed, reduced

_FRAMES = (pd.Series, pd.DataFrame, pd.Index)
_WHOLE = {"floor": decimal.ROUND_FLOOR, "ceil": decimal.ROUND_CEILING, "trunc": decimal.ROUND_DOWN, "rint": None}
_OF_FLOATS = {"sqrt", "exp", "log", "log2", "log10", "log1p", "sign", "isnan", "isinf", "isfinite"}


def _cells_of(values: Any) -> Any:
    return np.fromiter(values, object)


def _arithmetic(operation: Callable[[Decimal, Decimal], Decimal]) -> tuple[Any, Any]:
    def forward(self: "DecimalArray", other: Any, flipped: bool = False) -> Any:
        if isinstance(other, _FRAMES):
            return NotImplemented
        sides = [self.cells, self.operand(other)]
        pairs = zip(*sides[:: -1 if flipped else 1], strict=True)
        results = (pd.NA if a is pd.NA or b is pd.NA else operation(a, b) for a, b in pairs)
        return type(self)(_cells_of(pd.NA if each is pd.NA or each.is_nan() else each for each in results))

    return forward, lambda self, other: forward(self, other, flipped=True)


def _comparison(operation: Callable[[Any, Any], bool]) -> Any:
    def compare(self: "DecimalArray", other: Any) -> Any:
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


@register_extension_dtype
class DecimalDtype(ExtensionDtype):  # type: ignore[misc]
    name, type, na_value, _is_numeric = "decimal", Decimal, pd.NA, True

    def construct_array_type(self) -> Any:
        return DecimalArray

    def __repr__(self) -> str:
        return self.name


class DecimalArray(ExtensionArray):  # type: ignore[misc]
    """`cells` is a NumPy array of Decimal and NA."""

    dtype = DecimalDtype()
    # Ahead of pandas' own arrays, which would make floats of it.
    __pandas_priority__ = 1500

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> "DecimalArray":
        return cls(scalars.cells.copy() if isinstance(scalars, cls) else _cells_of(map(parsed, scalars)))

    _from_sequence_of_strings = _from_sequence

    @classmethod
    def _from_factorized(cls, values: Any, original: Any) -> "DecimalArray":
        return cls._from_sequence(values)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["DecimalArray"]) -> "DecimalArray":
        return cls(np.concatenate([each.cells for each in to_concat]))

    def _cast_pointwise_result(self, values: Any) -> Any:
        kinds = {type(value) for value in values if not (value is None or value is pd.NA or value is np.nan)}
        stays = not kinds or (Decimal in kinds and kinds <= {Decimal, int, float})
        return self._from_sequence(values) if stays else pd.array(list(values)) if kinds == {int} else _inferred(values)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Any:
        return iter(self.cells)

    def __getitem__(self, key: Any) -> Any:
        found = self.cells[check_array_indexer(self, key)]
        return DecimalArray(found) if isinstance(found, np.ndarray) else found

    def __setitem__(self, key: Any, value: Any) -> None:
        cells = _cells_of(map(exact, value)) if is_list_like(value) else exact(value)
        self.cells[check_array_indexer(self, key)] = cells

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_numpy(dtype, copy=bool(copy))

    def to_numpy(self, dtype: Any = None, copy: bool = False, na_value: Any = no_default) -> Any:
        if na_value is no_default:
            na_value = np.nan if dtype is not None and np.dtype(dtype).kind == "f" else pd.NA
        cells = self.cells if na_value is pd.NA else np.where(self.isna(), na_value, self.cells)
        return cells.astype(dtype or object, copy=copy)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        dtype = pandas_dtype(dtype)
        if isinstance(dtype, ExtensionDtype) and dtype.kind == "f":
            return pd.array(self.to_numpy(float), dtype)
        if isinstance(dtype, ExtensionDtype) and dtype.kind in "iu":
            if any(cell is not pd.NA and cell != int(cell) for cell in self.cells):
                raise TypeError(f"cannot safely cast a fraction to {dtype}")
            return pd.array([cell if cell is pd.NA else int(cell) for cell in self.cells], dtype)
        return super().astype(dtype, copy)

    @property
    def nbytes(self) -> int:
        return int(self.cells.nbytes)

    def isna(self) -> Any:
        return np.fromiter((cell is pd.NA for cell in self.cells), bool, len(self))

    def isin(self, values: Any) -> Any:
        wanted = {exact(value) for value in values if not isinstance(value, str)}
        return np.fromiter((cell in wanted for cell in self.cells), bool)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> "DecimalArray":
        return DecimalArray(take(self.cells, indices, allow_fill=allow_fill, fill_value=exact(fill_value)))

    def copy(self) -> "DecimalArray":
        return DecimalArray(self.cells.copy())

    def _values_for_factorize(self) -> tuple[Any, Any]:
        return self.to_numpy(na_value=None), None

    def _values_for_argsort(self) -> Any:
        return self.to_numpy(na_value=Decimal(0))

    def _formatter(self, boxed: bool = False) -> Callable[[Any], str]:
        return str

    def _reduce(self, name: str, *, keepdims: bool = False, **options: Any) -> Any:
        if name not in REDUCTIONS:
            return self._stand_in(name)._reduce(name, keepdims=keepdims, **options)
        result = reduced(name, self.cells, **options)
        return self._from_sequence([result]) if keepdims else result

    def _accumulate(self, name: str, **options: Any) -> "DecimalArray":
        return self._from_sequence(accumulated(name, self.cells, **options))

    def _quantile(self, qs: Any, interpolation: str) -> Any:
        return self.astype("Float64")._quantile(qs, interpolation)

    def _groupby_quantile(self, **options: Any) -> Any:
        return self.astype("Float64")._groupby_quantile(**options)

    def _groupby_op(self, *, how: str, ngroups: int, ids: Any, **options: Any) -> Any:
        if how in ("first", "last"):
            return super()._groupby_op(how=how, ngroups=ngroups, ids=ids, **options)
        if how not in REDUCTIONS and how not in ACCUMULATIONS:
            return self._stand_in(how)._groupby_op(how=how, ngroups=ngroups, ids=ids, **options)
        order = np.argsort(ids, kind="stable")
        edges, cells = np.searchsorted(ids[order], np.arange(ngroups + 1)).tolist(), self.cells[order].tolist()
        groups = (cells[start:end] for start, end in pairwise(edges))
        if how in REDUCTIONS:
            return DecimalArray(_cells_of(reduced(how, group, **options) for group in groups))
        results = DecimalArray(np.full(len(self), pd.NA, object))
        results[order[edges[0] :]] = [each for group in groups for each in accumulated(how, group, **options)]
        return results

    def _stand_in(self, operation: str) -> Any:
        """An array that pandas can work on instead: ranks where only the order counts, and otherwise floats."""
        if operation not in ("rank", "idxmin", "idxmax", "argmin", "argmax"):
            return self.astype("Float64")
        return pd.arrays.IntegerArray(np.unique(self._values_for_argsort(), return_inverse=True)[1], self.isna())

    def operand(self, other: Any) -> Any:
        if isinstance(other, DecimalArray):
            return other.cells
        return [exact(each) for each in other] if is_list_like(other) else [exact(other)] * len(self)

    def each(self, change: Callable[[Decimal], Decimal]) -> Self:
        return type(self)(_cells_of(cell if cell is pd.NA else change(cell) for cell in self.cells))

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


def _inferred(values: Any) -> Any:
    return pd.Series(_cells_of(np.nan if value is pd.NA else value for value in values)).infer_objects().array
