import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comporta.model.dotnet import format_date
from comporta.model.errors import DataError
from comporta.model.redaction import Redactor
from comporta.model.values import decode, encode
from comporta.model.variables import EmptyCursor, EndOfDay, Rendering, in_text
from comporta.model.web_landings import Scope


def test_date_formats_agree_with_dotnet():
    lines = (Path(__file__).parents[1] / "data/dotnet-formats.tsv").read_text(encoding="utf-8").splitlines()[1:]
    assert len(lines) > 400
    for value, pattern, expected in (line.split("\t") for line in lines):
        try:
            found = format_date(datetime.fromisoformat(value), pattern)
        except ValueError:
            found = "ERROR"
        assert found == expected, (value, pattern)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("{X}", date(2026, 8, 11), "2026-08-11"),
        ("{X}", datetime(2026, 8, 11), "2026-08-11"),
        ("{X}", datetime(2026, 8, 11, 9, 30, 0, 120), "2026-08-11 09:30:00.000120"),
        ("{X}", datetime(2026, 8, 11, tzinfo=ZoneInfo("America/Sao_Paulo")), "2026-08-11 00:00:00-03:00"),
        ("{X}", EndOfDay(date(2026, 10, 31)), "2026-10-31"),
        ("{X:HH:mm:ss.fff}", EndOfDay(date(2026, 10, 31)), "23:59:59.999"),
        ("{X:unix} {X:unixms}", date(2026, 8, 11), "1786406400 1786406400000"),
        ("{X:unix}", datetime(1969, 12, 31, 23, 59, 59, 500000, UTC), "-1"),
        ("{X:dd/MM/yyyy}", "2020-01-02", "02/01/2020"),
        ("{X}", Decimal("1E-30"), "0." + "0" * 29 + "1"),
        ("{X}", 1e22, "10000000000000000000000"),
        ("{X}", True, "true"),
        ("[{X}]", None, "[]"),
        ("{X}", EmptyCursor(), "1901-01-01"),
        ("{X}", EmptyCursor(numeric=True), "0"),
        ("{X}", "{X}", "{X}"),
        ("${X}", "a", "$a"),
    ],
)
def test_how_a_value_prints(text, value, expected):
    assert in_text(text, Rendering({"X": value})) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{LastDataPoint:yyyy-MM-ddTHH:mm:ssZ}", "2018-02-18T01:30:00Z"),
        ("{LastDataPoint:yyyy-MM-dd'T'HH:mm:ss.fff'Z'}", "2018-02-18T01:30:00.250Z"),
        ("{LastDataPoint:u} {LastDataPoint:HHmm\\Z}", "2018-02-18 01:30:00Z 0130Z"),
        ("{StartDate:yyyy-MM-ddTHH:mm:ssZ} {StartDate:HH:mm}", "2018-02-17T02:00:00Z 00:00"),
        ("{EndDate:yyyy-MM-ddTHH:mm:ss.ffffffZ}", "2018-02-18T02:59:59.999999Z"),
        ("{LastDataPoint:yyyy-MM-ddTHH:mm:ss+01:00}", "2018-02-18T02:30:00+01:00"),
        ("{Zoneless:yyyy-MM-ddTHH:mm:ssZ}", "2018-02-17T23:30:00Z"),
    ],
)
def test_a_format_that_ends_in_z_prints_utc(text, expected):
    """On a day whose last hour came twice."""
    zone, day = ZoneInfo("America/Sao_Paulo"), date(2018, 2, 17)
    values = {
        "LastDataPoint": datetime(2018, 2, 17, 23, 30, 0, 250000, zone),
        "Zoneless": datetime(2018, 2, 17, 23, 30),
    }
    values |= {"StartDate": day, "EndDate": EndOfDay(day)}
    zones = dict.fromkeys(("StartDate", "EndDate"), zone)
    assert in_text(text, Rendering(values, zones)) == expected
    assert "".join(mark.text + " " for mark in Scope(values, zones=zones).marks(text)).strip() == expected


def test_a_zoned_cursor_is_in_the_zone_that_is_written_after_it():
    values = {"LastDataPoint": datetime(2026, 10, 5, 11, tzinfo=ZoneInfo("Europe/Lisbon"))}
    text = "{LastDataPoint:s}Z {LastDataPoint:HH:mm}-03:00 {LastDataPoint:HH:mm} Zona"
    assert in_text(text, Rendering(values)) == Scope(values).fill(text) == "2026-10-05T10:00:00Z 07:00-03:00 11:00 Zona"
    values = {"LastDataPoint": datetime(2026, 10, 4, 22, tzinfo=ZoneInfo("America/Sao_Paulo"))}
    for text, expected in {
        "{@:s}.000Z": "2026-10-05T01:00:00.000Z",
        "{@:yyyy-MM-dd}T{@:HH}:{@:mm}:00Z": "2026-10-05T01:00:00Z",
        "{@:HH:mm}+00, {@:HH:mm} -0400, {@:HH:mm} GMT-03:00": "01:00+00, 21:00 -0400, 22:00 GMT-03:00",
        "{@:yyyy-MM}-01": "2026-10-01",
    }.items():
        assert in_text(text.replace("@", "LastDataPoint"), Rendering(values)) == expected


def test_only_names_count_as_unknown():
    rendering = Rendering({"X": 1})
    text = """{Y} {Y:yyyy} {x} {"a": 1} {1,2} {} {a: 1} {a:1} {id:id} \\p{L}"""
    assert in_text(text, rendering) == text
    assert rendering.unknown == ["Y", "Y", "x"]


@pytest.mark.parametrize(("text", "value"), [("{X:yyyy}", "soon"), ("{X:yyyy}", 7), ("{X:'yyyy}", date(2026, 1, 1))])
def test_a_format_that_cannot_apply_names_the_variable(text, value):
    with pytest.raises(DataError, match="variable X"):
        in_text(text, Rendering({"X": value}))


SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.dates() | st.datetimes()
KEYS = st.sampled_from(["a", "$date", "$map", "$decimal"])


@settings(derandomize=True, database=None)
@given(
    st.recursive(SCALARS | st.decimals(allow_nan=False), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))
)
def test_any_body_survives_json(value):
    assert decode(json.loads(json.dumps(encode(value)))) == value


def test_a_formatted_cursor_steps_out_of_an_hour_that_happens_twice():
    cursor = datetime(2025, 11, 2, 1, 10, tzinfo=ZoneInfo("America/New_York"))
    assert in_text("{LastDataPoint:HH:mm}", Rendering({"LastDataPoint": cursor})) == "00:10"
    assert in_text("{LastDataPoint:HH:mm}", Rendering({"LastDataPoint": cursor.replace(fold=1)})) == "01:10"


def test_a_secret_is_masked_as_json_and_python_spell_it():
    redact = Redactor()
    redact.add(["Coração2026"])
    assert redact(json.dumps("Coração2026") + repr("Coração2026".encode())) == "\"***\"b'***'"
