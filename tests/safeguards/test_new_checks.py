"""Checks are judged when they are saved, and can be tried on the stored rows."""

import pytest

ROWS = "FROM (VALUES (1, 5, 'a'), (2, -1, NULL), (3, NULL, NULL)) t(id, valor, uf)"


def told(project, *command, code=0):
    return [(each["code"], each["message"]) for each in project.issues(*command, code=code)]


def test_a_check_that_cannot_run_is_not_saved(offline):
    offline.ready(ROWS)
    offline.run()
    for command, check, expected in [
        ("lint", {"sql": "VALOR >"}, "it ends too soon"),
        ("lint", {"sql": "VALOR = = 1"}, 'syntax error at or near "="'),
        ("push", {"sql": "ID > 0 AND VALORR > 0"}, "no column VALORR. Did you mean VALOR?"),
        ("push", {"unique": ["ID", "NOPE"]}, "no column NOPE"),
        ("push", {"sql": "lenght(UF) = 2"}, "lenght"),
        ("push", {"sql": "UF > 1"}, "Cannot compare"),
        ("push", {"sql": "count(*) > 0"}, "aggregates"),
    ]:
        offline.table(checks=[{"not_null": ["id"]}, check])
        assert any(code == "bad-check" and expected in text for code, text in told(offline, command, code=8)), check
    offline.table(checks=[{"sql": "NOPE > 0"}])
    assert "no column NOPE" in offline.text("deploy", "--dry-run", code=8) + offline.errors
    offline.table(checks=[{"sql": "_loaded_at::DATE <= current_date + 1 AND ID IN (SELECT ID FROM checked); -- note"}])
    assert told(offline, "push") == []
    offline.flow(ROWS.replace("5", "6"))
    assert offline.run(None, "--push")["status"] == "succeeded"


def test_a_check_may_name_a_column_that_is_still_to_come(offline):
    offline.table(checks=[{"sql": "length(NOPE) > ID"}])
    offline.flow("SELECT 1 AS id")
    [(code, text)] = told(offline, "push")
    assert (code, "no flow gives the column NOPE" in text) == ("check-column", True)
    offline.table(checks=[{"sql": "lenght(ID) > 0"}])
    assert [code for code, _text in told(offline, "push", code=8)] == ["bad-check"]
    offline.ready("SELECT 1 AS id")
    offline.run()
    offline.table(checks=[{"sql": "A > 0"}])
    offline.flow("SELECT 1 AS id, 2 AS a, 3 AS b")
    assert [code for code, _text in told(offline, "push")] == ["check-column"]
    # The flow was saved first, as the app does it.
    offline.table(checks=[{"sql": "A > 0"}, {"not_null": ["B"]}])
    assert [code for code, _text in told(offline, "push")] == ["check-column"]
    offline.run()
    assert offline.rows("A", "B") == [(2, 3)]


@pytest.mark.both_ways
def test_checks_are_tried_as_the_file_has_them(offline):
    offline.ready(ROWS, key=["ID"])
    offline("table", "check", "table:1", code=5)
    offline.run()
    offline.table("ID", checks=[{"sql": "VALOR >= 0"}, {"not_null": ["valor", "UF"]}, {"unique": ["UF"]}])
    tried = offline("table", "check", "table:1", code=1)["results"]
    assert [(each["broken"], each["rows"]) for each in tried] == [(1, 3), (2, 3), (2, 3)]
    assert tried[0]["examples"]["rows"] == [{"ID": 2, "VALOR": -1}]
    assert sorted(row["ID"] for row in tried[2]["examples"]["rows"]) == [2, 3]
    assert "0 of 3" in offline.text("table", "check", "table:1", "--sql", "ID > 0")
    assert "NOPE" in offline("table", "check", "table:1", "--sql", "NOPE", code=8)["results"][0]["problem"]
