import pytest

from comporta.model.run_order import run_order


@pytest.mark.parametrize(
    ("listed", "reads", "order"),
    [
        ([3, 1, 2], {}, [0, 1, 2]),
        ([1, 3, 2, 4], {1: {2}}, [1, 2, 0, 3]),
        ([1, 2, 3], {1: {2}, 2: {3}}, [2, 1, 0]),
        pytest.param([1, 2], {1: {9}, 9: {2}}, [1, 0], id="through one that is not listed"),
        pytest.param([2, 1, 2, 1], {1: {2}}, [0, 2, 1, 3], id="listed twice"),
        pytest.param([4, 1, 3, 2, 5], {1: {3}, 2: {1}, 3: {2, 5}, 4: {2}}, [4, 1, 2, 3, 0], id="a circle"),
        pytest.param([1, 2], {1: {2}, 2: {9}, 9: {1}}, [1, 0], id="a circle that closes outside the list"),
    ],
)
def test_a_flow_runs_after_those_that_feed_it_and_otherwise_as_listed(listed, reads, order):
    assert run_order(listed, lambda id: reads.get(id, set())) == order
