import json
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.formats import json_file, records
from comporta.formats.declared import declared_types
from comporta.formats.paths import File
from comporta.model.errors import DataError


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(tmp_path, monkeypatch, warnings):
    notes = SimpleNamespace(log=lambda _line: None, warn=lambda code, *_rest: warnings.append(code))
    # Small, so that values straddle blocks and fields appear in later chunks.
    monkeypatch.setattr(json_file, "_BLOCK", 10)
    monkeypatch.setattr(records, "_CHUNK_ROWS", 2)
    runtime = Runtime(ZoneInfo("America/Sao_Paulo"), tmp_path, Cancellation())

    def table(content, path=None, name="dados.json", **types):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        found = json_file.file_records(File(tmp_path / name, name), path, None, runtime)
        stream = records.table_of(found, declared_types(types), runtime, notes)
        return pa.Table.from_batches(stream.batches, stream.schema).to_pydict()

    return table


ROWS = [{"id": 123456789, "nome": 'Pão "x"\n', "ok": True}, {"id": 2, "nome": None, "ok": False}]
LINES = "\n".join(map(json.dumps, ROWS))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).replace("\n ", "\r\n "),
        json.dumps({"total": 2, "tags": ["a"], "dados": ROWS}),
        *(json.dumps(ROWS, ensure_ascii=False).encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        json.dumps(ROWS)[:-1] + ",\n]",
        json.dumps(ROWS)[1:-1],
        json.dumps([*ROWS, {}]),
        LINES + "\n{}",
        LINES,
        "\r\n" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
    ],
)
def test_savings_give_one_table(read, content):
    assert read(content) == {"id": [123456789, 2], "nome": ['Pão "x"\n', None], "ok": [True, False]}


def test_a_line_that_is_a_list_of_values_is_one_record(read):
    assert read('[1,"a"]\n[2,"b"]\n', name="a.jsonl") == {"VALUE": ['[1,"a"]', '[2,"b"]']}
    assert read('[{"a":1},{"a":2}]\n[]\n[{"a":3}]\n', name="a.jsonl") == {"a": [1, 2, 3]}


def test_types_are_decided_on_every_record_and_numbers_are_exact(read, warnings):
    found = read(
        '[{"a":1,"b":1,"c":1,"d":null},{"a":2,"b":2},{"a":0.1,"b":12345678901234567890,"c":"x","e":1.5e3},{"d":"007"}]'
    )
    assert found == {
        "a": [1, 2, Decimal("0.1"), None],
        "b": [1, 2, 12345678901234567890, None],
        "c": ["1", None, "x", None],
        "d": [None, None, None, "007"],
        "e": [None, None, 1500, None],
    }
    assert warnings == ["column-as-text"]


def test_objects_are_flattened_and_lists_are_json(read):
    text = '[{"cliente":null,"itens":[]},{"cliente":{"id":7,"end":{"uf":"SP"}},"itens":[{"v":0.10,"n":"é"},null]}]'
    assert read(text) == {
        "itens": ["[]", '[{"v":0.10,"n":"é"},null]'],
        "cliente_id": [None, 7],
        "cliente_end_uf": [None, "SP"],
    }
    assert read(text, CLIENTE="text")["cliente"] == [None, '{"id":7,"end":{"uf":"SP"}}']


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["2026-08-11", "", "0001-01-01"], [date(2026, 8, 11), None, date.min]),
        (
            ["2026-08-11", "2026-08-11T10:00:00.1230000"],
            [datetime(2026, 8, 11), datetime(2026, 8, 11, 10, 0, 0, 123000)],
        ),
        (["2026-08-11T10:00:00-03:00", "2026-08-11T13:00Z"], [datetime(2026, 8, 11, 13, tzinfo=UTC)] * 2),
        (["2026-08-11T10:00:00.1234567"], None),
        (["2026-08-11", "2026-08-12", "2026-02-30"], None),
        (["2026-08-11T10:00:00", "2026-08-11T10:00:00Z"], None),
        *(([text], None) for text in ("11/08/2026", "11.08.2026 10:00", "2026/08/11", "11 ago 2026", "Aug 11, 2026")),
        (["", ""], None),
    ],
)
def test_iso_texts_are_times_only_if_all_fit(read, warnings, texts, values):
    assert read(json.dumps(texts)) == {"VALUE": values or texts}
    assert warnings == (["column-as-text"] if any(texts) and not values else [])


def test_declared_types(read):
    text = '[{"a":1.234,"b":"1.234,50","c":"25/04/2026","d":1786406400,"e":2.0,"f":0.5,"g":12}]'
    types = {"A": "decimal", "B": "decimal", "C": "date", "D": "timestamptz(unix)", "E": "integer", "F": "double"}
    assert read(text, **types, G="text", H="date") == {
        "a": [Decimal("1.234")],
        "b": [Decimal("1234.5")],
        "c": [date(2026, 4, 25)],
        "d": [datetime(2026, 8, 11, tzinfo=UTC)],
        "e": [2],
        "f": [0.5],
        "g": ["12"],
        "H": [None],
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("r.itens-novos", {"id": [1, 2]}),
        ('r."itens-novos"[?id > `1`].{n: id}', {"n": [2]}),
        ("nada || `[]`", {}),
        ("@", {"r_itens-novos": ['[{"id":1},{"id":2}]']}),
    ],
)
def test_data_paths(read, path, expected):
    assert read('{"r": {"itens-novos": [{"id": 1}, {"id": 2}]}}', path) == expected


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "ends before its JSON does"),
        ('[{"a": 1}, {"a": 2}', {}, "ends before its JSON does"),
        ('{"a": 1}\n{"a": "abc', {}, "ends before its JSON does"),
        ('[{"a": 1},\n{"a": 2},\n{"a": 3,5}]', {}, "not JSON at line 3"),
        ('[{"a": 1}\n{"a": 2}]', {}, "not JSON at line 2"),
        ("<html>", {}, "not JSON at line 1: '<html>'"),
        ('{"a": Infinity}', {}, "Infinity is no JSON number"),
        ('[{"a": 1}, null]', {}, "a null in the place of record 2"),
        ('[{"a": 1},,]', {}, "not JSON at line 1"),
        ('{"a":\n1}'.encode("utf-16")[:-1], {}, "line 2 of dados.json: the text is not utf-16"),
        ('{"a": 1, "a": 2}', {}, "two values for the key a"),
        ('{"a": {"b": 1}, "A_B": 2}', {}, "a.b and A_B would be one column"),
        ('{"a": [], "b": []}', {}, "more than one list: a, b"),
        ('{"erro": "token"}', {"path": "dados"}, "no records at DataPath dados. Its keys are erro."),
        ('{"a": 1}', {"path": "a[?"}, "DataPath cannot be followed"),
        ('{"a": 1e99}', {}, "need more than 38 digits"),
        ('{"a": 1.5}', {"A": "integer"}, "holds 1.5"),
        ('{"a": 1.555}', {"A": "decimal(5,2)"}, "holds 1.555"),
        ('{"a": "\\ud83d"}', {}, "half of a Unicode character"),
        ('{"erro": "token", "detalhes": []}', {}, "looks like an error, by its field erro"),
        ('{"success": false, "errors": []}', {}, "looks like an error, by its field success"),
        ('{"d": [{"a": 1}, null]}', {"path": "d"}, "a null in the place of record 2"),
        ('{"a": "03/04/2026"}', {"A": "date"}, "day first or month first"),
        pytest.param('{"a":' * 100 + "1" + "}" * 100, {}, "more than 64 levels", id="deep"),
        pytest.param("[" * 100_000, {}, "more than 64 levels", id="deeper"),
        pytest.param(json.dumps({"por_id": dict.fromkeys(range(3000))}), {}, "more than 2,000 fields", id="wide"),
    ],
)
def test_bad_input_is_named(read, content, options, words):
    with pytest.raises(DataError) as error:
        read(content, **options)
    assert words in str(error.value)
