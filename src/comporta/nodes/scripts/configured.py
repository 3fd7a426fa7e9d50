"""What a Configurator left in `variables`, as the plain values that a variable may have."""

import json
import math
import sys
from collections.abc import KeysView, Mapping, Set, ValuesView
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.values import encode
from comporta.model.variables import NAME

MAX_DEPTH = 32
MAX_BYTES = 50_000_000
_MAX_BITS = 10_000
"""Python prints no integer of more than 4,300 digits."""


def configured(variables: Any) -> dict[str, Any]:
    """The variables that a script set, each encoded for JSON."""
    advice = _('Fill the dictionary, as in variables["Filiais"] = "1,2,7".')
    if variables is not None and not isinstance(variables, Mapping):
        raise DataError(_("variables is a {type}, not a dictionary.", type=type(variables).__name__), advice)
    if not variables:
        raise DataError(_("no variable was configured by the script."), advice)
    for name in variables:
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise DataError(
                _("{name} cannot be a variable's name.", name=repr(name)),
                _("Use letters, digits and underscores, and start with no digit."),
            )
    encoded = {str(name): encode(_plain(name, value, 0)) for name, value in variables.items()}
    if len(json.dumps(encoded)) > MAX_BYTES:
        raise DataError(
            _("the variables take more than {limit} bytes.", limit=number(MAX_BYTES)),
            _("Pass that much data on as rows, from a PythonProcessor."),
        )
    return encoded


def _plain(name: str, value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise DataError(
            _("the variable {name} is nested more than {limit} deep, or holds itself.", name=name, limit=MAX_DEPTH),
            _("Give it a flatter value."),
        )
    value = unwrapped(value)
    match value:
        case None | int() if (value or 0).bit_length() <= _MAX_BITS:
            return value
        case float() | Decimal() if value != value:
            # What pandas gives for the greatest of no values.
            return None
        case float() | Decimal() if value not in (math.inf, -math.inf):
            return value
        case str() if value == value.encode(errors="replace").decode():
            return value
        case datetime() if name == "LastDataPoint" or not getattr(value, "nanosecond", 0):
            # An earlier cursor only reads a row again.
            return datetime.combine(value.date(), value.timetz())
        case datetime():
            raise DataError(
                _("the variable {name} is {value}, which is finer than a microsecond.", name=name, value=value),
                _('Cut it with .floor("us").'),
            )
        case date():
            return value
        case Mapping() if all(isinstance(key, str) for key in value):
            return {key: _plain(name, item, depth + 1) for key, item in value.items()}
        case list() | tuple() | range() | KeysView() | ValuesView():
            return [_plain(name, item, depth + 1) for item in value]
        case Set():
            # In an order that is the same in every run.
            items = [_plain(name, item, depth + 1) for item in value]
            return sorted(items, key=None if {type(item) for item in items} == {int} else str)
    raise DataError(
        _("the variable {name} cannot hold that {type}.", name=name, type=type(value).__name__),
        _("Give it text, a finite number, a date, a boolean or None, or a list or a text-keyed dictionary of those."),
    )


def unwrapped(value: Any) -> Any:
    """NumPy's and pandas' values as Python's. A script that has not loaded them has none."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if numpy is None:
        return value
    if isinstance(value, numpy.ndarray):
        value = list(value) if value.ndim else value[()]
    if isinstance(value, numpy.datetime64):
        import pandas as pd

        day = numpy.datetime_data(value.dtype)[0] == "D"
        return None if numpy.isnat(value) else value.item() if day else pd.Timestamp(value)
    if isinstance(value, numpy.floating):
        return float(str(value))
    if isinstance(value, numpy.generic) and not isinstance(value, numpy.timedelta64):
        return value.item()
    if pandas and isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
        return list(value)
    return None if pandas and (value is pandas.NA or value is pandas.NaT) else value
