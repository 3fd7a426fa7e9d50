from datetime import datetime
from decimal import Decimal

import pytest

from tests.support.project import node, warned


def load(project, columns, context=None, code=0):
    """Each call leaves the source with one row, under the next id. The query stays the same."""
    id = len(project.ids()) + 1 if project.location().exists() else 1
    (project.erp or project.duck)(f"DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT {id} AS id, {columns}")
    if not project.path("flow").exists():
        project.ready("SELECT * FROM t WHERE id > {LastDataPoint}", "Incremental", "ID", ["ID"])
    return project.run(context, code=code)


@pytest.mark.both_stores
def test_a_renamed_column_is_named_both_ways(offline):
    load(offline, "'a' AS old")
    message = warned(load(offline, "timestamp '2020-01-01 10:00' AS new"))["schema-changed"]
    assert "OLD no longer arrives" in message
    assert "NEW is new" in message
    assert offline.rows("OLD", "NEW") == [("a", None), (None, datetime(2020, 1, 1, 10))]


def test_a_missing_column_warns_while_old_rows_still_fill_it(offline):
    load(offline, "1 AS a, 2 AS b")
    assert "schema-changed" in warned(load(offline, "1 AS a"))
    assert "schema-changed" in warned(load(offline, "1 AS a", "Total"))
    assert "schema-changed" not in warned(load(offline, "1 AS a", "Total"))
    assert offline.rows("A", "B") == [(1, None)]


@pytest.mark.parametrize(
    ("narrow", "wide", "type", "values"),
    [
        ("1::smallint", "9007199254740993", "long", [1, 9007199254740993]),
        ("99.5::decimal(3, 1)", "0.125::decimal(4, 3)", "decimal(5,3)", [Decimal("99.5"), Decimal("0.125")]),
        ("7::int", "0.5::decimal(2, 1)", "decimal(11,1)", [7, Decimal("0.5")]),
        ("0.5::real", "0.1::double", "double", [0.5, 0.1]),
        (
            "date '2020-01-01'",
            "timestamp '2020-01-01 10:00'",
            "timestamp_ntz",
            [datetime(2020, 1, 1, h) for h in (0, 10)],
        ),
    ],
)
def test_a_wider_type_widens_the_column_and_a_narrower_one_fits_in(offline, narrow, wide, type, values):
    first = load(offline, f"{narrow} AS v")["jobId"]
    assert f"to {type}" in warned(load(offline, f"{wide} AS v"))["schema-changed"]
    assert "schema-changed" not in warned(load(offline, f"{narrow} AS v"))
    assert offline.types()["V"] == type
    assert [v for _id, v in offline.rows("ID", "V")] == [*values, values[0]]
    assert offline.rows("ID", "_run_id")[0] == (1, first)


@pytest.mark.parametrize(
    ("old", "new"), [("1", "'a'"), ("1.5", "1.5::double"), ("1::bigint", "1::double"), ("now()", "now()::timestamp")]
)
def test_any_other_change_needs_every_row_replaced(offline, old, new):
    load(offline, f"{old} AS v")
    before = offline.types()
    assert "the column V is stored as" in load(offline, f"{new} AS v", code=9)["message"]
    assert offline.types() == before
    assert "schema-changed" in warned(load(offline, f"{new} AS v", "Total"))
    assert offline.types() != before
    assert offline.ids() == [2]


@pytest.mark.parametrize(("stored", "scale"), [("9" * 37, 3), ("12345678901234567890123456789012345678", 10)])
def test_a_widening_that_a_stored_value_cannot_follow_is_refused(offline, stored, scale):
    load(offline, f"'{stored}'::decimal(38, 0) AS v")
    message = load(offline, f"0.125::decimal(38, {scale}) AS v", code=9)["message"]
    assert f"the column V holds {stored}" in message
    assert offline.rows("V") == [(Decimal(stored),)]


def test_an_unsized_numeric_grows_its_scale_without_a_word(project):
    load(project, "1.5::numeric AS v")
    assert load(project, "0.12345::numeric AS v")["status"] == "succeeded"
    assert load(project, "3::numeric AS v")["status"] == "succeeded"
    assert project.rows("ID", "V") == [(1, Decimal("1.5")), (2, Decimal("0.12345")), (3, 3)]


def test_column_names_match_in_any_case(offline):
    for id, name in enumerate(["Valor", "VALOR"]):
        renaming = node("sql", "SQLProcessor", "source", SQL=f'SELECT ID, ID AS "{name}" FROM input')
        offline.ready(
            [offline.query(f"SELECT range AS id FROM range({id + 1})"), renaming], "Incremental", "id", ["id"]
        )
        assert offline.run()["status"] == "succeeded"
    assert offline.rows("ID", "Valor") == [(0, 0), (1, 1)]


def test_an_empty_source_still_makes_the_table(project):
    project.ready("SELECT 1 AS id, 1.5::numeric(9, 2) AS v, now() AS at WHERE false")
    project.run()
    assert project.types() == {"ID": "integer", "V": "decimal(9,2)", "AT": "timestamp"}
    assert project.ids() == []
