"""A row names its function in a string, which mypy does not follow."""

import inspect
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import get_type_hints

import pyarrow as pa
import pytest

from comporta.server.routes.operations import OPERATIONS
from comporta.tenant.state import TenantState


def types_of(function):
    """Each parameter's type, and the result's, without the bounds that a server checks."""
    hints = get_type_hints(function, localns={"pa": pa})
    return {name: Sequence[str] if hint == Collection[str] else hint for name, hint in hints.items()}


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_function_takes_and_gives_what_its_row_says(name):
    row = OPERATIONS[name]
    module, attribute = row.function.split(":")
    function = getattr(import_module(f"comporta.tenant.{module}"), attribute)
    promised, found = types_of(row.stub), types_of(function)
    assert found["return"] == promised.pop("return")
    given = inspect.signature(function).bind(TenantState, *promised.values()).arguments
    assert given == {name: found[name] for name in given}
    # Arguments go by position, so two of one type could be swapped.
    places = list(promised)
    assert all(places.index(name) == place for place, name in enumerate(list(given)[1:]) if name in places)
