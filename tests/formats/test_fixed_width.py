from datetime import date
from decimal import Decimal

import pytest
from pydantic import ValidationError

from comporta.model.errors import ComportaError
from tests.formats.reading import read

LAYOUT = {
    "Format": "fixed",
    "Columns": {"tipo": 1, "banco": "2-4", "nome": "5-12", "vence": "13-18", "valor": "19-25", "obs": "26-30"},
    "Types": {"vence": "date(ddMMyy)"},
    "ImpliedDecimals": {"valor": 2},
    "Match": {"tipo": 1},
}
LINES = ["0RETORNO".ljust(30), "1341João    0304260012345     ", "1237Ana     000000000005-ok   ", "9".ljust(30, "0")]
ROWS = [
    ("1", "341", "João", date(2026, 4, 3), Decimal("123.45"), None),
    ("1", "237", "Ana", None, Decimal("-0.05"), "ok"),
]


def read_fixed(folder, lines, encoding="cp1252", end="\r\n", **options):
    (folder / "a.ret").write_bytes(end.join(lines).encode(encoding))
    return read(folder, "ExtractFile", Path="a.ret", **{**LAYOUT, "Encoding": encoding, **options})


@pytest.mark.parametrize(
    ("lines", "how"),
    [
        (LINES, {}),
        ([*LINES, "", "\x1a"], {"end": "\n", "encoding": "utf-8"}),
        ([line.rstrip() for line in LINES], {"end": "\r"}),
        ([line.replace("João ", "João") for line in LINES], {"encoding": "utf-8"}),
        ([*(line.replace("João ", "João") for line in LINES[:3]), "9"], {"encoding": "utf-8"}),
        (["0RETORNO", LINES[1].replace("João ", "João"), LINES[2], "9"], {"encoding": "utf-8"}),
        (LINES, {"end": "", "LineLength": 30}),
        (LINES, {"Match": {}, "HeaderRow": 1, "FooterRows": 1}),
        (LINES, {"Match": {"banco": "341, 237"}}),
    ],
)
def test_a_bank_file_however_it_was_saved(tmp_path, lines, how):
    result = read_fixed(tmp_path, lines, **how)
    assert (result.rows, result.doubts) == (ROWS, set())


def test_match_counts_bytes_where_the_columns_do(tmp_path):
    lines = [line.replace("João ", "João") for line in LINES]
    assert read_fixed(tmp_path, lines, "utf-8", Match={"vence": "030426"}).rows == ROWS[:1]


@pytest.mark.parametrize(
    ("first", "city"), [("João 120Rio", "Rio"), ("João120Lapa", "Lapa")], ids=["characters", "bytes"]
)
def test_lines_that_are_even_in_bytes_are_cut_where_their_digits_line_up(tmp_path, first, city):
    options = {"Columns": {"n": "1-5", "v": "6-8", "c": "9-12"}, "Types": {}, "ImpliedDecimals": {}, "Match": {}}
    result = read_fixed(tmp_path, [first, "Ana  345Lapa"], "utf-8", **options)
    assert result.rows == [("João", "120", city), ("Ana", "345", "Lapa")]


def test_a_report_is_typed_and_loses_its_total(tmp_path):
    options = {"Columns": {"n": "1-3", "v": "4-12", "d": "14-23"}, "Types": {}, "ImpliedDecimals": {}, "Match": {}}
    lines = ["N   V        D", "--- -------- ----------", "  7 1.234,50 13/04/2026", "120     2,00 14/04/2026"]
    result = read_fixed(tmp_path, [*lines[:3], f"\f{lines[0]}", lines[3], "    1.236,50"], HeaderRow=1, **options)
    assert ("totals-row" in result.warnings, result.doubts) == (True, set())
    assert result.rows == [(7, Decimal("1234.5"), date(2026, 4, 13)), (120, 2, date(2026, 4, 14))]


@pytest.mark.parametrize(
    ("odd", "options", "doubted"),
    [
        ("1237Ana     00000000012", {}, True),
        ("1237Ana     00000000012", {"LineLength": 30}, True),
        ("1237Ana", {}, True),
        ("1237Ana    0000000000050     ", {}, True),
        ("1237Ana", {"LineLength": 30}, False),
        ("1237Ana     0000000000050texto longo", {}, True),
    ],
)
def test_lines_of_another_length_are_told_of(tmp_path, odd, options, doubted):
    result = read_fixed(tmp_path, [*LINES[:3], odd], **options)
    told = result.warnings["line-length"] if doubted else " ".join(result.lines)
    assert f"such as line 4, which has {len(odd)}" in told
    assert result.doubts == ({"line-length"} if doubted else set())


def test_a_total_whose_label_is_cut_by_a_column_is_a_doubt(tmp_path):
    options = {"Columns": {"n": "1-4", "nome": "5-9", "v": "10-13"}, "Types": {}, "ImpliedDecimals": {}, "Match": {}}
    result = read_fixed(tmp_path, ["0001Ana  1,50", "0002Total2,00", "TOTAL    3,50"], **options)
    assert ("line 3 of a.ret" in result.warnings["totals-row"], result.doubts) == (True, {"totals-row"})


def test_a_match_that_picks_nothing_is_a_doubt(tmp_path):
    assert read_fixed(tmp_path, LINES * 2, Match={"tipo": 7}).doubts == {"file-unmatched"}
    assert read_fixed(tmp_path, LINES, end="").doubts == {"file-unmatched"}
    no_movement = read_fixed(tmp_path, [LINES[0], LINES[-1]])
    assert (no_movement.rows, no_movement.doubts, list(no_movement.warnings)) == ([], set(), ["file-unmatched"])


def test_cents_are_never_guessed(tmp_path):
    with pytest.raises(ComportaError, match="VALOR is declared with a fraction"):
        read_fixed(tmp_path, LINES, ImpliedDecimals={}, Types={"valor": "decimal(12,2)"})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"Columns": {}}, "needs Columns"),
        ({"Columns": {"a": "0-3"}}, "from 1"),
        ({"Match": {"x": 1}}, "not in Columns"),
    ],
)
def test_wrong_options(tmp_path, options, words):
    with pytest.raises(ValidationError, match=words):
        read_fixed(tmp_path, LINES, **options)
