"""Requests that Schemathesis makes from the OpenAPI, well formed or not, never meet a fault of the server's own.

FUZZ_EXAMPLES and FUZZ_SEED make a longer run, on both catalogs, or another.
"""

import json
import os

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from comporta.api.wire import EVENTS
from tests.support.project import TENANT, Project
from tests.support.server import Server

EXAMPLES, SEED = int(os.environ.get("FUZZ_EXAMPLES", 3)), int(os.environ.get("FUZZ_SEED", 1))
# These may take away what the others work on.
LAST = ("remove_user", "truncate_table", "revoke_agent_token", "remove_resource")
REAL = {"tenant_id": TENANT, "user_id": 2, "token_id": 2, "agent_id": 3}


@pytest.fixture
def server(tmp_path, catalog):
    """No agent is running, so nothing connects to a host that a request names."""
    project = Project(tmp_path / "site", catalog=catalog)
    project.ready("SELECT i AS id FROM range(3) r(i)", key=["ID"])
    project.run()
    project.save("dw-desk", 1)
    project.save("agent", 2, ativo=False)
    project.save("agent", 3, ativo=False)
    project.save("schedule", 1, triggers=[{"type": "Day", "start_when": "03:00"}], flows=[{"flow_etl_id": 1}])
    project("push")
    with Server(project, "--jobs", 0) as running:
        running.user("viewer")
        running.agent = running.api.post("/agents/2/token").json()["token"]
        yield running


def harmless(value):
    """Without anyone to alert."""
    if isinstance(value, dict):
        return {key: harmless(item) for key, item in value.items() if key not in ("notify", "sendmail_emails")}
    return [harmless(item) for item in value] if isinstance(value, list) else value


def aim(case, real):
    """At the tenant, and mostly at its resources: a random id finds nothing."""
    places = case.path_parameters or {}
    for name in places:
        if name == "tenant_id" or (real and (name.endswith("_id") or name in ("id", "version"))):
            places[name] = REAL.get(name, 1)
    if isinstance(case.body, dict):
        ids = {key: 1 for key in ("flowId", "deskId", "version") if real and key in case.body}
        case.body = harmless(case.body) | ids
    if case.query and "wait" in case.query:
        case.query["wait"] = 0


def fault_of(reply):
    if reply.headers.get("content-type", "").startswith(EVENTS):
        problem = json.loads(reply.content.splitlines()[-1]).get("problem") or {}
        return problem.get("error") == "unexpected"
    return reply.status_code >= 500 or (reply.status_code >= 400 and "cause" not in reply.json())


# PostgreSQL refuses more than SQLite does.
@pytest.mark.parametrize("catalog", ["postgresql", "sqlite"][: 1 + ("FUZZ_EXAMPLES" in os.environ)], indirect=True)
def test_no_request_meets_a_fault(server):
    faults, statuses = {}, set()

    def fuzz(operation, mode):
        name = operation.definition.raw["operationId"]
        token = server.agent if "/agent/" in operation.path else server.token

        @seed(SEED)
        @settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode), st.sampled_from([True, True, False]), st.sampled_from(["*/*", EVENTS]))
        def send(case, real, accept):
            aim(case, real)
            request = case.as_transport_kwargs(server.url, {"Authorization": f"Bearer {token}", "Accept": accept})
            reply = session.request(**request, timeout=60, allow_redirects=False)
            statuses.add(reply.status_code)
            if fault_of(reply):
                faults.setdefault(name, (reply.request.url, reply.request.body, reply.text))

        try:
            send()
        except Unsatisfiable:
            assert mode is GenerationMode.NEGATIVE, name

    schema = schemathesis.openapi.from_dict(server.client(None, "/api/v1").get("/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]
    with requests.Session() as session:
        session.trust_env = False
        for operation in sorted(operations, key=lambda each: each.definition.raw["operationId"] in LAST):
            for mode in GenerationMode:
                fuzz(operation, mode)
            # A firing waits for its agent, and removing its flow would wait for it.
            for firing in server.api.get("/schedules/1/firings").json() if "/schedules/" in operation.path else ():
                server.api.post(f"/firings/{firing['id']}/cancel")
    assert faults == {}
    assert {200, 202, 404, 422} <= statuses
    assert server.api.get("/runs").is_success
