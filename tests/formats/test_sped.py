from datetime import date
from decimal import Decimal

import pytest

from comporta.model.errors import ComportaError
from tests.formats.reading import read

RECORDS = [
    "|0000|020|0|01082026|31082026|Armazém Inventado|01234567000100||SP|",
    "|0150|1|Padaria|",
    "|0150|2|Mercado|",
    "|0200|7|Farinha|||KG|00|19012010|",
    "|C100|1|0|1|55|00|1|101||03082026||1079|",
    "|C170|1|10||2|UN|1037|",
    "|C170|2|31|Açúcar|10,500|KG|42|",
    "|C190|000|5102|18|1079|",
    "|C100|1|0||55|02|1|102|||||",
    "|C100|1|0|2|55|00|1|103||04082026||4,5|",
    "|C170|1|31||1|KG|4,5|",
    "|C600|03082026|12|1,25|",
    "|9900|9999|1|",
]
BOOK = "\r\n".join([*RECORDS, f"|9999|{len(RECORDS) + 1}|", ""])
CONTRIBUTIONS = (
    "|0000|006|0|||01082026|31082026|Armazém Inventado|01234567000100|\n|C010|01234567000100|2|\n"
    "|C190|55|01082026|31082026|0007|||12|\n|C191|1|50|\n|9999|5|\n"
)


def read_sped(folder, text=BOOK, after=b"", **options):
    (folder / "efd.txt").write_bytes(text.encode("latin-1") + after)
    return read(folder, "ExtractFile", Path="efd.txt", **{"Format": "sped", "Record": "C170", **options})


def test_items_come_with_the_fields_of_their_parents(tmp_path):
    names = {"qtd": 5, "nota": "C100/8", "dia": "c100/10", "total": "C100/12", "cnpj": "0000/7", "de": "0000/4"}
    result = read_sped(tmp_path, after=b"SBRCAAEPDR0\x82\x00\x81\xff\n|x", Columns=names)
    assert " ".join(result.types) == "C170_02 C170_03 C170_04 QTD C170_06 C170_07 NOTA DIA TOTAL DE CNPJ"
    company = (date(2026, 8, 1), "01234567000100")
    assert result.rows == [
        ("1", "10", None, 2, "UN", 1037, "101", date(2026, 8, 3), 1079, *company),
        ("2", "31", "Açúcar", Decimal("10.5"), "KG", 42, "101", date(2026, 8, 3), 1079, *company),
        ("1", "31", None, 1, "KG", Decimal("4.5"), "103", date(2026, 8, 4), Decimal("4.5"), *company),
    ]


def test_types_follow_from_place_name_and_values(tmp_path):
    assert read_sped(tmp_path, Record=200).rows[0][-1] == "19012010"
    assert read_sped(tmp_path, Record="C600").rows == [(date(2026, 8, 3), "12", Decimal("1.25"))]
    named = read_sped(tmp_path, Record="C600", Columns={"VL_DOC": 3}, Parents=[0], FileColumn="f")
    assert (named.types["VL_DOC"], named.rows[0][-2:]) == ("decimal(38,0)", ("SP", "efd.txt"))


def test_a_record_has_the_fields_and_parents_that_its_book_gives_it(tmp_path):
    assert read_sped(tmp_path, Record="C190", Columns={"n": "C100/8"}).rows == [("000", "5102", 18, 1079, "101")]
    names = {"de": "C190/3", "item": "C190/5", "total": "C190/8", "filial": "C010/2"}
    result = read_sped(tmp_path, CONTRIBUTIONS, Record="C191", Columns=names)
    assert result.rows == [("1", "50", date(2026, 8, 1), "0007", 12, "01234567000100")]


@pytest.mark.parametrize(
    ("old", "new", "doubts"), [("|020|0|", "|020|1|", {"document-twice"}), ("082026", "072026", set())]
)
def test_a_book_beside_its_correction_is_a_doubt(tmp_path, old, new, doubts):
    assert read_sped(tmp_path, BOOK + BOOK.replace(old, new)).doubts == doubts


def test_a_book_without_the_record_has_no_rows(tmp_path):
    result = read_sped(tmp_path, Record="D100", Columns={"DT_DOC": 11}, Types={"D100_15": "decimal(12,2)"})
    assert (result.rows, result.types) == ([], {"D100_15": "decimal(12,2)", "DT_DOC": "date"})
    assert "has no D100 record" in result.warnings["file-unmatched"]


def test_books_one_after_another_and_a_document_inside(tmp_path):
    accounts = "|0000|LECD|\n|I200|1|03082026|5|N|\n|I250|1.10||5|D|\n|J800|010|{\\rtf\nlinha}|J800FIM|\n|9999|5|\n"
    result = read_sped(tmp_path, accounts * 2, Record="I250", Columns={"dia": "I200/3"})
    assert result.rows == [("1.10", None, 5, "D", date(2026, 8, 3))] * 2


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (BOOK[: BOOK.index("|C600")], {}, "ends before its 9999"),
        (BOOK + BOOK[: BOOK.index("|C600")], {}, "ends before its 9999"),
        ("", {}, "efd.txt is empty"),
        (BOOK.replace("|C170|1|10||2|UN|1037|\r\n", ""), {}, "has 13 lines, and its 9999 record says 14"),
        (BOOK.replace("Açúcar", "A|B"), {}, "line 7 of efd.txt does not have the fields"),
        ("a;b\n", {}, "line 1 of efd.txt is not a SPED record"),
        (BOOK, {"Parents": ["0150"]}, "0150 is no parent of the C170"),
        (BOOK, {"Record": "C600", "Parents": ["C100"]}, "C100 is no parent of the C600"),
        (BOOK, {"Record": "C190", "Columns": {"item": "C170/3"}}, "C170 is no parent of the C190"),
        (BOOK + CONTRIBUTIONS, {"Record": "C190"}, "EFD ICMS/IPI, and efd.txt of EFD Contribuições"),
        (BOOK, {"Columns": {"x": 9}}, "X is the field 9 of C170, which has fewer"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_refusals(tmp_path, text, options, words):
    with pytest.raises(ComportaError, match=words):
        read_sped(tmp_path, text, **options)
