"""Runs that a server carries out."""

from tests.support.server import serving


def test_a_load_through_a_server(either, monkeypatch):
    with serving(either, monkeypatch):
        either.ready("SELECT g AS id, g / 3.0 AS v FROM generate_series(1, 5) g")
        assert either.run(None, "--dry-run")["samples"][0]["change"] == "inserted"
        assert either.run()["requestedBy"].startswith("admin")
        assert either("sql", "SELECT count(*) AS n FROM table_1")["rows"] == [{"n": 5}]
        assert either("table", "export", "table:1", "-o", either.root / "t.csv")["rows"] == 5
    assert either.ids() == [1, 2, 3, 4, 5]
    assert either("status")["results"][-1]["state"] == "unchanged"
