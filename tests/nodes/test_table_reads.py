from datetime import date
from decimal import Decimal

import pytest

from tests.support.project import Project, node, sink

SALES = """
SELECT id, valor::decimal(6, 2) valor, quando::timestamp quando, quando::timestamptz instante, quando::date dia,
       loja, id % 2 = 0 par
FROM (VALUES (1, 1.10, '2026-07-31 23:59:59.999999', 'Pau d''Arco'), (2, 2.20, '2026-08-01 00:00', 'Sul'),
             (3, 3.30, '2026-08-31 23:30', 'sul'), (4, 4.40, '2026-09-01 00:00', '100%'), (5, NULL, NULL, NULL)
) t(id, valor, quando, loja)
"""
AUGUST = "Temporal:Month:8-2026"
WINDOW = [{"var": "StartDate"}, {"var": "EndDate"}]


def rule(column, op, value=None):
    return {"column": column, "op": op, "value": value}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lake") / "workspace")
    project.save("table", 1, table_type="datalake", partition_column="DIA")
    project.table(id=2)
    project.flow([project.query(SALES), sink("source", PartitionType="MONTH")])
    project("push")
    project.run()
    return project


def read(lake, kind="ExtractLakehouse", code=0, **options):
    variables = [{"key": "IDS", "value": "1, 4"}, {"key": "LOJA", "value": "Pau d'Arco"}]
    reader = node("lake", kind, TableID=1, **options)
    lake.flow([reader], "Temporal", "DIA", id=2, table=2, development_variables=variables)
    found = lake("flow", "preview-node", "flow:2", "--node", "lake", "--context", AUGUST, code=code)
    return None if code else found["rows"]


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        *((rule(column, "between", WINDOW), [2, 3]) for column in ("QUANDO", "instante", "DIA")),
        (rule("QUANDO", "le", "{EndDate}"), [1, 2, 3]),
        (rule("QUANDO", "eq", "2026-08-31"), [3]),
        (rule("INSTANTE", "gt", "2026-08-31"), [4]),
        (rule("INSTANTE", "ge", "2026-09-01T02:30:00Z"), [3, 4]),
        (rule("DIA", "ge", "2026-08-31 00:00:01"), [4]),
        (rule("DIA", "ne", "2026-08-31"), [1, 2, 4]),
        (rule("ID", "lt", 2.5), [1, 2]),
        (rule("ID", "eq", 2.5), []),
        (rule("ID", "lt", 10**30), [1, 2, 3, 4, 5]),
        (rule("ID", "in", [2, 10**30]), [2]),
        (rule("ID", "in", {"var": "IDS"}), [1, 4]),
        (rule("ID", "in", []), []),
        (rule("VALOR", "eq", 2.2), [2]),
        (rule("VALOR", "gt", "2.199"), [2, 3, 4]),
        (rule("VALOR", "le", 10**12), [1, 2, 3, 4]),
        # In hundredths, this is 2.20 once it has overflowed 128 bits.
        (rule("VALOR", "in", ["1.1", f"{2**126 + 2}.20"]), [1]),
        (rule("LOJA", "eq", {"var": "LOJA"}), [1]),
        (rule("LOJA", "like", "%{LOJA}%"), [1]),
        (rule("LOJA", "like", "_ul"), [2, 3]),
        (rule("LOJA", "is_null"), [5]),
        (rule("LOJA", "not_null"), [1, 2, 3, 4]),
        (rule("PAR", "eq", True), [2, 4]),
        ({"or": [rule("ID", "eq", 5), {"and": [rule("ID", "gt", 1), rule("PAR", "eq", False)]}]}, [3, 5]),
    ],
    ids=str,
)
def test_a_filter_picks_its_rows(lake, filter, ids):
    assert sorted(row["ID"] for row in read(lake, Filter=filter)) == ids


@pytest.mark.parametrize(
    ("filter", "code", "words"),
    [
        (rule("LOJAS", "eq", "x"), 9, "Did you mean LOJA?"),
        (rule("_flow_id", "eq", 1), 9, "not in the rows"),
        (rule("LOJA", "eq", 1), 9, "LOJA, which is string, with 1"),
        (rule("DIA", "eq", "31/08/2026"), 9, "DIA, which is date, with '31/08/2026'"),
        (rule("VALOR", "eq", "1,10"), 9, "a number as 1234.5"),
        (rule("ID", "like", "1"), 9, "Only text takes like"),
        (rule("ID", "eq", {"var": "IDZ"}), 9, "Did you mean IDS?"),
        (rule("ID", "eq"), 8, "does not fit its op"),
        (rule("ID", "between", [1]), 8, "does not fit its op"),
        ({"colum": "ID", "op": "eq", "value": 1}, 8, "needs column, op and value"),
        ({"and": []}, 8, "needs column, op and value"),
    ],
    ids=str,
)
def test_a_filter_that_cannot_be_followed_is_refused(lake, filter, code, words):
    read(lake, Filter=filter, code=code)
    assert words in lake.errors


def test_only_the_columns_and_files_that_are_needed_are_read(offline):
    offline.save("table", 1, table_type="datalake", partition_column="DIA")
    offline.table(id=2)
    offline.flow([offline.query(SALES), sink("source", PartitionType="MONTH")])
    reader = node(
        "lake", "ExtractLakehouse", TableID=1, Columns=["dia", "VALOR"], Filter=rule("DIA", "between", WINDOW)
    )
    offline.flow([reader], "Temporal", "DIA", id=2, table=2)
    offline("push")
    assert "never been loaded" in offline.run(AUGUST, flow=2, code=9)["message"]
    offline.run()
    for action in offline.files():
        if action["min.ID"] != 2:
            (offline.location() / action["path"]).unlink()
    offline.run(AUGUST, flow=2)
    assert offline.rows("DIA", "VALOR", table=2) == [
        (date(2026, 8, 1), Decimal("2.2")),
        (date(2026, 8, 31), Decimal("3.3")),
    ]
    assert list(offline.types(2)) == ["DIA", "VALOR"]


@pytest.mark.parametrize("op", ["gt", "between"])
def test_an_empty_cursor_brings_every_row_and_then_ties_and_nulls(offline, op):
    offline.ready("SELECT * FROM (VALUES (1, NULL), (2, date '1899-12-30'), (3, date '2026-01-01')) t(id, dia)")
    offline.run()
    offline.table("ID", id=2)
    value = {"var": "LastDataPoint"} if op == "gt" else [{"var": "LastDataPoint"}, "2030-01-01"]
    reader = node("lake", "ExtractLakehouse", TableID=1, Filter=rule("DIA", op, value))
    offline.flow([reader], "Incremental", "DIA", id=2, table=2)
    assert offline.run(None, "--push", flow=2)["rowsIn"] == 3
    assert offline.run(flow=2)["rowsIn"] == 2


def test_a_datalake_is_read_through_sql(lake):
    sql = "SELECT sum(valor) total FROM input WHERE quando BETWEEN '{StartDate}' AND '{EndDate}'"
    assert read(lake, "ExtractDatalake", SQL=sql) == [{"TOTAL": "5.50"}]
    assert list(read(lake, "ExtractDatalake", Columns=["LOJA"])[0]) == ["LOJA"]
    assert not [name for name in read(lake, "ExtractDatalake")[0] if name.startswith("_")]
    read(lake, "ExtractDatalake", SQL="SELECT _run_id FROM input", code=9)
    assert "_run_id" in lake.errors


def test_a_table_that_a_flow_reads_is_a_dependency(offline):
    offline.ready([node("lake", "ExtractLakehouse", TableID=2, Filter=rule("ID", "eq", {"var": "X"}))])
    assert [issue["code"] for issue in offline.issues()] == ["incomplete", "unknown-variable"]
    offline.table(id=2)
    offline("push")
    offline("rm", "table:2", code=13)


def test_a_number_in_an_option_is_part_of_the_definition(offline):
    def flow(least, timeout):
        filter = {"and": [rule("ID", "gt", {"var": "LastDataPoint"}), rule("ID", "ge", least)]}
        readers = [
            node("lake", "ExtractLakehouse", TableID=1, Filter=filter),
            offline.query("SELECT 0 id", Timeout=timeout),
        ]
        offline.flow([*readers, node("all", "Union", "lake", "source")], "Incremental", "ID", id=2, table=2)
        offline.run(None, "--push", flow=2)
        return offline.ids(2)

    offline.ready("SELECT unnest([1, 2, 3]) id")
    offline.run()
    offline.table("ID", id=2)
    assert [flow(2, 10), flow(2, 20), flow(1, 20)] == [[0, 2, 3], [0, 2, 3], [0, 1, 2, 3]]
