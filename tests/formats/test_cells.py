import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from comporta.model.errors import ComportaError
from tests.formats.reading import read, read_csv
from tests.support.project import node

TEXT, DOUBT = "text", "doubt"


@pytest.mark.parametrize(
    ("name", "texts", "beside", "values"),
    [
        ("Etapa", "1.1 1.2", "a", TEXT),
        ("x", "1.1 1.10", "2,50", TEXT),
        ("x", "1.1 1.10", "a", DOUBT),
        ("x", "1 1.1 1.2 1.2.1", "a", TEXT),
        ("Despesa", "1.1 1.10", "2,50", DOUBT),
        ("Preço", "1.5 1.10", "a", [Decimal("1.5"), Decimal("1.1")]),
        ("x", "1.5 1.10 2.05", "a", [Decimal("1.5"), Decimal("1.1"), Decimal("2.05")]),
        ("x", "101.1 101.10", "2,50", TEXT),
        ("x", "1.01 1.1 1.10", "a", DOUBT),
        ("x", "101.5 102.10", "a", [Decimal("101.5"), Decimal("102.1")]),
        ("x", "1.50 1.10", "a", [Decimal("1.5"), Decimal("1.1")]),
        ("x", "(11) (021)", "a", TEXT),
        ("DDD", "(11) 21", "a", TEXT),
        ("Saldo", "(11) (21)", "a", [-11, -21]),
        ("x", "(11) 21", "a", [-11, 21]),
        ("Orçamento 2026", "12345678901 98765432109", "a", [12345678901, 98765432109]),
        ("x", "12345678901 4500", "a", [12345678901, 4500]),
        ("x", "9500000000 12300000000", "a", [9500000000, 12300000000]),
        ("Cliente", "12345678909 11222333000181", "a", TEXT),
        ("Contato", "1130004000 11987654321", "a", TEXT),
        ("Cód. receita", "12345678901 45", "a", TEXT),
        ("RG", "12.345.678 9.876.543", "a", TEXT),
        ("Valor", "0012.50 0100.00", "a", [Decimal("12.5"), 100]),
        ("Qtd", "5 05 12", "a", DOUBT),
        ("x", "1.234 2.500 2.5", "2,50", DOUBT),
        ("x", "00/01/1900 25/04/2026", "a", [None, date(2026, 4, 25)]),
    ],
)
def test_codes_and_numbers_are_told_apart(tmp_path, name, texts, beside, values):
    lines = (f"n{place};{text};{beside}" for place, text in enumerate(texts.split()))
    result = read_csv(tmp_path, "\n".join([f"nome;{name};outro", *lines]))
    assert [row[1] for row in result.rows] == (texts.split() if values in (TEXT, DOUBT) else values)
    assert result.doubts == ({"column-as-text"} if values == DOUBT else set())


def test_long_digits_under_a_name_that_says_nothing_are_text_with_a_notice(tmp_path):
    result = read_csv(tmp_path, "nome;x;cpf\nA;12345678901;12345678909\n")
    assert (result.rows, result.doubts) == ([("A", "12345678901", "12345678909")], set())
    assert "Declare X in Types" in result.warnings["column-as-text"]
    (tmp_path / "a.xml").write_text("<r>" + "<i><x>123456789012</x><y>1</y></i>" * 2 + "</r>")
    assert read(tmp_path, "ExtractFile", Path="a.xml").warnings == {}


def test_long_digits_shown_as_money_are_a_number(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["x", 12345678901], book.add_format({"num_format": '"R$" #,##0'}))
    result = read(tmp_path, "ExtractFile", Path="a.xlsx")
    assert (result.rows, result.warnings) == ([(12345678901,)], {})


def test_days_that_lost_their_format_are_a_doubt(tmp_path):
    text = "Data emissão;dias\n46115;46115\n"
    assert "Declare DATA EMISSÃO in Types: as date(excel)" in read_csv(tmp_path, text).warnings["column-as-text"]
    result = read_csv(tmp_path, text, Types={"Data emissão": "date(excel)"})
    assert (result.rows, result.warnings) == ([(date(2026, 4, 3), 46115)], {})


def test_an_empty_text_among_json_numbers_is_null(tmp_path):
    (tmp_path / "a.json").write_text('[{"v": 1.5, "ok": true, "t": ""}, {"v": "", "ok": "", "t": ""}]')
    result = read(tmp_path, "ExtractFile", Path="a.json")
    assert (result.rows, result.warnings) == ([(Decimal("1.5"), True, ""), (None, None, "")], {})


def test_a_bad_value_does_not_retype_a_stored_column(offline):
    def load(id, value, code):
        (offline.root / "a.json").write_text(json.dumps([{"id": 1, "v": value}]))
        offline.ready([node(id, "ExtractFile", Path="a.json")])
        return offline.run(code=code)["message"]

    load("file", "2026-04-03", 0)
    assert "V was date in the last load, and would now be long" in load("file", 0, 9)
    assert "V was date in the last load, and would now be string" in load("renamed", "a definir", 9)
    assert offline.rows("V") == [(date(2026, 4, 3),)]


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_keeps_far_dates(tmp_path, store_schema):
    days = [datetime.min, datetime.max, None]
    table = pa.table({"fim": days, "todos": [[day] for day in days]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=store_schema)
    result = read(tmp_path, "ExtractFile", Path="a.parquet")
    assert result.table["FIM"].to_pylist() == days
    assert result.rows[1][1] == '["9999-12-31T23:59:59.999999"]'


@pytest.mark.parametrize(
    ("values", "int96"),
    [
        (pa.array([1], pa.timestamp("ns")), True),
        (pa.array([10**17], pa.timestamp("ms")), False),
        (pa.array([3_000_000], pa.date32()), False),
        (pa.array([{"fim": 10**18}], pa.struct([("fim", pa.timestamp("us"))])), False),
        (pa.array([[3_000_000]], pa.list_(pa.date32())), False),
    ],
    ids=range(5),
)
def test_a_time_that_no_table_holds_names_its_column(tmp_path, values, int96):
    pq.write_table(pa.table({"prazo": values}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=int96)
    with pytest.raises(ComportaError, match=r"(?i)column prazo"):
        read(tmp_path, "ExtractFile", Path="a.parquet")
