"""A conversion into a decimal gives the same number or fails, by Python's exact arithmetic."""

from decimal import Decimal
from fractions import Fraction
from random import Random

import pyarrow as pa
import pytest

from comporta.columnar.convert import cast
from comporta.model.errors import DataError

SENT_AS = {
    "decimal": lambda value, type: pa.array([None, value], type),
    "text": lambda value, _type: pa.array([None, format(value, "f")]),
    "exponent": lambda value, _type: pa.array([None, format(value, "e")], pa.large_string()),
}


def any_type(random, most):
    precision = random.choice([most, random.randint(1, most)])
    return (pa.decimal256 if most > 38 else pa.decimal128)(precision, random.randint(0, precision))


def any_value(random, type):
    digits = random.randint(1, type.precision)
    zeros = random.choice([0, random.randrange(digits), min(type.scale, digits - 1)])
    return Decimal(f"{random.choice('+-')}{random.randrange(10 ** (digits - zeros))}{'0' * zeros}e-{type.scale}")


@pytest.mark.parametrize("most", [38, 76])
@pytest.mark.parametrize("form", SENT_AS)
def test_a_number_is_kept_if_it_fits_and_refused_if_not(form, most):
    random, kept = Random(7), 0
    for _round in range(1500):
        source, type = any_type(random, most), any_type(random, 38)
        value = any_value(random, source)
        values, units = SENT_AS[form](value, source), Fraction(value) * 10**type.scale
        if units.denominator == 1 and abs(units) < 10**type.precision:
            assert cast(values, type, "V").to_pylist() == [None, value]
            kept += 1
        else:
            with pytest.raises(DataError, match="the column V holds"):
                cast(values, type, "V")
    assert 200 < kept < 1300


@pytest.mark.parametrize(
    "text", ["", "e", "1_0e0", " 1e0", "NaN", "Infinity", "\u0661e0", "1e999999999999", "1e-99999999999"]
)
@pytest.mark.parametrize("beside", ["1", "1e0"])
def test_a_text_that_is_no_such_number_is_refused(text, beside):
    with pytest.raises(DataError, match="the column V holds"):
        cast(pa.array([beside, text]), pa.decimal128(38, 2), "V")


@pytest.mark.parametrize("narrow", [pa.decimal32(9, 0), pa.decimal64(18, 0)])
def test_a_narrow_decimal_is_judged_by_its_values(narrow):
    assert cast(pa.array([1], narrow), pa.decimal128(38, 30), "V").to_pylist() == [1]
    with pytest.raises(DataError, match="the column V holds 999999999"):
        cast(pa.array([1, 999999999], narrow), pa.decimal128(38, 30), "V")
