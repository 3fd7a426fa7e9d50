"""Drafts are private."""

from tests.support.desks import change, edit, file_of, publish, unsettled
from tests.support.server import serving


def test_another_users_draft(either, monkeypatch):
    with serving(either, monkeypatch) as server:
        tokens = {name: server.user("editor", name) for name in ("maker", "other")}
        other = server.client(tokens["other"])

        def become(name):
            monkeypatch.setenv("COMPORTA_TOKEN", tokens.get(name, server.token))

        become("other")
        either("new", "dw-desk", "--name", "Vendas")
        other_id = either("info", "dw-desk:1")["payload"]["criado_por"]
        become("maker")
        either.ready("SELECT 1 AS id, 'hush' AS v", "Incremental", "ID", ["ID"], write_mode="upsert")
        either.run()

        become("other")
        assert either("list", "flow", "--remote")["matched"] == 0
        assert unsettled(either) == {}
        either("pull", "--discard-local")
        assert either("push")["pushed"] == []
        for command in (
            ["info"],
            ["pull"],
            ["rm", "--force"],
            ["clone"],
            ["flow", "run"],
            ["flow", "logs"],
            ["flow", "versions"],
            ["flow", "versions", "--show", 1],
            ["flow", "restore", "--version", 1],
            ["flow", "publish", "--desk", 1],
            ["flow", "publish", "--desk", 1, "--new"],
        ):
            either(*command, "flow:1", code=6)
            assert "another user's draft" in either.errors
        assert file_of(either, "flow:1")
        assert other.get("/resources/table/1/dependents").json() == [["flow", 1]]
        either("rm", "table:1", code=13)

        edit(either, "flow:1", "hush", "mine")
        either("push", code=6)
        assert "give its file a new id" in either.errors
        edit(either, "flow:1", "mine", "hush")
        schedule = either.save("schedule", 1, ativo=False, flows=[{"flow_etl_id": 1}])
        either("push", code=6)
        schedule.unlink()
        either.table()
        [issue] = either.issues("push", code=8)
        assert (issue["code"], "upsert" in issue["message"]) == ("breaks-draft", False)
        either.table("ID")
        either.edit("credential", "key: erp", "key: other")
        either("push", code=9)
        assert "\nflow:1: another user's draft.\n" in either.errors
        either.edit("credential", "key: other", "key: erp")

        # The hidden writer keeps its share.
        either.flow("SELECT 2 AS id, 'b' AS v", id=2)
        either.run(None, "--push", flow=2)
        assert either.ids() == [1, 2]

        become("maker")
        change(either, "flow:1", owners=[{"userId": other_id}])
        either("push")
        assert other.get("/resources/flow/1/versions").json()[0]["savedBy"] == "maker"
        clone = either("clone", "flow:1")["resource"]["id"]
        assert other.get("/hidden-flows").json() == [clone]
        publish(either, clone, "--new")
        assert other.get("/hidden-flows").json() == []
        viewer = server.client(server.user("viewer"))
        assert viewer.get("/hidden-flows").json() == [1, 2]
        assert viewer.post(f"/flows/{clone}/clone", json={}).status_code == 403
        assert other.post("/flows/1/restore", json={"version": 1, "baseVersion": 1}).json()["error"] == "conflict"
        assert server.api.get("/hidden-flows").json() == []


def test_a_new_flow_takes_no_id_that_a_schedule_names(offline):
    schedule = offline.save("schedule", 1, flows=[{"flow_etl_id": 1}])
    offline("push")
    schedule.unlink()
    assert offline("new", "flow", "--name", "Mine")["resource"]["id"] == 2


def test_versions_hold_no_secret_nor_a_value_that_became_one(offline, monkeypatch):
    offline.save("credential", 2, key="b", type="postgresql", password="hush")
    for secret in (False, True):
        offline.save("variables", items=[{"key": "A", "value": "hush", "is_secret": secret}, {"key": "B", "value": 7}])
        offline("push")
    with serving(offline, monkeypatch) as server:
        variables, credential = (
            server.api.get(f"/resources/{ref}/versions") for ref in ("variables/0", "credential/2")
        )
    assert [each["body"]["items"][1]["value"] for each in variables.json()] == [7, 7]
    assert credential.json()[0]["body"]["key"] == "b"
    assert "hush" not in variables.text + credential.text
