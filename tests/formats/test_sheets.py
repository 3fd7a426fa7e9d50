import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
import xlsxwriter

from comporta.formats import sheets
from comporta.model.errors import ComportaError
from tests.formats.reading import read, read_csv


def workbook(path, start="A1", hidden=(), **contents):
    """A cell that is a tuple is a formula with its result."""
    row, column = xlsxwriter.utility.xl_cell_to_rowcol(start)
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for name, rows in contents.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(tuple, lambda own, r, c, cell, *_: own.write_formula(r, c, cell[0], None, cell[1]))
            sheet.add_write_handler(
                timedelta,
                lambda own, r, c, cell, *_: own.write_datetime(r, c, cell, book.add_format({"num_format": "[h]:mm"})),
            )
            for place, cells in enumerate(rows):
                sheet.write_row(row + place, column, cells)
            if name in hidden:
                sheet.hide()


def read_book(folder, **options):
    return read(folder, "ExtractFile", Path="a.xlsx", **options)


def failure(folder, **options):
    with pytest.raises(ComportaError) as raised:
        read_book(folder, **options)
    return str(raised.value)


@pytest.mark.parametrize("start", ["A1", "C4"])
def test_a_sheet_gives_the_table_of_its_csv(tmp_path, start):
    rows = [
        ["Vendas"],
        [],
        ["id", " valor\nbruto", "peso", "dia", "quando", "cpf", "pago", "ref", "hora", 2026],
        [
            1,
            1.1 * 1.1,
            1.234,
            date(2026, 4, 3),
            datetime(2026, 4, 3, 10, 30, 59),
            98765432100,
            True,
            1.5,
            time(8),
            None,
        ],
        [],
        [2, "R$ 1.000,50", 2.345, "25/04/2026", date(2026, 4, 4), "01234567890", "não", "A", timedelta(hours=36), 7],
        [3, ("=1+1", 2), None, None, None, None, None, "B", None, None],
    ]
    workbook(tmp_path / "a.xlsx", start, Vendas=rows)
    result = read_book(tmp_path)
    text = (
        "id;valor bruto;peso;dia;quando;cpf;pago;ref;hora;2026\n"
        "1;1,21;1,234;03/04/2026;03/04/2026 10:30:59;98765432100;VERDADEIRO;1.5;08:00:00;\n"
        "2;R$ 1.000,50;2,345;25/04/2026;04/04/2026;01234567890;não;A;36:00:00;7\n3;2;;;;;;B;;\n"
    )
    assert result.table == read_csv(tmp_path, text).table
    assert (result.rows[0][1:4], result.warnings) == ((Decimal("1.21"), Decimal("1.234"), date(2026, 4, 3)), {})


def test_numbers_in_text_cells_follow_the_options(tmp_path):
    workbook(tmp_path / "a.xlsx", S=[["v", "d"], [1.234, date(2026, 4, 3)], ["1.234", "03.04.26"]])
    assert '"1.234" at line 3 of a.xlsx (S)' in failure(tmp_path)
    result = read_book(tmp_path, Decimal=",", DateFormat="dd.MM.yy")
    assert result.rows == [(Decimal("1.234"), date(2026, 4, 3)), (1234, date(2026, 4, 3))]


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
def test_an_error_cell_is_not_silently_null(tmp_path, error):
    workbook(tmp_path / "a.xlsx", "B2", S=[["id", "v"], [1, 2.5], [2, ("=1/0", error)]])
    assert f'"{error}" at line 4' in read_book(tmp_path).warnings["column-as-text"]
    assert read_book(tmp_path, NullValues=[error]).rows == [(1, Decimal("2.5")), (2, None)]


def test_a_formula_without_its_result_fails(tmp_path):
    workbook(tmp_path / "a.xlsx", S=[["id", "v"], [1, ("=A2*2", "")]])
    assert "the formula in B2" in failure(tmp_path)


def test_no_sheet_is_left_out_unnoticed(tmp_path):
    workbook(tmp_path / "a.xlsx", hidden=["Aux"], Vazia=[], Jan=[["id"], [1]], Aux=[["x"], [9]])
    result = read_book(tmp_path)
    assert result.rows == [(1,)]
    assert "a.xlsx: hidden sheets were left out: Aux." in result.lines
    workbook(tmp_path / "a.xlsx", **{"Janeiro": [["id"], [1]], "2026": [["id"], [2]]})
    assert "Set Sheet to one of Janeiro, 2026." in failure(tmp_path)
    assert "Did you mean Janeiro?" in failure(tmp_path, Sheet="janero")
    assert read_book(tmp_path, Sheet=2026).rows == [(2,)]


def test_a_long_sheet_is_typed_whole_and_loses_only_its_totals(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "_BATCH_CELLS", 100)
    rows = [[f"n{id}", id] for id in range(700)]
    workbook(tmp_path / "a.xlsx", S=[["name", "v"], *rows, ["last", 0.5], ["TOTAL", 1.5]])
    result = read_book(tmp_path)
    assert result.rows == [*map(tuple, rows), ("last", Decimal("0.5"))]
    assert "line 703" in result.warnings["totals-row"]


def test_damaged_and_huge_workbooks_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)
    assert "spans more than 50,000,000 cells" in failure(tmp_path)
    workbook(path, S=[["id"], [1]])
    whole = path.read_bytes()
    for damaged in (whole[:-200], whole[:200] + b"x" * 50 + whole[250:], b"", b"<html></html>"):
        path.write_bytes(damaged)
        assert "a.xlsx cannot be read" in failure(tmp_path)
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2 << 20))
    assert "unpacks to more than" in failure(tmp_path)


def test_an_open_document_sheet_reads_the_same(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def text(value):
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    values = (
        '<table:table-cell office:value-type="float" office:value="1.234"/>',
        '<table:table-cell office:value-type="date" office:date-value="2026-04-03"/>',
    )
    table = f'<table:table table:name="S">{row()}{row(text("v"), text("d"))}{row(*values)}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    assert read(tmp_path, "ExtractFile", Path="a.ods").rows == [(Decimal("1.234"), date(2026, 4, 3))]
