from datetime import date

import pytest

from comporta.model.contexts import resolve_context
from comporta.model.errors import UsageError

TODAY = date(2024, 2, 10)


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("Temporal:Days:0", "2024-02-10..2024-02-10"),
        ("Temporal:Days:41", "2023-12-31..2024-02-10"),
        ("Temporal:Future:20", "2024-02-10..2024-03-01"),
        ("Temporal:Month:Current", "2024-02-01..2024-02-29"),
        ("Temporal:Month:9-2026", "2026-09-01..2026-09-30"),
        ("Temporal:Month:09-2026", "2026-09-01..2026-09-30"),
        ("Temporal:Year:Current", "2024-01-01..2024-12-31"),
        ("Temporal:Year:1999", "1999-01-01..1999-12-31"),
        ("Temporal:Range:2026-08-11..2026-08-11", "2026-08-11..2026-08-11"),
        ("Total", "1910-01-01..2100-01-01"),
    ],
)
def test_each_form_has_its_window(text, window):
    assert str(resolve_context(text, "Temporal", TODAY).window) == window


@pytest.mark.parametrize("load_type", ["Total", "Incremental"])
def test_with_no_context_a_flow_takes_its_own(load_type):
    assert resolve_context(None, load_type, TODAY).text == load_type


@pytest.mark.parametrize(
    ("text", "load_type"),
    [
        (None, "Temporal"),
        ("Temporal", "Temporal"),
        ("Incremental", "Temporal"),
        ("Incremental", "Total"),
        ("Temporal:Days:3", "Incremental"),
        ("Total:Days:3", "Temporal"),
        ("Temporal:Days:-1", "Temporal"),
        ("Temporal:Days:99999999999", "Temporal"),
        ("Temporal:Month:13-2026", "Temporal"),
        ("Temporal:Year:9999", "Temporal"),
        ("Temporal:Range:2026-02-30..2026-03-01", "Temporal"),
    ],
)
def test_a_context_that_does_not_fit_lists_those_that_do(text, load_type):
    with pytest.raises(UsageError, match=r"one of: .*Total"):
        resolve_context(text, load_type, TODAY)


def test_a_range_must_run_forward():
    with pytest.raises(UsageError, match="ends before it starts"):
        resolve_context("Temporal:Range:2026-03-02..2026-03-01", "Temporal", TODAY)
