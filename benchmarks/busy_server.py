"""A server with 1,000 schedules, 100,000 past runs and 4 agents, and one job falling due each second."""

import statistics
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

import httpx
import sqlalchemy as sa

from benchmarks.bed import Bed, comporta
from benchmarks.measuring import require_equal
from benchmarks.serving import admin_token, agent, running
from comporta.catalog.schema.core import runs
from comporta.catalog.site import Site

SCHEDULES, PAST_RUNS, AGENTS, SECONDS = 1000, 100_000, (1, 2, 3, 4), 120
LISTS = {
    "flows": "resources?kind=flow",
    "every resource": "resources",
    "schedules, with their states": "schedules",
    "the last 100 runs": "runs?limit=100",
    "a flow's runs": "runs?flowId=500",
    "failed runs": "runs?status=failed",
    "runs that have not ended": "runs?status=queued&status=running",
    "agents": "agents",
    "tables' freshness": "freshness",
}


def run(bed: Bed, catalog: str | None) -> None:
    root = bed.folder / ("on-postgresql" if catalog else "on-sqlite")
    root.mkdir()
    comporta(root, "init", "1", "--timezone", "America/Sao_Paulo", *(("--catalog", catalog) if catalog else ()))
    headers = {"Authorization": f"Bearer {admin_token(root)}"}
    with ExitStack() as stack:
        url = stack.enter_context(running(root, "serve", "--port", "0", "--jobs", "0"))["url"]
        api = stack.enter_context(httpx.Client(base_url=f"{url}/api/v1/tenants/1", headers=headers, timeout=600))
        _save(api, _flows(bed))
        for id in AGENTS:
            stack.enter_context(agent(root, url, id))
        _past(api, root)
        first = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=15)
        due = {id: first + timedelta(seconds=id - 1) for id in range(1, SCHEDULES + 1)}
        _save(api, {("schedule", id): _schedule(id, at) for id, at in due.items()})
        time.sleep((first - datetime.now(UTC)).total_seconds())
        answers = _list_until(api, first + timedelta(seconds=SECONDS))
        waits = [(_leased(api, id) - due[id]).total_seconds() for id in range(1, SECONDS + 1)]
    print(f"\nCatalog in {'PostgreSQL' if catalog else 'SQLite'}; each of {SECONDS} due jobs ran once.\n")
    print("| ms | median | 95th percentile | longest |\n|---|--:|--:|--:|")
    for name, times in {"from due to leased": waits, **answers}.items():
        figures = (statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times))
        print(f"| {name} | {' | '.join(f'{each * 1000:.0f}' for each in figures)} |")


def _save(api: httpx.Client, bodies: dict[tuple[str, int], Any]) -> None:
    changes = [{"ref": ref, "body": body, "baseVersion": None} for ref, body in bodies.items()]
    api.post("changes", json={"changes": changes}).raise_for_status()


def _flows(bed: Bed) -> dict[tuple[str, int], Any]:
    bodies: dict[tuple[str, int], Any] = {("agent", id): {"nome": f"agent {id}"} for id in AGENTS[1:]}
    bodies["credential", 1] = {"nome": "erp", "key": "erp", "type": "postgresql", "config": bed.config}
    options = {"Credential": "erp", "SQL": "SELECT id, now() AS at FROM generate_series(1, 1000) id"}
    for id, on in zip(range(1, SCHEDULES + 1), cycle(AGENTS)):
        nodes = [
            {"internalId": "source", "kind": "ExtractPostgreSQL", "options": options},
            {"internalId": "sink", "kind": "InsertDatawarehouse", "inputs": ["source"], "options": {"TableID": id}},
        ]
        graph = {"Processors": nodes, "Connections": [{"from": "source", "to": "sink"}]}
        bodies["flow", id] = {"nome": f"flow {id}", "load_type": "Total", "tokenId": on, "nodes": graph}
        bodies["table", id] = {"nome": f"table_{id}"}
    return bodies


def _schedule(id: int, at: datetime) -> dict[str, Any]:
    trigger = {"type": "Hour", "period": 1, "start_when": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
    return {"nome": f"schedule {id}", "triggers": [trigger], "flows": [{"flow_etl_id": id}]}


def _ended(api: httpx.Client, run: int) -> dict[str, Any]:
    record: dict[str, Any] = api.get(f"runs/{run}", params={"wait": 30}).json()["record"]
    require_equal(f"run {run}", (record["status"], record["rowsOut"]), ("succeeded", 1000))
    return record


def _past(api: httpx.Client, root: Path) -> None:
    """A real run on each agent, and then copies of the first for every flow."""
    for flow in AGENTS:
        _ended(api, api.post("runs", json={"flowId": flow}).raise_for_status().json()["jobId"])
    with closing(Site(root / ".lumo")) as site, site.database.write() as connection:
        model = connection.execute(sa.select(runs).where(runs.c.id == 1)).one()._asdict()
        del model["id"]
        copies = []
        for id in range(len(AGENTS) + 1, PAST_RUNS + 1):
            flow, status = id % SCHEDULES + 1, "failed" if id % 97 == 0 else "succeeded"
            record = model["record"] | {"jobId": id, "flowId": flow, "status": status}
            copies.append(model | {"flow_id": flow, "status": status, "record": record})
        connection.execute(runs.insert(), copies)


def _list_until(api: httpx.Client, end: datetime) -> dict[str, list[float]]:
    """One caller, who makes a call every tenth of a second."""
    times: dict[str, list[float]] = {name: [] for name in LISTS}
    while datetime.now(UTC) < end:
        for name, path in LISTS.items():
            start = time.perf_counter()
            api.get(path).raise_for_status()
            times[name].append(time.perf_counter() - start)
            time.sleep(0.1)
    return times


def _leased(api: httpx.Client, schedule: int) -> datetime:
    found = api.get("runs", params={"scheduleId": schedule}).json()
    require_equal(f"the number of runs of schedule {schedule}", len(found), 1)
    lines = api.get(f"runs/{_ended(api, found[0]['jobId'])['jobId']}/log").json()
    return datetime.fromisoformat(next(line["at"] for line in lines if line["text"].startswith("Taken by")))
