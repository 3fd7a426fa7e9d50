"""Every route, as every kind of caller."""

import re
from pathlib import Path

import pytest

from comporta.server.routes.operations import OPERATIONS
from tests.support.project import TENANT, Project
from tests.support.server import Server

# A new row of the table of operations need not be listed here. One that is listed may not change its role unnoticed.
LEAST = {
    "anyone": "log_in log_out set_up health",
    "user": "show_me change_password metrics",
    "viewer": """
        show_tenant list_resources show_resource show_last_id list_hidden_flows list_dependents list_versions
        show_version list_runs show_run list_log_lines preview_table read_table list_commits query_tables list_freshness
        list_agent_states list_schedule_states show_next_firings preview_firings list_firings show_firing list_users
        list_tokens issue_token revoke_token show_sql_endpoint list_batches show_alert_channels
        read_query show_health
        export_table list_kinds lint_flow write_flow_yaml read_flow_yaml compare_flows node_reach list_load_choices
        simulate_load show_undoable list_flow_states show_lineage list_writers show_waiting list_files
    """,
    "editor": """
        create_resource save_resources remove_resource clone_flow publish_flow restore_flow start_run cancel_runs
        preview_node test_sweep maintain_table truncate_table inspect_credential query_credential pause_schedule
        check_credential try_credential
        resume_schedule fire_schedule cancel_firing propose_loads discover_tables plan_backfill finish_backfill
        put_file get_file remove_file start_batch send_test_alert
    """,
    "admin": """
        add_user set_user_role set_user_groups set_user_password remove_user list_audit
        issue_agent_token revoke_agent_token
        approve_resource switch_sql_endpoint
    """,
    "agent": """
        take_job stop_agent_process renew_lease end_lease job_login job_variables take_connection free_connection
        job_rows upload_file spare_connections job_uploads job_upload_bytes
    """,
}
NEEDS = {name: row.role for name, row in OPERATIONS.items()}
NEEDS |= {name: least for least, names in LEAST.items() for name in names.split()}
MAY = {
    "anonymous": {"anyone"},
    "viewer": {"anyone", "user", "viewer"},
    "editor": {"anyone", "user", "viewer", "editor"},
    "admin": {"anyone", "user", "viewer", "editor", "admin"},
    "an admin's viewer token": {"anyone", "user", "viewer"},
    "another tenant's admin": {"anyone", "user"},
    "agent": {"anyone", "agent"},
}
# Of nothing that there is, so that a call that is let in changes nothing.
PLACES = {"tenant_id": TENANT, "kind": "flow", "lease": "0" * 32, "process": "0" * 32}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("roles") / "site")
    project("tenants", "add", 8)
    with Server(project, "--jobs", 0) as running:
        yield running


@pytest.fixture(scope="module")
def operations(server):
    paths = server.client(None, "/api/v1").get("/openapi.json").json()["paths"]
    return {each["operationId"]: (method, path) for path in paths for method, each in paths[path].items()}


def token_of(server, caller):
    match caller:
        case "anonymous":
            return None
        case "agent":
            return server.api.post("/agents/1/token").json()["token"]
        case "another tenant's admin":
            return server.user("admin", tenant=8)
        case "an admin's viewer token":
            return server.api.post("/tokens", json={"name": "weak", "role": "viewer"}).json()["token"]
    return server.user(caller)


def call(api, method, path):
    url = re.sub(r"\{(\w+)\}", lambda place: str(PLACES.get(place[1], 999)), path)
    return api.request(method, url, json=None if method == "get" else {})


def test_the_table_lists_every_route(operations):
    assert sorted(operations) == sorted(NEEDS)


def test_the_manual_lists_the_public_routes_and_no_other(server):
    paths, public = server.client(None, "/api/v1").get("/openapi.json").json()["paths"], set()
    for path in (path for path in paths if "/agent/" not in path):
        short = re.sub(r"\{\w+_id}", "{id}", path.removeprefix("/api/v1").removeprefix("/tenants/{tenant_id}")) or "/"
        public |= {f"{verb.upper()} {short}" for verb, each in paths[path].items() if "internal" not in each["tags"]}
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    listed = manual.partition("## Routes")[2].partition("\n## ")[0]
    assert set(re.findall(r"`((?:GET|POST|PUT|DELETE) /[^`?]*)", listed)) == public


@pytest.mark.parametrize("caller", MAY)
def test_a_route_lets_in_whom_it_should(server, operations, caller):
    api, found, expected = server.client(token_of(server, caller), ""), {}, {}
    for name, (method, path) in operations.items():
        reply = call(api, method, path)
        assert reply.status_code < 500, name
        assert reply.is_success or not re.search("no such path|path takes no", reply.json()["cause"]), name
        found[name] = reply.status_code if reply.status_code in (401, 403) else "let in"
        is_known = caller not in ("anonymous", "agent") and NEEDS[name] != "agent"
        expected[name] = "let in" if NEEDS[name] in MAY[caller] else 403 if is_known else 401
    assert found == expected


def test_refusals_are_audited_but_not_on_the_agents_routes(server, operations):
    name, api = "curious", server.client(server.user("viewer", "curious"), "")
    for method, path in operations.values():
        call(api, method, path)
    entries = server.project("audit", "--limit", 1000)["results"]
    refused = {each["operation"] for each in entries if (each["user"], each["outcome"]) == (name, "not-allowed")}
    assert refused == {each for each in operations if NEEDS[each] in ("editor", "admin")}
    assert [each for each in entries if NEEDS.get(each["operation"]) == "agent"] == []
