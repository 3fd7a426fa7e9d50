from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from comporta.model.errors import ComportaError
from tests.formats.reading import read
from tests.support.project import node, warned


def logged(project, record):
    return str(project("flow", "logs", "flow:1", "--job", record["jobId"])["lines"])


def test_a_brazilian_file_loads_and_the_log_says_how(offline):
    file = offline.root / "itens.csv"
    file.write_bytes("Itens\r\n\r\nitem;valor;dia\r\nPão;R$ 1.234,50;03/04/2026\r\n".encode("cp1252"))
    offline.ready([node("csv", "ExtractStaticCSV", Path="*.csv")])
    record = offline.run()
    assert record["status"] == "succeeded"
    loaded = [("Pão", Decimal("1234.5"), date(2026, 4, 3))]
    assert offline.rows("ITEM", "VALOR", "DIA") == loaded
    log = logged(offline, record)
    assert 'itens.csv: encoding cp1252, delimiter ";", header on line 3.' in log
    assert "VALOR decimal(38,2) (decimal comma), DIA date (day first)" in log

    file.write_text("item;valor;dia\na;1,5;03/04/2026\nb;2,5;04/04/2026;x;y\n")
    assert "node csv: the fields at line 3 of itens.csv" in offline.run(code=9)["message"]
    file.unlink()
    assert "no file matches" in offline.run(code=9)["message"]
    assert offline.rows("ITEM", "VALOR", "DIA") == loaded


def test_a_file_without_rows_keeps_the_types_of_the_last_run(offline):
    file = offline.root / "a.csv"
    file.write_text("id;valor\n1;2,5\n")
    offline.ready([node("csv", "ExtractStaticCSV", Path=str(file))])
    offline.run()
    file.write_text("id;valor")
    assert list(warned(offline.run())) == ["emptied"]
    assert offline.types() == {"ID": "long", "VALOR": "decimal(38,1)"}


def test_a_variable_stays_in_its_field_of_content(offline):
    offline.ready([node("csv", "ExtractStaticCSV", Content='a;b;c\n{X};"<{X}>";{FlowId}\n{MORE:raw}\n')])
    offline.run(None, "--var", 'X=p;"q"\nr', "--var", "MORE=y;z;2")
    assert offline.rows("A", "B", "C") == [('p;"q"\nr', '<p;"q"\nr>', 1), ("y", "z", 2)]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({}, "incomplete", "Path is missing"),
        ({"Path": "ftp://h/a"}, "incomplete", "cannot be read from ftp://"),
        ({"Path": "sftp://h/a"}, "incomplete", "needs a Credential"),
        ({"Path": "s3://b/a", "Credential": "erp"}, "incomplete", "needs one of type s3"),
        ({"Path": "{FlowId}", "Credential": "none"}, "incomplete", "no credential has the key"),
        ({"Path": "a", "Content": "b"}, "schema", "not both"),
        ({"Path": "a", "DateFormat": "dd/mm/yyyy"}, "schema", "mm is minutes"),
        ({"Path": "a", "Types": {"A": "date(YYYY-MM)"}}, "schema", "a year and a month"),
        ({"Path": "a", "Encoding": "hex"}, "schema", "must be an encoding"),
        ({"Path": "a", "Delimiter": "||"}, "schema", "one ASCII character"),
    ],
)
def test_lint_finds_wrong_options(offline, options, code, words):
    offline.table()
    offline.flow([node("csv", "ExtractStaticCSV", **options)])
    [issue] = offline.issues(code=8 if code == "schema" else 0)
    assert issue["code"] == code
    assert words in issue["message"]


def test_parquet_files_unite_with_exact_types(offline):
    instant = datetime(2026, 4, 3, 10, tzinfo=UTC)
    one = {
        "id": pa.array([1], pa.int16()),
        "v": [Decimal("1.25")],
        "at": [instant],
        "tags": [[1, 2]],
        "day": ["2026-04-03"],
    }
    pq.write_table(pa.table(one), offline.root / "1.parquet")
    pq.write_table(pa.table({"V": [7], "ID": [2**40], "day": [date(2026, 4, 4)]}), offline.root / "2.parquet")
    nodes = [node("file", "ExtractFile", Path="*.parquet", FileColumn="FILE", Types={"Day": "date"})]
    offline.ready(nodes, accept_warnings=["columns-differ"])
    offline.run()
    assert offline.rows("ID", "V", "AT", "DAY", "FILE") == [
        (1, Decimal("1.25"), instant, date(2026, 4, 3), "1.parquet"),
        (2**40, 7, None, date(2026, 4, 4), "2.parquet"),
    ]
    assert offline.rows("ID", "TAGS")[0][1].replace(" ", "") == "[1,2]"

    pq.write_table(pa.table({"id": ["x"]}), offline.root / "3.parquet")
    assert "the column ID is string in 3.parquet" in offline.run(code=9)["message"]
    (offline.root / "3.parquet").write_bytes((offline.root / "1.parquet").read_bytes()[:-9])
    assert "3.parquet cannot be read" in offline.run(code=9)["message"]


def test_json_files_unite(tmp_path):
    (tmp_path / "1.json").write_text('{"data": [{"id": 1, "v": 1.234}]}')
    (tmp_path / "2.json").write_text('{"data": [{"id": 2}]}')
    result = read(tmp_path, "ExtractFile", Path="*.json", DataPath="data", FileColumn="F", Types={"v": "decimal(9,3)"})
    assert result.rows == [(1, Decimal("1.234"), "1.json"), (2, None, "2.json")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"Path": "a.csv"}, "ExtractStaticCSV"),
        ({"Path": "b.*"}, "not of one format"),
        ({"Path": "b.json", "Sheet": "S"}, "Sheet does not apply"),
        ({"Path": "~$b.xlsx"}, "no file matches"),
    ],
)
def test_a_path_or_option_of_another_format_is_refused(tmp_path, options, words):
    for name in ("a.csv", "b.json", "b.xlsx"):
        (tmp_path / name).write_text("[]")
    with pytest.raises(ComportaError, match=words):
        read(tmp_path, "ExtractFile", **options)
