import re

import pytest

from comporta.formats import csv_file
from comporta.model.errors import DataError
from tests.formats.reading import read_csv

ROWS = [(1, "Promoção de pão"), (2, "São José"), (3, "Maceió")]
ACCENTS = "".join(f"{id};{name}\n" for id, name in ROWS)
HEADER = "id;nome\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp850", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("block", [len(HEADER) + 20_000 + len("1;Promo") + 1, 1 << 20])
def test_the_first_accent_may_come_late_and_at_the_end_of_a_block(tmp_path, monkeypatch, encoding, block):
    monkeypatch.setattr(csv_file, "BLOCK_BYTES", block)
    result = read_csv(tmp_path, (HEADER + "9;Caderno\n" * 2000 + ACCENTS).encode(encoding))
    assert result.rows == [(9, "Caderno")] * 2000 + ROWS
    assert f"encoding {encoding}," in "".join(result.lines)


@pytest.mark.parametrize(
    ("saved", "given"), [("utf-8-sig", "utf-8"), ("utf-16", "utf-16-le"), ("cp860", "cp860"), ("utf-8-sig", "cp1252")]
)
def test_a_given_encoding_is_used(tmp_path, saved, given):
    result = read_csv(tmp_path, (HEADER + ACCENTS).encode(saved), Encoding=given)
    assert (result.table.column_names, result.rows) == (["ID", "NOME"], ROWS)
    assert read_csv(tmp_path, HEADER + "1;é", Encoding="cp1252").rows == [(1, "Ã©")]


@pytest.mark.parametrize(
    ("data", "options", "line"),
    [
        ((HEADER + ACCENTS * 1000).encode() + ACCENTS.encode("cp1252"), {}, 3002),
        ((HEADER + ACCENTS).encode("cp1252"), {"Encoding": "utf-8"}, 2),
        (("\ufeff" + HEADER + ACCENTS).encode("utf-16-be")[:-1], {}, 4),
        ((HEADER + ACCENTS).encode()[:-2], {}, 4),
    ],
    ids=["mixed", "not as given", "cut utf-16", "cut utf-8"],
)
def test_a_byte_that_does_not_fit_is_named_by_its_line(tmp_path, data, options, line):
    with pytest.raises(DataError, match=rf"(?s)line {line} of a\.csv: the text is not utf.*set Encoding"):
        read_csv(tmp_path, data, **options)


@pytest.mark.parametrize("name", ["é", "JOSÉ", "CAFÉ", "Jundiaí", "SÃO", "1ª via, 3 m² a 25°C", "Müller – d’Água"])  # noqa: RUF001
def test_one_accent_of_windows_is_enough(tmp_path, name):
    assert read_csv(tmp_path, f"{HEADER}1;{name}".encode("cp1252")).rows == [(1, name)]


@pytest.mark.parametrize(
    "row",
    [*(f"1;{name}".encode("cp850") for name in ("José", "São Paulo", "Maceió")), "1;São João".encode() + b"\xc3"],
)
def test_accents_are_right_or_stop_the_run(tmp_path, row):
    try:
        [(_id, name)] = read_csv(tmp_path, HEADER.encode() + row + b"\n").rows
    except DataError as error:
        name = str(error)
    assert re.search(r"(?s)^(José|São Paulo|Maceió)$|line 2 of a\.csv.*set Encoding", name)
