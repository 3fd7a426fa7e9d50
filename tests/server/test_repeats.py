"""A request that comes again with its Idempotency-Key is carried out once."""

from concurrent.futures import ThreadPoolExecutor


def test_a_repeated_request_gets_the_first_reply(served):
    served.ready("SELECT 1 AS id")
    server = served.server

    def post(route, key, api=server.api, **body):
        return api.post(route, json=body, headers={"Idempotency-Key": key})

    def desk(key, name="Sales", api=server.api):
        return post("resources/dw-desk", key, api, body={"nome": name})

    with ThreadPoolExecutor(4) as pool:
        assert {reply.json()["ref"][1] for reply in pool.map(desk, "aaaa")} == {1}
    editor = server.client(server.user("editor"))
    others = [desk("b"), desk("a", "Stock"), desk("a", api=editor)]
    assert [reply.json()["ref"][1] for reply in others] == [2, 3, 4]
    assert desk("a", api=server.client(None)).status_code == 401

    # A refusal is not kept.
    assert post("runs", "c", flowId=2).status_code == 404
    assert post("flows/1/clone", "d").json() == post("flows/1/clone", "d").json()
    assert len(server.api.get("resources?kind=flow").json()) == 2
    assert post("runs", "c", flowId=2).json()["jobId"] == post("runs", "c", flowId=2).json()["jobId"]

    # Rows are read anew.
    assert post("sql", "e", sql="SELECT uuid()").json()["rows"] != post("sql", "e", sql="SELECT uuid()").json()["rows"]
