"""A load type or a write mode is whole only when every table of them has its row."""

from typing import get_args

from comporta.model.loads import KINDS, MODES, LoadType, WriteMode
from comporta.warehouse.plans.load import PLANS


def test_each_has_its_traits_and_each_mode_its_plan():
    assert set(KINDS) == set(get_args(LoadType))
    assert set(MODES) == set(PLANS) == set(get_args(WriteMode))
