"""The files that nodes and DuckDB's SQL name, on an agent."""

import json
import os
import shutil
from types import SimpleNamespace

import pytest

from tests.secrets.places import Place
from tests.support.project import node

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links")
REFUSED = "a job on this agent may not read"


@pytest.fixture
def place(tmp_path, monkeypatch):
    return Place(tmp_path, monkeypatch)


def test_a_pattern_reads_what_is_open_and_passes_over_what_is_closed(place):
    (place.home / "dados" / "linked").symlink_to(place.named)
    (place.home / "dados" / "python").symlink_to(place.outside / "a.csv")
    (place.home / ".lumo" / "b.csv").write_text("id\n9\n")
    assert place.read("**/*.csv") == [1, 2]
    assert place.read("*/a.csv") == [1]
    assert place.read("../named/*.CSV") == [2]
    assert "no file matches" in place.read(".*/*.csv")


@pytest.mark.parametrize("path", ["{outside}/?", "../outside/?", "closed/?", "*/../../outside/?", "out/?", "~/?"])
def test_a_refusal_is_the_same_whether_or_not_the_file_exists(place, path, monkeypatch):
    monkeypatch.setattr("pwd.getpwuid", lambda _id: SimpleNamespace(pw_dir=str(place.outside)))
    (place.home / "out").symlink_to(place.outside)
    path = path.format(outside=place.outside)
    there, missing = (place.read(path.replace("?", name)) for name in ("a.csv", "b.csv"))
    assert REFUSED in there
    assert "--allow-read" in there
    assert there == missing.replace("b.csv", "a.csv")


def test_a_way_through_a_closed_folder_does_not_tell_whether_it_exists(place):
    assert place.read("../outside/../named/a.csv") == place.read("../nowhere/../named/a.csv") == [2]


def test_a_link_that_leads_out_fails_the_pattern_that_matches_it(place):
    for target in (place.outside / "a.csv", place.outside / "none.csv", place.closed / "a.csv"):
        (link := place.home / "dados" / "b.csv").symlink_to(target)
        assert f"{REFUSED} {link}" in place.read("dados/*.csv")
        link.unlink()
    (link := place.home / "dados" / "2026").symlink_to(place.outside)
    assert f"{REFUSED} {link}" in place.read("**/*.csv")


def test_the_other_formats_are_held_too(place):
    assert REFUSED in place.read(".lumo/workspace.json", "ExtractFile")
    (place.named / "a.json").write_text(json.dumps([{"id": 7}]))
    assert place.read(place.named / "*.json", "ExtractFile") == [7]


def test_duckdb_reads_the_data_files_and_no_others(place):
    def ask(sql, database="erp.duckdb"):
        return place.ask("duckdb", sql, database=database)

    assert ask("SELECT id AS copy FROM read_csv(['dados/*.csv', '../named/a.csv'])") == [[1], [2]]
    for path in (".lumo/site.id", ".lumo/none", place.outside / "a.csv", "dados/../closed/a.csv"):
        assert REFUSED in ask(f"FROM read_text('{path}')")
    assert "a pattern inside a folder" in ask("FROM glob('*/*')")
    assert REFUSED in ask("SELECT 1", shutil.copy(place.home / "erp.duckdb", place.outside))
    assert REFUSED in ask("SELECT 1", place.outside / "none.duckdb")


def test_duckdb_lists_its_tables_and_calls_its_own_macros(place):
    place.project.duck("CREATE TABLE t (id INT PRIMARY KEY); CREATE MACRO twice(a) AS a * 2")
    place.project.duck("CREATE MACRO few(n) AS TABLE SELECT n AS id")
    assert place.ask("duckdb", "SELECT twice(id) FROM few(2)", database="erp.duckdb") == [[4]]
    assert "DuckDB v" in place.project.text("credential", "test", "credential:2")
    assert '"t"' in place.project.text("credential", "schema", "credential:2", "--format", "json")


def test_duckdb_writes_no_file(place):
    copy = "WITH x AS (COPY (SELECT 1) TO 'dados/b.csv') SELECT 1"
    hidden = f"json_execute_serialized_sql(json_serialize_sql($a${copy}$a$))"
    for sql in (
        copy,
        "COPY (PIVOT (SELECT 1 AS a) ON a) TO 'dados/b.csv'",
        f"FROM {hidden}",
        f"FROM \"query\" /**/ ('FROM j' || $b${hidden[1:]}$b$)",
    ):
        assert "Error" in place.ask("duckdb", sql, database="erp.duckdb")
        assert not (place.home / "dados" / "b.csv").exists()


def test_a_command_in_ones_own_workspace_keeps_ones_rights(offline, tmp_path):
    (tmp_path / "a.csv").write_text("id\n4\n")
    (offline.root / "b.csv").write_text("id\n5\n")
    offline.ready([node("file", "ExtractStaticCSV", Path="../a.csv")])
    offline.run()
    assert offline.ids() == [4]
    sql = f"FROM read_csv(['{tmp_path}/a.csv', 'b.csv'])"
    assert offline("credential", "query", "credential:1", "--sql", sql)["rows"] == [{"ID": 4}, {"ID": 5}]
