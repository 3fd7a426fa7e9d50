"""History, earlier versions, upkeep and export."""

import csv
import zipfile
from datetime import UTC, date, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from comporta.catalog.presence import FilePresence
from comporta.warehouse.plans.compaction import SMALL_FILES


def append(project, times, **table):
    project.table(**table)
    project.flow("SELECT {N} AS id", "Incremental", "ID")
    return [project.run(None, "--push", "--var", f"N={id}")["jobId"] for id in range(times)]


@pytest.mark.both_ways
def test_history_and_reading_as_of_a_run(offline):
    offline.table(id=2)
    offline.flow("SELECT 1 AS id", id=2, table=2)
    runs = append(offline, 2)
    other = offline.run(None, "--push", flow=2)["jobId"]
    offline("flow", "undo", "1")
    found = [
        (each["action"], each["undoes"], each["inserted"], each["rows"])
        for each in offline("table", "history", "1")["results"]
    ]
    assert found == [("undo", runs[1], 0, 1), ("load", None, 1, 2), ("load", None, 1, 1)]
    assert [offline("table", "preview", "1", "--as-of", run)["rowCount"] for run in (*runs, other)] == [1, 2, 2]
    assert offline("sql", "SELECT max(ID) AS id FROM table_1", "--as-of", runs[1])["rows"] == [{"id": 1}]
    assert offline("table", "preview", "2", "--as-of", runs[0])["rows"] == []
    offline("table", "preview", "1", "--as-of", 99, code=5)


def test_small_files_are_merged_unasked_and_keep_their_stamps(offline):
    runs = append(offline, SMALL_FILES + 1)
    assert len(offline.delta().file_uris()) == 2
    assert offline.rows("ID", "_run_id") == list(enumerate(runs))


@pytest.mark.both_stores
def test_old_versions_and_orphans_go_after_the_retention_and_no_sooner(offline, monkeypatch):
    runs = append(offline, 25)
    orphan = offline.location() / "orphan.parquet"
    orphan.touch()
    assert offline("table", "maintain", "1")["filesDeleted"] == 0
    assert offline("table", "preview", "1", "--as-of", runs[0])["rowCount"] == 1

    class NextWeek(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=8)

    monkeypatch.setattr("comporta.tenant.tables.upkeep.datetime", NextWeek)
    offline.run(None, "--var", "N=25")
    assert len(list(offline.location().glob("*.parquet"))) == len(offline.delta().file_uris())
    assert not (offline.location() / f"_delta_log/{0:020}.json").exists()
    assert offline.ids() == list(range(26))
    offline("table", "preview", "1", "--as-of", runs[0], code=5)


@pytest.mark.parametrize("command", [("truncate", "1"), ("maintain", "1")], ids=["truncate", "compaction"])
def test_work_that_has_lost_its_lease_commits_nothing(offline, monkeypatch, command):
    append(offline, 3)
    version = offline.delta().version()
    with monkeypatch.context() as patch:
        patch.setattr(FilePresence, "is_shown_to_all", lambda _self, _name: False)
        offline.text("table", *command, code=9)
    assert "connection to the catalog was lost" in " ".join(offline.errors.split())
    assert (offline.delta().version(), offline.ids()) == (version, [0, 1, 2])
    offline("table", *command)
    assert offline.delta().version() == version + 1


@pytest.fixture
def exported(offline, tmp_path):
    offline.ready("""SELECT '=1+1' AS "=f", 'a;"b"' || chr(10) || 'ç' AS text, -1234.50 AS money,
        date '2026-04-03' AS day, timestamptz '2026-04-03 10:00' AS at,
        9007199254740993 AS big, NULL::int AS nothing, '<r>x</r>' AS tags""")
    offline.run()

    def export(name, *flags):
        assert offline("table", "export", "table:1", "--output", tmp_path / name, *flags)["rows"] == 1
        return tmp_path / name

    return export


@pytest.mark.parametrize(
    ("type", "encoding", "delimiter", "cells"),
    [
        ("csv", "utf-8", ",", ["-1234.50", "2026-04-03", "2026-04-03 10:00:00-03"]),
        ("csv-br", "utf-8-sig", ";", ["-1234,50", "03/04/2026", "03/04/2026 10:00:00"]),
    ],
)
def test_csv_keeps_values_and_makes_no_formula(exported, type, encoding, delimiter, cells):
    path = exported("out.csv", "--type", type)
    with path.open(encoding=encoding, newline="") as file:
        header, row = csv.reader(file, delimiter=delimiter)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") == (type == "csv-br")
    assert (header[0], row) == ("'=F", ["'=1+1", 'a;"b"\nç', *cells, "9007199254740993", "", "<r>x</r>"])


def test_xlsx_keeps_text_as_text(exported):
    path = exported("out.xlsx")
    _header, row = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    assert row == [
        "=1+1",
        'a;"b"\nç',
        -1234.5,
        date(2026, 4, 3),
        datetime(2026, 4, 3, 10),
        "9007199254740993",
        "",
        "<r>x</r>",
    ]
    with zipfile.ZipFile(path) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


@pytest.mark.both_ways
def test_parquet_is_the_table_and_nothing_is_written_over_unasked(exported, offline):
    path = exported("out.parquet")
    names = list(offline.types())
    assert [tuple(row.values()) for row in pq.read_table(path).to_pylist()] == offline.rows(*names)
    offline("table", "export", "1", "-o", path, code=9)
    exported("out.parquet", "--force")
