import io
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from struct import calcsize, pack

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from comporta.formats import sheets, workbooks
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


def test_errors_that_outnumber_the_amounts_are_a_doubt(tmp_path):
    workbook(tmp_path / "a.xlsx", "B2", S=[["id", "v"], [1, 2.5], *([id, ("=NA()", "#N/A")] for id in (2, 3))])
    assert '"#N/A" at line 4' in read_book(tmp_path).warnings["column-as-text"]


@pytest.mark.parametrize("formula", [("=A2*2", ""), "=A2*2"])
def test_a_formula_without_its_result_fails(tmp_path, formula):
    workbook(tmp_path / "a.xlsx", S=[["id", "v"], [1, formula]])
    assert "the formula in B2" in failure(tmp_path)


def test_no_sheet_is_left_out_unnoticed(tmp_path):
    workbook(tmp_path / "a.xlsx", hidden=["Aux"], Vazia=[], Jan=[["id"], [1]], Aux=[["x"], [9]])
    result = read_book(tmp_path)
    assert result.rows == [(1,)]
    assert read_book(tmp_path, Sheet="*").rows == [(1,)]
    assert "a.xlsx: hidden sheets were left out: Aux." in result.lines
    workbook(tmp_path / "a.xlsx", Notas=[["Gerado pelo ERP"]], Jan=[["id", "v"], [1, 2]])
    result = read_book(tmp_path)
    assert result.rows == [(1, 2)]
    assert "a.xlsx: sheets of notes were left out: Notas." in result.lines
    workbook(tmp_path / "a.xlsx", **{"Janeiro": [["id"], [1]], "2026": [["id"], [2]]})
    assert "Set Sheet to one of Janeiro, 2026." in failure(tmp_path)
    assert "Did you mean Janeiro?" in failure(tmp_path, Sheet="janero")
    assert read_book(tmp_path, Sheet=2026).rows == [(2,)]
    assert read_book(tmp_path, Sheet="*").rows == [(1,), (2,)]


def test_a_long_sheet_is_typed_whole_and_loses_only_its_totals(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "_BATCH_CELLS", 100)
    rows = [[f"n{id}", id] for id in range(700)]
    workbook(tmp_path / "a.xlsx", S=[["name", "v"], *rows, ["last", 0.5], ["TOTAL", 244650.5]])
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
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2 << 20))
    assert "unpacks to more than" in failure(tmp_path)


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_format_tells_what_a_number_says(tmp_path, from_1904):
    documents = r"[<=99999999999]000\.000\.000\-00;00\.000\.000\/0000\-00"
    columns = [
        ("00000", [123, 1234567], ["00123", "1234567"]),
        ('00000"-"000', [1310100, 89201000], ["01310-100", "89201-000"]),
        (documents, [1234567890, 1222333000181], ["012.345.678-90", "01.222.333/0001-81"]),
        ("hh:mm", [-1.5 / 24, 1.5], ["-01:30:00", "36:00:00"]),
        ("[h]:mm;[Red]-[h]:mm", [-1.25, 0], ["-30:00:00", "00:00:00"]),
        ("0.0%", [0.125, 1], [Decimal("0.125"), 1]),
        ('#,##0 "dias"', [1, 1500], [1, 1500]),
        (
            "dd/mm/yyyy",
            [59, 61],
            [date(1904, 2, 29), date(1904, 3, 2)] if from_1904 else [date(1900, 2, 28), date(1900, 3, 1)],
        ),
        ("dd/mm/yyyy", [0, 60], [date(1904, 1, 1), date(1904, 3, 1)] if from_1904 else [None, None]),
        ("dd/mm/yyyy", [2_958_465 - 1462 * from_1904, 46_115 - 1462 * from_1904], [date.max, date(2026, 4, 3)]),
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        for place, (format, numbers, _values) in enumerate(columns):
            sheet.write_column(0, place, [f"c{place}", *numbers], book.add_format({"num_format": format}))
    result = read_book(tmp_path)
    assert list(result.table.to_pydict().values()) == [values for _format, _numbers, values in columns]
    assert list(result.warnings) == ([] if from_1904 else ["values-nulled"])


# One sheet in every format: a merged label, a code shown with zeros, a time with a sign, and an error.
TITLES = ["uf", "loja", "saldo", "v"]
ROWS = [("SP", "00123", "-01:30:00", "2.5"), ("SP", "00045", "36:00:00", "#DIV/0!")]
FORMATS = {164: "00000", 165: "hh:mm"}
NUMBERS = [(1, 1, 1, 123), (2, 1, 1, 45), (1, 2, 2, -1.5 / 24), (2, 2, 2, 1.5), (1, 3, 0, 2.5)]
"""Row, column, style and value."""
TEXTS = [*((0, column, title) for column, title in enumerate(TITLES)), (1, 0, "SP")]


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return content.getvalue()


def xlsx():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet, styles = book.add_worksheet("S"), [None, *(book.add_format({"num_format": f}) for f in FORMATS.values())]
        sheet.write_row(0, 0, TITLES)
        sheet.merge_range("A2:A3", "SP")
        for row, column, style, value in NUMBERS:
            sheet.write(row, column, value, styles[style])
        sheet.write_formula("D3", "=1/0", None, "#DIV/0!")
    return content.getvalue()


def xlsx_with_two_times():
    content = bytearray(xlsx())
    for member in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[member.header_offset + 10] ^= 1
    return bytes(content)


def xls():
    def record(kind, layout="", *values, text=b""):
        return pack(f"<HH{layout}", kind, calcsize(f"<{layout}") + len(text), *values) + text

    def head(start):
        return b"".join([
            record(0x809, "HH12x", 0x600, 5),
            record(0x31, "HxxHH6xBx", 200, 8, 400, 1, text=b"A"),
            *(record(0x41E, "HHx", id, len(code), text=code.encode()) for id, code in FORMATS.items()),
            *(record(0xE0, "HHH14x", 0, id, 0xFFF4) for id in (0, *FORMATS)),
            record(0x85, "IHBx", start, 0, 1, text=b"S"),
            record(0xA),
        ])  # fmt: skip

    cells = [
        *(record(0x204, "HHHHx", row, column, 0, len(text), text=text.encode()) for row, column, text in TEXTS),
        *(record(0x203, "HHHd", *each) for each in NUMBERS),
        record(0x205, "HHHBB", 2, 3, 0, 7, 1),
        record(0xE5, "5H", 1, 1, 2, 0, 0),
    ]
    return head(len(head(0))) + record(0x809, "HH12x", 0x600, 16) + b"".join(cells) + record(0xA)


def xlsb():
    def record(kind, *data):
        data = b"".join(
            pack("<I", len(each)) + each.encode("utf-16-le") if type(each) is str else each for each in data
        )
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(data)]) + data

    cells = [(row, record(6, pack("<II", column, 0), text)) for row, column, text in TEXTS]
    cells += [
        (row, record(2, pack("<III", column, style, value << 2 | 2))) for row, column, style, value in NUMBERS[:2]
    ]
    cells += [(row, record(5, pack("<IId", *rest))) for row, *rest in NUMBERS[2:]]
    cells.append((2, record(11, pack("<IIB10x", 3, 0, 7))))
    rows = (record(0, pack("<I13x", line)) + b"".join(cell for row, cell in cells if row == line) for line in range(3))
    styles = [record(615, pack("<I", 2)), *(record(44, pack("<H", id), code) for id, code in FORMATS.items())]
    styles += [record(617, pack("<I", 3)), *(record(47, pack("<HH12x", 0, id)) for id in (0, *FORMATS))]
    sheet = [
        record(148, pack("<4I", 0, 2, 0, 3)),
        record(145),
        *rows,
        record(146),
        record(176, pack("<4I", 1, 2, 0, 0)),
    ]
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    return zipped({
        "_rels/.rels": link.format("r", kind + "officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link.format("r", kind + "worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": record(156, bytes(8), "r", "S") + record(144) + record(132),
        "xl/styles.bin": b"".join(styles),
        "xl/worksheets/sheet1.bin": b"".join(sheet),
    })  # fmt: skip


def ods():
    def cell(text, type="string", more=""):
        return f'<table:table-cell office:value-type="{type}" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        ['<table:table-cell table:number-columns-repeated="4"/>'],
        map(cell, TITLES),
        [
            cell("SP", more='table:number-rows-spanned="2"'),
            cell("00123", "float", 'office:value="123"'),
            cell("22:30", "time", 'office:time-value="-PT01H30M00S"'),
            cell("2,50", "float", 'office:value="2.5"'),
        ],
        [
            "<table:covered-table-cell/>",
            cell("00045", "float", 'office:value="45"'),
            cell("12:00", "time", 'office:time-value="PT36H00M00S"'),
            cell("#DIV/0!", more='office:string-value="" calcext:value-type="error"'),
        ],
    ]
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    table = table.replace("<table:table-row>", '<table:table-row table:number-rows-repeated="3">', 1)
    return zipped({
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="S">{table}</table:table></office:spreadsheet>',
    })  # fmt: skip


def html():
    return """<html><style>td {color: red}</style><table><tr><td colspan=4>Relatório de lojas</td></tr></table>
        <TABLE><TR><TH>uf<TH>loja<TH>saldo<TH>v
        <tr><td rowspan="2"><b>S</b>P&nbsp;</td><td>00123</td><td>-01:30:00</td><td>2.5</td></tr>
        <tr><td>00045</td><td>36:00:00</td><td>#DIV/0!</td></tr></TABLE>""".encode("cp1252")


def xml():
    def cell(text, type="String", more=""):
        return f'<Cell {more}><Data ss:Type="{type}">{text}</Data></Cell>'

    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    return f"""<?xml version="1.0"?><Workbook xmlns={space} xmlns:ss={space}><Styles>
        <Style ss:ID="c"><NumberFormat ss:Format="00000"/></Style>
        <Style ss:ID="t"><NumberFormat ss:Format="[h]:mm"/></Style>
        </Styles><Worksheet ss:Name="S"><Table><Row ss:Index="2">{"".join(map(cell, TITLES))}</Row>
        <Row>{cell("SP", more='ss:MergeDown="1"')}{cell(123, "Number", 'ss:StyleID="c"')}
        {cell(-0.0625, "Number", 'ss:StyleID="t"')}{cell(2.5, "Number")}</Row>
        <Row>{cell(45, "Number", 'ss:Index="2" ss:StyleID="c"')}
        {cell("1900-01-01T12:00:00.000", "DateTime", 'ss:StyleID="t"')}{cell("#DIV/0!", "Error")}</Row>
        </Table></Worksheet></Workbook>""".encode()


@pytest.mark.parametrize("saved", [xlsx, xlsx_with_two_times, xls, xlsb, ods, html, xml])
def test_every_format_keeps_what_its_cells_say(tmp_path, saved):
    (tmp_path / "a.xlsx").write_bytes(saved())
    result = read_book(tmp_path)
    assert result.rows == ROWS
    assert result.doubts == {"column-as-text"}
    assert read_book(tmp_path, NullValues=["#DIV/0!"]).table["V"].to_pylist() == [Decimal("2.5"), None]


@pytest.mark.parametrize("saved", [xlsx, xlsb, ods])
def test_calamine_alone_loses_these_cells(saved):
    """The reason for xlsx_scan.py."""
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(saved())).get_sheet_by_index(0)
    above, last = sheet.to_python()[-2:]
    assert (last[1], last[3]) == (45, "")
    assert above[2] in (time(22, 30), "-PT01H30M00S")
    assert saved is xlsx or not sheet.merged_cell_ranges


def test_a_merged_key_repeats_and_a_merged_amount_is_a_doubt(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet("S")
        sheet.write_row("A1", ["pedido", "dia", "produto", "frete"])
        sheet.write_column("C2", ["Sal", "Mel"])
        for cells, value in {"A2:A4": 7, "B2:B4": "25/04/2026", "D2:D4": 30}.items():
            sheet.merge_range(cells, value)
    result = read_book(tmp_path)
    assert result.rows == [(7, date(2026, 4, 25), "Sal", 30), (7, date(2026, 4, 25), "Mel", None)]
    assert result.doubts == {"merged-amount"}
    assert "30 is merged down to line 4 of a.xlsx (S)" in result.warnings["merged-amount"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"id\tnome\n1\tAna\n", "ExtractStaticCSV"),
        (b"<table><tr><td>id</td></tr><tr><td>1", "its last table does not end"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "has a password"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><Workbook>&b;</Workbook>', "DOCTYPE"),
    ],
)
def test_what_is_no_workbook_is_named(tmp_path, content, words):
    (tmp_path / "a.xlsx").write_bytes(content)
    assert words in failure(tmp_path)
