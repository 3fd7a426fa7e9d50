import uuid

import pytest
from cryptography.fernet import Fernet

SECRET = "s3cr3t'pa55"


@pytest.fixture
def config(erp):
    role = f"etl_{uuid.uuid4().hex}"
    erp(f"CREATE ROLE {role} LOGIN PASSWORD $${SECRET}$$")
    return erp.config | {"username": role}


def files_with(project, text):
    return [path for path in project.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.both_ways
def test_push_takes_a_password_out_of_the_file_and_keeps_it(project, config):
    path = project.save("credential", 1, key="erp", type="postgresql", config=config)
    before = path.read_text()
    path.write_text(f'{before}# Above.\npassword: "{SECRET}"  # beside\n# Below.\n')
    assert SECRET not in project.text("diff", "credential:1", code=1)
    project.ready("SELECT current_user AS id")
    assert path.read_text() == f"{before}# Above.\n# beside\n# Below.\n"
    project.edit("credential", "credential_1", "renamed")
    project.run(None, "--push")
    project("pull")
    assert project.ids() == [config["username"]]
    assert SECRET not in project.text("info", "credential:1")
    assert files_with(project, SECRET) == []
    assert (project.root / ".lumo/secret.key").stat().st_mode & 0o077 == 0


@pytest.mark.both_ways
def test_a_wrong_password_is_not_shown(project, config):
    project.save("credential", 1, key="erp", type="postgresql", config=config, password="wr0ng-one")
    project.ready("SELECT 1")
    assert "password authentication failed" in project.run(code=9)["message"]
    assert files_with(project, "wr0ng-one") == []


def test_a_password_may_come_from_the_environment(project, config, monkeypatch):
    project.save("credential", 1, key="erp", type="postgresql", config=config, password_env="ERP_PASSWORD")
    project.ready("SELECT '{ENV_ERP_PASSWORD}' AS id", accept_warnings=["unknown-variable"])
    assert "ERP_PASSWORD, which is not set" in project.run(code=9)["message"]
    monkeypatch.setenv("ERP_PASSWORD", SECRET)
    project.run()
    assert project.ids() == ["{ENV_ERP_PASSWORD}"]


@pytest.mark.both_ways
def test_a_secret_variable_reaches_the_query_but_no_log(project):
    items = [{"value": SECRET, "key": "TOKEN", "is_secret": True}, {"key": "PLAIN", "value": "open"}]
    project.save("variables", items=items)
    project.ready("SELECT length('{TOKEN}') AS id", accept_warnings=["secret-in-sql"])
    project.run()
    assert project.ids() == [len(SECRET)]
    project.save("variables", items=[items[1], {"key": "TOKEN", "is_secret": True}])
    project.ready("SELECT '{TOKEN}'::int AS id", accept_warnings=["secret-in-sql"])
    assert '"***"' in project.run(code=9)["message"]
    assert files_with(project, "s3cr3t") == []


@pytest.mark.parametrize(
    "line", ["password: *hunter2", "password: !hunter2 x", "password: 1\npassword: hunter2", "password: [hunter2]"]
)
def test_a_broken_password_line_is_not_quoted_back(offline, line):
    offline.edit("credential", "key: erp", f"key: erp\n{line}")
    assert "hunter2" not in offline.text("push", code=8) + offline.errors + offline.text("lint", code=8)


def test_secrets_under_another_key_say_so(offline, monkeypatch):
    monkeypatch.setenv("COMPORTA_SECRET_KEY", Fernet.generate_key().decode())
    offline.save("variables", items=[{"key": "TOKEN", "value": SECRET, "is_secret": True}])
    offline.ready("SELECT 1")
    assert not (offline.root / ".lumo/secret.key").exists()
    monkeypatch.delenv("COMPORTA_SECRET_KEY")
    assert "stored under another key" in offline.run(code=9)["message"]


def test_a_secret_that_was_never_given_fails_the_run_that_uses_it(offline):
    offline.save("variables", items=[{"key": "TOKEN", "is_secret": True}])
    offline.ready("SELECT 1 AS id")
    offline.run()
    offline.ready("SELECT 1 AS id WHERE '{TOKEN}' <> ''", accept_warnings=["secret-in-sql"])
    assert "TOKEN has no value" in offline.run(code=9)["message"]


def test_is_secret_in_quotes_is_not_guessed_at(offline):
    offline.save("variables", items=[{"key": "N", "value": 12, "is_secret": "false"}])
    assert "true or false" in offline.issues("push", code=8)[0]["message"]


def test_a_secret_that_an_error_cuts_short_is_still_masked(offline):
    offline.save("variables", items=[{"key": "T", "value": "zq7w" * 40 + "\nzq7", "is_secret": True}])
    offline.ready("SELECT '{T}' <> nope('{T}'")
    assert "zq7" not in offline.run(code=9)["message"]


def test_secrets_between_braces_are_cut_out_in_place(offline):
    path = offline.save("variables", items=[])
    items = "items:\n- {key: A, value: one, is_secret: true} # why\n# Next.\n- {key: B, is_secret: true, value: two}\n"
    path.write_text(path.read_text().replace("items: []\n", items + "- key: C\n  value: 1\n"))
    expected = path.read_text().replace(" value: one,", "").replace(", value: two", "")
    offline("push")
    assert path.read_text() == expected
