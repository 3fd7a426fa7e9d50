"""A source that tells its types by its values, on a day when it has none."""

import json

from tests.support.project import counts, node, warned

FULL = [{"id": 1, "em": "2026-08-11T10:00:00", "valor": 1.5, "cliente": {"uf": "SP"}}]


def run(project, records, code=0):
    (project.root / "dados.json").write_text(json.dumps(records))
    return project.run(code=code)


def reader(**options):
    return node("file", "ExtractFile", Path="dados.json", **options)


def test_a_sink_takes_no_rows_of_unknown_columns(offline):
    offline.ready([reader()], key=["ID"])
    assert run(offline, [])["status"] == "succeeded"
    assert not offline.location().exists()
    run(offline, FULL)
    record = run(offline, [])
    assert (counts(record), list(warned(record))) == ((0, 0, 1), ["emptied"])


def test_the_last_load_tells_what_the_rows_cannot(offline):
    sql = node("sql", "SQLProcessor", "file", SQL="SELECT id, em, valor * 2 dobro, cliente_uf FROM input")
    offline.ready([reader(), sql], "Incremental", "EM", key=["ID"])
    assert "file has yet to give a row" in run(offline, [], code=9)["message"]
    run(offline, FULL)
    types = offline.types()
    for records in ([], [], [{"id": 2, "em": "2026-08-12T10:00:00", "valor": None, "cliente": None}]):
        assert run(offline, records)["status"] == "succeeded"
    assert (offline.ids(), offline.types()) == ([1, 2], types)


def test_a_column_that_never_had_a_value_takes_the_type_of_its_first(offline):
    offline.ready([reader()], "Incremental", "ID")
    run(offline, [{"id": 1, "pago": None}])
    assert (
        "pago went from string to boolean" in warned(run(offline, [{"id": 2, "pago": True}]))["schema-changed"].lower()
    )
    assert offline.rows("ID", "PAGO") == [(1, None), (2, True)]


def test_a_small_batch_keeps_the_columns_and_types_of_the_last(offline):
    sql = node("sql", "SQLProcessor", "file", SQL="SELECT id, dia, nota, extra FROM input")
    offline.ready([reader(), sql], "Incremental", "ID")
    run(offline, [{"id": 1, "dia": "2026-08-11", "nota": "ok", "extra": 5}])
    record = run(offline, [{"id": 2, "dia": "", "nota": "2026-08-12"}])
    assert "are null: 1 (EXTRA)" in warned(record)["schema-changed"]
    assert offline.rows("ID", "DIA", "NOTA", "EXTRA")[1] == (2, None, "2026-08-12", None)


def test_codes_stay_text_on_a_day_when_none_has_a_leading_zero(offline):
    offline.ready([node("csv", "ExtractStaticCSV", Path="hoje.csv")], "Incremental", "ID")
    for row in ("1;007", "2;120"):
        (offline.root / "hoje.csv").write_text(f"id;codigo\n{row}\n")
        assert warned(offline.run()) == {}
    assert offline.rows("CODIGO") == [("007",), ("120",)]


def test_a_union_goes_on_without_an_input_that_never_had_a_row(offline):
    offline.ready([reader(), offline.query("SELECT 1 id"), node("all", "Union", "file", "source", Distinct=True)])
    run(offline, [])
    assert offline.ids() == [1]
