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
