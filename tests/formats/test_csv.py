import csv
import gzip
import io
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import csv as arrow_csv

from comporta.formats import csv_file
from comporta.model.errors import ComportaError
from tests.formats.reading import read, read_csv
from tests.support.project import node

CLEAN = """id;item;valor;dia;cpf;pago
1;Pão de açúcar;1234,50;03/04/2026;01234567890;sim
2;"Café; moído";-7,00;25/04/2026;98765432100;não
3;"TV 32""
usada";;01/12/2026;11122233344;sim
"""
ROWS = [
    (1, "Pão de açúcar", Decimal("1234.5"), date(2026, 4, 3), "01234567890", True),
    (2, "Café; moído", -7, date(2026, 4, 25), "98765432100", False),
    (3, 'TV 32"\nusada', None, date(2026, 12, 1), "11122233344", True),
]
TYPES = {"ID": "long", "ITEM": "string", "VALOR": "decimal(38,2)", "DIA": "date", "CPF": "string", "PAGO": "boolean"}
CELLS = list(csv.reader(io.StringIO(CLEAN), delimiter=";"))


def saved(rows=CELLS, delimiter=";", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def spelled(*pairs):
    return [[dict(pairs).get(cell, cell) for cell in row] for row in CELLS]


SAVINGS = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    **{f"delimiter {each!r}": saved(delimiter=each) for each in ",\t|"},
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": saved(lineterminator="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "sep line": "sep=^\r\n" + saved(delimiter="^"),
    "title": "Vendas, abril de 2026\n\n" + CLEAN,
    "padded titles": "Vendas;;;;;\nPeríodo:;01/04/2026;a;30/04/2026;;\nLoja;Centro;;;;\n;;;;;\n" + CLEAN,
    "groups above the header": "Produto;;Venda;;Cliente;\n" + CLEAN,
    "empty rows": "\n \n" + CLEAN.replace("\n2;", "\n\n;;;;;\n;;\n \n2;") + ";;;;;\n" * 9000,
    "margins": saved([["", *row, "", ""] for row in CELLS]),
    "delimiter after each row": saved([CELLS[0], *([*row, ""] for row in CELLS[1:])]),
    "delimiter after the header": saved([[*CELLS[0], ""], *CELLS[1:]]),
    "delimiter after some rows": saved([*CELLS[:2], [*CELLS[2], ""], CELLS[3]]),
    "notes with delimiters": CLEAN + "Fonte: caixa; estoque; a; b; c; d; e\nNota: sem devoluções",
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "padded cells": saved([[f" {cell}\xa0" for cell in row] for row in CELLS]),
    "padded quotes": CLEAN.replace(';"', '; "').replace('";', '" ;'),
    "repeated header": saved([*CELLS[:2], CELLS[0], *CELLS[2:]]),
    "formula codes": CLEAN.replace("01234567890", '="01234567890"').replace("98765432100", '"=""98765432100"""'),
    "money": saved(spelled(("1234,50", "R$ 1.234,50"), ("-7,00", "-R$\xa07,00"))),
    "accounting": saved(spelled(("1234,50", "1 234,50"), ("-7,00", "(7,00)"))),
    "trailing minus": saved(spelled(("-7,00", "7,00-"))),
    "american": saved(
        spelled(
            *[("1234,50", "$1,234.50"), ("-7,00", "\u22127.00"), ("sim", "TRUE"), ("não", "FALSE"), ("", "NULL")],
            *[("03/04/2026", "4/3/2026"), ("25/04/2026", "4/25/2026"), ("01/12/2026", "12/1/2026")],
        ),
        ",",
    ),
    "other dates": saved(
        spelled(("03/04/2026", "2026-04-03"), ("25/04/2026", "25-abr-26"), ("01/12/2026", "1.12.2026"))
    ),
}


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file has many."""
    monkeypatch.setattr(csv_file, "BLOCK_BYTES", 1024)


def failure(folder, data, **options):
    with pytest.raises(ComportaError) as raised:
        read_csv(folder, data, **options)
    return str(raised.value)


@pytest.mark.parametrize("name", SAVINGS)
def test_every_saving_gives_the_same_table(tmp_path, name):
    result = read_csv(tmp_path, SAVINGS[name])
    assert (result.rows, result.types, result.warnings) == (ROWS, TYPES, {})


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["007", "12"], None),
        (["+5511999990000", "+5521988880000"], None),
        (["123.456.789-00", "12.345.678/0001-90"], None),
        (["01.01", "01.02"], None),
        (["S", "N"], None),
        (["NA", "N/A"], None),
        (["1E5", "12E3"], None),
        (["1.2.10", "10-11-12"], None),
        (["12345678901,5", "0012,25"], [Decimal("12345678901.5"), Decimal("12.25")]),
        (["1.234.567", "1.000", "-5"], [1234567, 1000, -5]),
        (["0.123", "1.234"], [Decimal("0.123"), Decimal("1.234")]),
        (["R$ 1.234", "R$ -", "N/A"], [1234, 0, None]),
        (["12,5%", "-100%"], [Decimal("0.125"), -1]),
        (["1,5E-05", "2"], [Decimal("0.000015"), 2]),
        (["0.30000000000000004", "1234.5"], [Decimal("0.30000000000000004"), Decimal("1234.5")]),
        (["25/04/2026 8:05", "26/04/2026"], [datetime(2026, 4, 25, 8, 5), datetime(2026, 4, 26)]),
        (["4/25/2026 1:05:09 PM"], [datetime(2026, 4, 25, 13, 5, 9)]),
        (["2026-04-25T08:00:00.5-03:00"], [datetime(2026, 4, 25, 11, 0, 0, 500000, tzinfo=UTC)]),
        (["3 de março de 2026", "Apr 5, 2026"], [date(2026, 3, 3), date(2026, 4, 5)]),
        (["VERDADEIRO", "Falso"], [True, False]),
    ],
)
def test_a_column_takes_the_type_of_its_values(tmp_path, texts, values):
    result = read_csv(tmp_path, saved([["n", "x"], *enumerate(texts)]))
    assert (result.table["X"].to_pylist(), result.warnings) == (values or texts, {})


def test_a_code_is_told_by_its_name(tmp_path):
    result = read_csv(tmp_path, "cep_entrega;recepcao;qtd_cpf\n89201000;89201000;3\n")
    assert result.rows == [("89201000", 89201000, 3)]


@pytest.mark.parametrize(
    ("text", "options", "row"),
    [
        ("a;b\n1.234;2,5", {}, (1234, Decimal("2.5"))),
        ("a,b\n1.234,2.5", {}, (Decimal("1.234"), Decimal("2.5"))),
        ("a;b\n1.234;2", {"Decimal": ","}, (1234, 2)),
        ("a;b\n03/04/2026;x", {}, (date(2026, 4, 3), "x")),
        ('a,b\n03/04/2026,"2,5"', {}, (date(2026, 4, 3), Decimal("2.5"))),
        ("a;b\n03/04/2026;04/25/2026", {}, (date(2026, 3, 4), date(2026, 4, 25))),
        ("a,b\n03/03/2026,x", {}, (date(2026, 3, 3), "x")),
        (
            "a;b\n03/04/2026;03/04/2026 10:00",
            {"DateFormat": "MM/dd/yyyy"},
            (date(2026, 3, 4), datetime(2026, 3, 4, 10)),
        ),
        ("a,b\n20260403,12345678", {"DateFormat": "yyyyMMdd"}, (date(2026, 4, 3), 12345678)),
        ("a;b\n007;1,5", {"Types": {"A": "integer", "b": "text"}}, (7, "1,5")),
        ("a;b\n-;1", {"NullValues": ["-"], "Types": {"A": "date"}}, (None, 1)),
        ("1;2,5", {"HeaderRow": 0}, (1, Decimal("2.5"))),
        ("x;y\n\na;01/01/2026\n1;2", {"HeaderRow": 3}, (1, 2)),
        ("a:b\n1:2", {"Delimiter": ":"}, (1, 2)),
        ("a;b\n1;2\nGerado em 01/01/2026\n\n", {"FooterRows": 1}, (1, 2)),
        ("a;b\nação;2".encode("cp850"), {"Encoding": "cp850"}, ("ação", 2)),
        ("valor\n1,5\n", {}, (Decimal("1.5"),)),
        ("produto;2025;2026\nx;1;2", {}, ("x", 1, 2)),
        (";nome\n0;Ana", {}, (0, "Ana")),
        ('a;b;c\nTV 32";"Zé" Bar;"o "bom" dia; ou não"', {}, ('TV 32"', '"Zé" Bar', 'o "bom" dia; ou não')),
    ],
)
def test_conventions_and_options_settle_a_row(tmp_path, text, options, row):
    result = read_csv(tmp_path, text, **options)
    assert (result.rows, result.warnings) == ([row], {})


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("id;nome\n1;Loja\n2;Bar;Sul\n", {}, ["line 3 of a.csv", "3, not 2"]),
        ("id;nome\n2;Bar;Sul\n3;Bar;Norte\n", {}, ["line 2 of a.csv"]),
        ("id;nome;\n1;Loja;\n2;Bar;Sul\n", {}, ["line 3 of a.csv", '"Sul"']),
        ("id;nome;obs\n1;Loja;\n2;Bar;Sul;\n", {}, ["line 3 of a.csv"]),
        ('t\n\nid;nome\n1;"a\nb"\n\n2\n', {}, ["line 7 of a.csv", "cut short"]),
        ("id;nome;valor\n1;Loja;10,50\n2;Bar", {}, ["line 3 of a.csv", "cut short"]),
        ("id;nome;valor\n1;Loja;10,50\n2;20,50\n3;Bar;1,00\n", {}, ["line 3 of a.csv", "2, not 3"]),
        ("nome;rua;uf\nAna;A;SP\nBia;Rua B\nCentro;RJ\n", {}, ["line 3 of a.csv", "2, not 3"]),
        ("id;nome;v\n1;a;2\n2;Rua B\nCentro;2026-10-25\n", {}, ["line 4 of a.csv"]),
        ('id;"nome\n1;a\n2;b\n', {}, ["line 1 of a.csv", "quote"]),
        ('id;nome\n1;a\n2;"Bar\n3;c\n', {}, ["line 3 of a.csv", "quote"]),
        ('id;nome\n1;"Bar\n2;"Loja"\n', {}, ["line 2 of a.csv", "quote"]),
        ("a;b\n1;x\n1.234;y", {}, ["column A", '"1.234" at line 3', "Decimal"]),
        ("a;b;c\n1.234;1,5;2.5", {}, ["column A", "Decimal"]),
        ("a;b\n1,200;1,5\n3;2", {}, ["column A", "Decimal"]),
        ("id,dia\n1,03/04/2026", {}, ["column DIA", "DateFormat"]),
        ("dia;v\n03/04/2026;2.5", {}, ["column DIA", "DateFormat"]),
        ("1;2,5\n2;3,5", {}, ["line 1", "HeaderRow"]),
        ("nome\nSilva, Ana\nSouza, Bia", {}, ["line 1", "HeaderRow"]),
        ("Clientes\n\nnome\nAna", {}, ["line 1", "HeaderRow"]),
        ("a;b\n1;2", {"HeaderRow": 5}, ["line 5"]),
        ("valor;b\n1;2", {"Types": {"valro": "text"}}, ["Did you mean VALOR?"]),
        ("a;b\n;\n1;2\n1,5;2", {"Types": {"a": "integer"}}, ['"1,5" at line 4', "integer"]),
        ("a;b\n1;2", {"FileColumn": "b"}, ["FileColumn"]),
        (b"a;b\n1;2\n\0\0\0", {}, ["line 3", "zero byte"]),
        (b"PAR1\x15....", {}, ["ExtractFile"]),
        ('[{"id":1,"nome":"Ana"}]', {}, ["a.csv holds JSON", "ExtractFile"]),
        ('{"id":1,"nome":"Ana"}\n{"id":2,"nome":"Bia"}\n', {}, ["a.csv holds JSON"]),
        ("\n<!DOCTYPE html>\n<title>Login</title>\n", {}, ["a.csv holds HTML"]),
        ('<?xml version="1.0"?>\n<Workbook/>\n', {}, ["a.csv holds XML"]),
        ("", {}, ["a.csv is empty"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_broken_or_ambiguous_is_named(tmp_path, text, options, words):
    message = failure(tmp_path, text, **options)
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(
    ("usual", "stray"),
    [
        *[("1,5", stray) for stray in ("-", "2.5", "#N/D", "10%", "1" * 40)],
        ("25/04/2026", "31/04/2026"),
        ("R$ 1,50", "US$ 2,00"),
        ("7", "1,23457E+13"),
        ("2026-04-25 10:00", "2026-04-25 10:00Z"),
    ],
)
def test_a_stray_value_is_warned_of(tmp_path, usual, stray):
    text = f"n;x\n1;{usual}\n\n2;{stray}\n3;{usual}\n"
    result = read_csv(tmp_path, text)
    assert result.table["X"].to_pylist() == [usual, stray, usual]
    assert f'X is text because of "{stray}" at line 4 of a.csv' in result.warnings["column-as-text"]
    assert result.doubts == {"column-as-text"}
    assert read_csv(tmp_path, text, Types={"x": "text"}).warnings == {}


@pytest.mark.parametrize(
    "text", ["numero\n12\n7\nS/N", "x\n12\n7\n45A", "cod_item\n1\n2\nAVULSO", "x\nsim\nnão\ntalvez"]
)
def test_labels_are_right_as_text(tmp_path, text):
    result = read_csv(tmp_path, text)
    assert (list(result.warnings), result.doubts) == (["column-as-text"], set())


def test_a_column_that_had_a_type_does_not_turn_into_text(offline):
    def load(text, code=0, **options):
        (offline.root / "a.csv").write_text(text)
        offline.ready([node("file", "ExtractStaticCSV", Path="a.csv", **options)])
        return offline.run(code=code)

    load("id;v\n1;10,50\n")
    for _again in range(2):
        assert "V was decimal(38,2)" in load("id;v\n1;a definir\n", code=9)["message"]
    assert load("id;v\n1;a definir\n", Types={"v": "text"})["rowsIn"] == 1


def test_zero_dates_become_null(tmp_path):
    result = read_csv(tmp_path, "n;x\n1;00/00/0000\n2;25/04/2026\n")
    assert result.rows == [(1, None), (2, date(2026, 4, 25))]
    assert '1, such as "00/00/0000" at line 2' in result.warnings["values-nulled"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Nome:;Cidade:\nAna;SP\nBia;RJ", ("Ana", "SP")),
        (";nome;cidade\n\nA;Ana;SP\n\nB;Bia;RJ", ("A", "Ana", "SP")),
        ("Casos\nregiao;casos\nNorte;30\nTotal;30\nFonte: rede\nNotas:\nParciais.\nA rever.", ("Norte", 30)),
        ("cod;nome\n1.01.0001;a\n2.01.0015;b", ("1.01.0001", "a")),
        ("conta;valor\n1.10;2\n1.1;3", ("1.10", 2)),
    ],
)
def test_odd_headers_and_dotted_codes_lose_nothing(tmp_path, text, first):
    assert read_csv(tmp_path, text).rows[0] == first


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (",cidade\nana,SP\nbia,RJ", "HeaderRow"),
        ("email\na@x.com;b@x.com\nc@x.com;d@x.com\ne@x.com;f@y.com", "HeaderRow"),
        ("categoria\nGeral\nCasa|Cozinha\nCasa|Banho\nModa|Praia", "HeaderRow"),
        ("endereco\nRua A, Centro\nRua B, 20\nRua C, 30", "HeaderRow"),
        ("id;qtd;lat\n1;1.234;-23.55052\n2;15;-22.90685", "Decimal"),
    ],
)
def test_what_could_lose_a_row_or_a_thousand_asks(tmp_path, text, option):
    assert option in failure(tmp_path, text)


@pytest.mark.usefixtures("small_blocks")
def test_the_last_line_decides_too(tmp_path):
    body = "n;code;day;name\n" + '1.000;1;03/04/2026;"a\r\nb"\r\n' * 1000
    result = read_csv(tmp_path, (body + "2,5;01;04/25/2026;ação").encode("cp1252"))
    assert result.rows == [(1000, "1", date(2026, 3, 4), "a\nb")] * 1000 + [
        (Decimal("2.5"), "01", date(2026, 4, 25), "ação")
    ]
    assert "line 2002 of" in failure(tmp_path, body + "1;2;3;4;5\n" + body)
    assert "line 2002 of" in failure(tmp_path, body + '1;2;3;"4\n' + "1;2;3;4\n" * 1000)
    assert "line 2002 of" in read_csv(tmp_path, body + "x;1;04/25/2026;a\n" + body).warnings["column-as-text"]


ODD_QUOTES = {
    r'1,"Tubo 3/4\"","C:\novo"': ['Tubo 3/4"', r"C:\novo"],
    r'1,"diz \"oi\", e sai","C:\novo\"': ['diz "oi", e sai', "C:\\novo\\"],
    '1,"Zé" Bar,"o "bom" dia, ou não"': ['"Zé" Bar', 'o "bom" dia, ou não'],
}


@pytest.mark.parametrize("line", ODD_QUOTES)
def test_the_libraries_alone_lose_values(tmp_path, line):
    """Why csv_quotes.py exists: with or without an escape character, no library gives these cells."""
    text, cells = f"id,a,b\n{line}\n", ["1", *ODD_QUOTES[line]]
    assert read_csv(tmp_path, text, Types={"id": "text"}).rows == [tuple(cells)]
    for escape in (None, "\\"):
        assert next(csv.reader([line], escapechar=escape)) != cells
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(tmp_path / "a.csv", None, arrow_csv.ParseOptions(escape_char=escape or False))
            assert [str(cell) for cell in table.to_pylist()[0].values()] != cells
        with suppress(duckdb.Error), duckdb.connect() as database:
            options = {"auto_detect": False, "header": True, "columns": dict.fromkeys("xyz", "text")}
            found = database.read_csv(str(tmp_path / "a.csv"), escapechar=escape or '"', **options)
            assert found.fetchall() != [tuple(cells)]


def test_a_quote_that_is_not_closed_merges_no_rows(tmp_path):
    text = 'id,nome\n1,"Bar\n2,"Loja"\n'
    assert "line 2 of a.csv" in failure(tmp_path, text)
    assert len(arrow_csv.read_csv(tmp_path / "a.csv")) == len(list(csv.DictReader(io.StringIO(text)))) == 1


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("dia;v;\n1;18,5;\n2;\n3;7;\n", [(1, Decimal("18.5")), (2, None), (3, 7)]),
        ("dia;v\n1;18,5;\n2;\n3;7;\n", [(1, Decimal("18.5")), (2, None), (3, 7)]),
        (
            "id;nome;obs;uf\n1;Ana;x;SP\n2;Bia\n3;Eva;\n",
            [(1, "Ana", "x", "SP"), (2, "Bia", None, None), (3, "Eva", None, None)],
        ),
        ("nome;uf;obs\nAna;SP\nBia;RJ;x\n", [("Ana", "SP", None), ("Bia", "RJ", "x")]),
    ],
)
def test_a_row_may_lack_its_last_delimiters(tmp_path, text, rows):
    result = read_csv(tmp_path, text)
    assert (result.rows, result.warnings) == (rows, {})


TEXTS = st.text('ab;,"\né😀 ', max_size=12).map(lambda text: f"x{text}y")
RECORDS = st.tuples(
    st.integers(-(10**9), 10**9),
    TEXTS,
    st.decimals(-(10**20), 10**20, places=2),
    st.integers(0, 3 * 10**11).map(lambda seconds: datetime(1, 1, 1) + timedelta(seconds=seconds)),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(RECORDS, min_size=1, max_size=30),
    st.sampled_from(";,\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.booleans(),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, records, delimiter, end, encoding, padded):
    def cells(id, text, amount, moment):
        money = f"{amount:,}".translate(str.maketrans(",.", ".,"))
        return id, text, money, f"{moment:%d/%m}/{moment.year:04} {moment:%H:%M:%S}"

    rows = [list("abcd"), *(cells(*record) for record in records * 5)]
    text = saved(rows, delimiter, lineterminator="\n").replace("\n", end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_file, "BLOCK_BYTES", 1024)
        data = (text.replace(f'{delimiter}"x', f'{delimiter} "x') if padded else text).encode(encoding)
        assert read_csv(tmp_path_factory.mktemp("csv"), data).rows == records * 5


PIECES = [
    *';;;,\t\n\n\n\r""  -=%(é\ufeff',
    "a",
    "b",
    "1",
    "0",
    "1.234",
    "2,5",
    "R$",
    "25/04/2026",
    " 10:00",
    "Total",
    "e+9",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(["", "a;b\n", "a\n"]), st.lists(st.sampled_from(PIECES), max_size=16), st.sampled_from([None, 0, 1])
)
def test_any_text_loads_or_is_refused_in_words(tmp_path_factory, header, pieces, header_row):
    with suppress(ComportaError):
        read_csv(tmp_path_factory.mktemp("csv"), header + "".join(pieces), HeaderRow=header_row)


def test_files_unite_by_name_and_are_typed_together(tmp_path):
    (tmp_path / "in [1]" / "b").mkdir(parents=True)
    files = {
        "b/1.csv": "Valor,ID,novo\n2.5,2,x\n",
        "a.csv": "id;valor\n1;1.234\n",
        "c.csv": "id;valor\n",
        "~$a.csv": "?",
    }
    for name, text in files.items():
        (tmp_path / "in [1]" / name).write_text(text)
    result = read(tmp_path, "ExtractStaticCSV", Path="in [1]/**/*.csv", FileColumn="file")
    assert result.rows == [(1, Decimal("1.234"), None, "a.csv"), (2, Decimal("2.5"), "x", "b/1.csv")]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("more", ["3;4\n", "3"])
def test_a_file_that_changes_meanwhile_fails(tmp_path, monkeypatch, more):
    parsed, waiting = csv_file.parsed_block, [more]

    def parsed_while_another_writes(*arguments):
        with (tmp_path / "a.csv").open("a") as file:
            file.write(waiting.pop() if arguments[1].start == 2 else "")
        return parsed(*arguments)

    monkeypatch.setattr(csv_file, "parsed_block", parsed_while_another_writes)
    assert "a.csv changed while it was being read" in failure(tmp_path, "a;b\n" + "1;2\n" * 5000)
