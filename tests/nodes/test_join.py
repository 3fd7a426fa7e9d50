import pytest

from tests.support.project import node, warned

ITEMS = "SELECT * FROM (VALUES (2, 'b'), (1, 'a'), (NULL, 'n')) AS t(id, item)"
ORDERS = "SELECT * FROM (VALUES (3::bigint, 'z', 0), (2, 'y', 0), (NULL, 'm', 0)) AS t(code, customer, unused)"


def joined(project, secondary=ORDERS, **options):
    options = {"ChavesPrimario": ["ID"], "ChavesSecundario": ["code"], "ColunasATrazer": ["Customer"]} | options
    join = node("join", "Join", "items", "ExtractDuckDB|orders", **options)
    project.ready([project.query(secondary, "orders"), project.query(ITEMS, "items"), join])


@pytest.mark.parametrize(
    ("type", "rows"),
    [
        ("INNER", [(2, "b", "y")]),
        ("left", [(2, "b", "y"), (1, "a", None), (None, "n", None)]),
        ("RIGHT", [(2, "b", "y"), (3, None, "z"), (None, None, "m")]),
        ("FULL", [(2, "b", "y"), (1, "a", None), (None, "n", None), (3, None, "z"), (None, None, "m")]),
    ],
)
def test_each_type_of_join_in_the_order_of_its_inputs(offline, type, rows):
    joined(offline, TipoJoin=type)
    assert offline.run()["status"] == "succeeded"
    preview = offline("table", "preview", "table:1")
    assert preview["columns"] == ["ID", "ITEM", "CUSTOMER"]
    assert [tuple(row.values()) for row in preview["rows"]] == rows


def test_a_left_join_that_multiplies_rows_warns(offline):
    joined(offline, "SELECT unnest([2, 2, 2, 9, 9]) AS code, 'x' AS customer")
    record = offline.run()
    assert ": 2, because orders repeats keys, such as CODE = 2" in warned(record)["join-fanout"]
    assert record["rowsIn"] == 5


@pytest.mark.parametrize(
    ("secondary", "options", "words"),
    [
        (ORDERS, {"ChavesPrimario": ["IDD"]}, "ChavesPrimario names the column IDD"),
        (ORDERS, {"ColunasATrazer": ["CUSTOMR"]}, "Did you mean CUSTOMER?"),
        ("SELECT 1 AS code, 2 AS item", {"ColunasATrazer": ["ITEM"]}, "brings ITEM, which the rows have already"),
        ("SELECT '02' AS code, 1 AS customer", {}, "ID is integer and the key CODE is string"),
    ],
)
def test_a_join_that_cannot_be_made_says_why(offline, secondary, options, words):
    joined(offline, secondary, **options)
    message = offline.run(code=9)["message"]
    assert message.startswith("node join: ")
    assert words in message


def test_keys_that_differ_only_in_padding_stop_the_run(offline):
    join = node("join", "Join", "a", "b", ChavesPrimario=["ID"], ChavesSecundario=["ID"], ColunasATrazer=[])
    sides = [
        offline.query("SELECT unnest(['A1  ', 'B ', 'C ']) AS id", "a"),
        offline.query("SELECT unnest(['A1', 'B ']) AS id", "b"),
    ]
    offline.ready([*sides, join])
    assert ": 1, such as 'A1  '" in warned(offline.run(code=9))["join-padding"]


def test_keys_are_compared_in_a_type_that_holds_both(offline):
    join = node("join", "Join", "a", "b", ChavesPrimario=["ID"], ChavesSecundario=["ID"], ColunasATrazer=["HIT"])
    offline.ready(
        [offline.query("SELECT 16777217 AS id", "a"), offline.query("SELECT 16777216::real AS id, 1 AS hit", "b"), join]
    )
    offline.run()
    assert offline.rows("ID", "HIT") == [(16777217, None)]


def test_items_whose_order_is_outside_the_window_are_discarded(offline):
    offline.duck("""
        CREATE TABLE orders AS FROM (VALUES (1, TIMESTAMP '2026-08-31 15:00'), (2, '2026-07-01')) t(id, day);
        CREATE TABLE items AS FROM (VALUES (1, 'a'), (1, 'b'), (2, 'c')) t(id, item)
    """)
    orders = offline.query("FROM orders WHERE day >= '{StartDate}' AND day <= '{EndDate}'", "orders")
    options = {"ChavesPrimario": ["{KEY}"], "ChavesSecundario": ["ID"], "ColunasATrazer": ["DAY"], "TipoJoin": "{HOW}"}
    join = node("join", "Join", "items", "orders", **options)
    own = [{"key": "KEY", "value": "ID"}, {"key": "HOW", "value": "LEFT"}]
    offline.ready([offline.query("FROM items", "items"), orders, join], "Temporal", "DAY", development_variables=own)
    assert "rows-discarded" in warned(offline.run("Temporal:Month:8-2026"))
    assert offline.rows("ITEM") == [("a",), ("b",)]
    assert "rows-discarded" not in warned(offline.run("Temporal:Month:8-2026", "--var", "HOW=INNER"))
    assert offline.rows("ITEM") == [("a",), ("b",)]
