"""A program written against a release keeps working."""

import pytest

from tests.release import surface


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_all_that_was_promised_is_there(current):
    promised = surface.promised()
    assert {"command flow run", "node Join", "python comporta.open_workspace"} <= set(promised)
    assert list(surface.breaks(promised, current)) == []


def test_nothing_becomes_public_unnoticed(current):
    """`python3 scripts/dev.py surface` records it, for good."""
    promised = surface.promised()
    assert {subject: names for subject, names in current.items() if names != promised.get(subject)} == {}


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"a": {"x", "x.y", "x.z", "w", "w.v!", "must"}, "b": {"new!"}}, []),
        ({}, ["a is gone"]),
        ({"a": {"x", "must!"}}, ["a lost x.y"]),
        ({"a": {"x!", "x.y", "x.z!", "must!"}}, ["a now needs x", "a now needs x.z"]),
    ],
)
def test_what_counts_as_a_break(now, expected):
    assert list(surface.breaks({"a": {"x", "x.y", "must!"}}, now)) == expected
