from datetime import datetime
from decimal import Decimal

from tests.support.project import node


def unite(project, *queries, **options):
    sources = [project.query(sql, f"q{place}") for place, sql in enumerate(queries)]
    project.ready([*sources, node("all", "Union", *(each["internalId"] for each in sources), **options)])


def preview(project):
    return [tuple(row.values()) for row in project("flow", "preview-node", "flow:1", "--node", "all")["rows"]]


def test_columns_match_by_name_and_widen(offline):
    unite(
        offline,
        "SELECT 1 id, 1.5 valor, date '2026-01-02' dia, NULL quando",
        "SELECT 'b' nome, timestamp '2026-01-03 10:00' dia, 9007199254740993 valor, 2 id, date '2026-01-04' quando",
    )
    record = offline.run()
    assert offline.rows("ID", "VALOR", "DIA", "NOME") == [
        (1, Decimal("1.5"), datetime(2026, 1, 2), None),
        (2, Decimal(9007199254740993), datetime(2026, 1, 3, 10), "b"),
    ]
    assert offline.types()["QUANDO"] == "date"
    lines = offline("flow", "logs", "flow:1", "--job", record["jobId"])["lines"]
    assert any("q0 lacks" in line and "NOME" in line for line in lines)


def test_rows_keep_the_order_of_the_inputs(offline):
    unite(offline, "SELECT unnest([3, 1, 3]) n", "SELECT unnest([2, 1, NULL, NULL]) n")
    assert preview(offline) == [(3,), (1,), (3,), (2,), (1,), (None,), (None,)]
    unite(offline, "SELECT unnest([3, 1, 3]) n", "SELECT unnest([2, 1, NULL, NULL]) n", Distinct=True)
    assert preview(offline) == [(3,), (1,), (2,), (None,)]


def test_types_that_nothing_holds_together_are_refused(offline):
    unite(offline, "SELECT 1 codigo", "SELECT '01' codigo")
    assert "CODIGO is integer in q0 and string in q1" in offline.run(code=9)["message"]
